"""What is done to a model's query before it runs, at no cost in tokens."""

import copy
from contextlib import ExitStack
from dataclasses import dataclass

from nbagent.core.calls import ToolCall
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.events import Listener, Notice
from nbagent.core.frames import is_lazy
from nbagent.core.intent import Slip
from nbagent.core.pipeline import Pipeline
from nbagent.core.secret import masked
from nbagent.core.workspace import Workspace


@dataclass(frozen=True)
class Checker:
    prompt: str
    # The instructions and the prompts before it.
    earlier: str
    pipeline: Pipeline

    def mended(self, call: ToolCall, workspace: Workspace, emit: Listener) -> ToolCall:
        query = call.args.get("query") if isinstance(call.args, dict) else None
        if call.name != "sql" or not isinstance(query, str):
            return call
        from nbagent.tables.mending.mend import mended

        meant, notes = mended(query, workspace.frames, self.prompt, self.earlier)
        if not notes:
            return call
        emit(Notice(masked(f"Mended the query. {' '.join(notes)}")))
        return ToolCall(call.name, {**call.args, "query": meant})

    def finding(self, query: str, workspace: Workspace) -> Slip | None:
        from nbagent.tables.mending.mend import first_finding

        return first_finding(query, workspace.frames, self.prompt, self.earlier)

    def fit(self, query: str) -> float:
        from nbagent.tables.mending.mend import fit_of

        frames = self.pipeline.workspace.frames
        return fit_of(query, frames, self.prompt, self.earlier, self._binds(query))

    def _binds(self, query: str) -> bool:
        """Whether its names and types are sound, where that can be told without running it."""
        from nbagent.tables.binding import bind
        from nbagent.tables.running import engine_for

        workspace = copy.copy(self.pipeline.workspace)
        workspace.reads = set()
        if "$" in query or any(map(is_lazy, workspace.frames.values())):
            return True
        context = ToolContext(self.pipeline, workspace, ExitStack())
        try:
            bound = bind(query, context)
            engine_for(bound, context).require_runnable(bound.text)
        except ToolError:
            return False
        return True
