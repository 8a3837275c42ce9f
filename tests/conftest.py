import os
import signal
import sys

import pandas as pd
import pytest
from hypothesis import settings
from IPython.core.interactiveshell import InteractiveShell
from shell import Notebook

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# A shell starts background jobs with SIGINT ignored, and the tests of interrupts would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("NBAGENT_MODEL", raising=False)
    monkeypatch.delenv("NBAGENT_CONTEXT", raising=False)


@pytest.fixture
def sales():
    return pd.DataFrame(
        {
            "shop": ["Oslo", "Rome", "Oslo", "Rome"],
            "Gross Pay": [10.5, 20.0, 30.0, 1234.56],
            "units": [1, 2, 3, 4],
        }
    )


@pytest.fixture(scope="session")
def tiny_gguf():
    """SmolLM2-135M, downloaded and converted once."""
    from support import TINY

    from nbagent.models import fetch, registry

    return fetch.fetch(registry.resolve(TINY), lambda event: None)


@pytest.fixture
def nb(sales, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield Notebook("off", sales=sales)
    InteractiveShell.clear_instance()


@pytest.fixture
def recording(nb):
    nb.settings.replay = "auto"
    return nb


@pytest.fixture
def person(monkeypatch):
    """Someone at a terminal, who gives the answers put in `answers`."""

    class Person:
        answers, questions = [], []

    def answer(question):
        Person.questions.append(question)
        return Person.answers.pop(0)

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", answer)
    return Person
