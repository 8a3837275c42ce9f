"""For `pytest --nbval notebooks`: the tutorials are replayed, and a missing record is a failure."""

import tempfile
from pathlib import Path

import pytest

# It has no records or outputs, since it is there to try a model.
collect_ignore = ["starter.ipynb"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    # A kernel starts in the set-up of its notebook's first cell, where fixtures do not reach.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        profile = Path(folder, "profile_default")
        profile.mkdir()
        (profile / "ipython_config.py").write_text(
            'c.AgentMagics.replay = "only"\nc.HistoryManager.enabled = False\n'
        )
        patch.setenv("IPYTHONDIR", folder)
        return (yield)
