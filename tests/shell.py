"""A real IPython shell, with nobody there."""

import atexit
import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from support import RecordingModel
from traitlets.config import Config

from nbagent import NbagentError


class Notebook:
    def __init__(self, replay, **variables):
        self._first_variables = variables
        self._start(replay)

    def _start(self, replay):
        self.shell = InteractiveShell.instance(
            config=Config({"HistoryManager": {"enabled": False}})
        )
        # It collects garbage once for each shell, which adds minutes to the end of a whole run.
        atexit.unregister(self.shell.atexit_operations)
        self.shell.run_cell("%load_ext nbagent").raise_error()
        self.variables = self.shell.user_ns
        self.variables.update(self._first_variables)
        self.settings = self.shell.magics_manager.registry["AgentMagics"]
        self.settings.replay = replay

    def restart(self):
        InteractiveShell.clear_instance()
        self._start(self.settings.replay)

    def run(self, cell, *script, cell_id=None):
        self.model = self.settings.model = RecordingModel(script)
        with redirect_stdout(io.StringIO()) as printed:
            outcome = self.shell.run_cell(cell, cell_id=cell_id)
        self.said = printed.getvalue()
        outcome.raise_error()

    def fails(self, cell, *script):
        with pytest.raises(NbagentError) as failure:
            self.run(cell, *script)
        assert "\n" not in str(failure.value)
        return str(failure.value)

    @property
    def prompts(self):
        return [turn.prompt for turn in self.model.requests[0].turns]

    @property
    def result(self):
        return self.variables["_agent"]

    @property
    def records(self):
        return sorted(Path(self.settings.records).glob("*.json"))

    def rewrite(self, **fields):
        """Changes the only record, as a commit by somebody else would."""
        (path,) = self.records
        path.write_text(json.dumps(json.loads(path.read_text()) | fields))
