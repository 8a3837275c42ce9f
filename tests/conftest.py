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


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        # Compiling each query takes longer than running it on ten rows.
        "spark.sql.codegen.wholeStage": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    handler = signal.getsignal(signal.SIGINT)
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    signal.signal(signal.SIGINT, handler)  # Spark puts in its own
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture(params=["pandas", "polars", "relation", "spark"])
def on_each(request):
    """Calls a tool with the frames as each kind of table."""
    from kinds import as_kind, call

    session = request.getfixturevalue("spark") if request.param == "spark" else None

    def run(name, given, /, fails=False, **args):
        tables = {key: as_kind(frame, request.param, session) for key, frame in given.items()}
        result = call(name, tables, **args)
        assert (result.status != "ok") == fails, result.error
        if not fails and result.further:
            assert {type(result.value), *map(type, result.further.values())} == {
                type(table) for table in tables.values()
            }
        return result

    return run
