"""A real IPython shell, with nobody there."""

import pytest
from support import RecordingModel

from nbagent import NbagentError


class Notebook:
    def __init__(self, shell):
        self.shell, self.variables = shell, shell.user_ns
        self.settings = shell.magics_manager.registry["AgentMagics"]

    def run(self, cell, *script, cell_id=None):
        self.model = self.settings.model = RecordingModel(script)
        self.shell.run_cell(cell, cell_id=cell_id).raise_error()

    def fails(self, cell, *script):
        with pytest.raises(NbagentError) as failure:
            self.run(cell, *script)
        assert "\n" not in str(failure.value)
        return str(failure.value)

    @property
    def prompts(self):
        return [turn.prompt for turn in self.model.requests[0].turns]
