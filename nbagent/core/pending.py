"""Calls that wait for approval while the agent goes on."""

import copy
import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from nbagent.core.admission import Attempt, same_reach
from nbagent.core.calls import Status, ToolCall, ToolResult
from nbagent.core.errors import NbagentError
from nbagent.core.pipeline import Pipeline
from nbagent.core.workspace import Workspace

OpenPipeline = Callable[[Workspace], AbstractContextManager[Pipeline]]

_numbers = itertools.count(1)


@dataclass(eq=False)
class PendingCall:
    """A deferred call, with its tables as they were when it was queued."""

    call: ToolCall
    _sent: ToolCall = field(repr=False)
    _workspace: Workspace = field(repr=False)
    _queue: list["PendingCall"] = field(repr=False)
    _open: OpenPipeline = field(repr=False)
    # Never reused, so that a number from an old listing cannot approve another call.
    _number: int = field(default_factory=_numbers.__next__, repr=False)

    def run(self) -> ToolResult:
        """Approve it. All else is checked again, and it asks if its files have changed."""

        def granted(call: ToolCall) -> str | None:
            return "pending" if call == self.call and same_reach(self.call, call) else None

        with self._open(self._workspace) as pipeline:
            self._leave_queue()
            pipeline.rules, pipeline.defer = replace(pipeline.rules, granted=granted), None
            return pipeline.call(self._sent)

    def drop(self) -> ToolResult:
        """Deny it."""
        with self._open(self._workspace) as pipeline:
            self._leave_queue()
            return pipeline.refuse(self._sent, Status.DENIED, "The user dropped it.")

    def _leave_queue(self) -> None:
        if self not in self._queue:
            raise NbagentError(f"This call to {self.call.name} is no longer pending.")
        self._queue.remove(self)


def enqueue(queue: list[PendingCall], attempt: Attempt, open_pipeline: OpenPipeline) -> None:
    """A repeat takes the earlier one's place, so that a cell run twice does not send twice."""
    sent = ToolCall(attempt.call.name, copy.deepcopy(attempt.sent))
    workspace = attempt.context._workspace.snapshot()
    queue[:] = [
        waiting
        for waiting in queue
        if not (waiting._sent == sent and waiting._workspace.agrees_with(workspace, str(sent.args)))
    ]
    queue.append(PendingCall(attempt.call, sent, workspace, queue, open_pipeline))
