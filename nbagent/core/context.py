"""What a running tool can ask of the pipeline."""

import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field

from nbagent.core.errors import Cancelled, ToolError
from nbagent.core.interrupts import deferred_interrupt
from nbagent.core.workspace import Workspace


class ToolTimeoutError(ToolError):
    pass


@dataclass
class ToolContext:
    workspace: Workspace
    cancel: threading.Event
    until_recorded: ExitStack
    deadline: float | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def check(self) -> None:
        """Raise if the run was cancelled or the tool's time is up. Call it between steps."""
        if self.cancel.is_set():
            raise Cancelled
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise ToolTimeoutError("The call ran out of time. Ask for less work.")

    def commit(self) -> None:
        """Call just before a change takes effect: an interrupt now waits until it is recorded."""
        self.check()
        self.until_recorded.enter_context(deferred_interrupt())
