"""For `pytest --nbval notebooks`: the tutorials are replayed, and a missing record is a failure."""

import shutil
import tempfile
from pathlib import Path

import pytest

# It has no records or outputs, since it is there to try a model.
collect_ignore = ["starter.ipynb"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    # A kernel starts in the set-up of its notebook's first cell, where fixtures do not reach.
    if item.parent.kernel:
        return (yield)
    home = Path(tempfile.mkdtemp())
    item.config.add_cleanup(lambda: shutil.rmtree(home))
    # In a copy, so that files from an earlier run do not turn "create" into "overwrite".
    copy = shutil.copytree(item.path.parent, home / "work", ignore=lambda *_: ["out"])
    (home / "profile_default").mkdir()
    (home / "profile_default/ipython_config.py").write_text(
        f"import os\nos.chdir({str(copy)!r})\n"
        'c.AgentMagics.replay = "only"\nc.HistoryManager.enabled = False\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(home))
        return (yield)
