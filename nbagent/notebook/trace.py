"""What a cell has to show so far, gathered from the run's events."""

from dataclasses import dataclass, field

from nbagent.core import events
from nbagent.core.calls import ToolCall, ToolResult
from nbagent.core.results import RunResult


@dataclass
class CallEntry:
    call: ToolCall
    result: ToolResult | None = None
    waiting: bool = False


@dataclass
class Trace:
    # In order: notices, calls, and prose that came before a call.
    entries: list[events.Notice | CallEntry | str] = field(default_factory=list)
    text: str = ""
    call_draft: str = ""
    progress: events.Progress | None = field(default_factory=lambda: events.Progress("Starting"))
    result: RunResult | None = None

    @property
    def current_call(self) -> CallEntry:
        return next(entry for entry in reversed(self.entries) if isinstance(entry, CallEntry))

    def add(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                self.text = self.call_draft = ""
                self.progress = events.Progress("Starting the model")
            case events.Progress():
                self.progress = event
            case events.Notice():
                self.entries.append(event)
            case events.TextDelta(text):
                self.text, self.progress = self.text + text, None
            case events.CallDelta(text):
                self.call_draft, self.progress = self.call_draft + text, None
            case events.CallStarted(call):
                self.entries += [*filter(None, [self.text.strip()]), CallEntry(call)]
                self.text, self.call_draft, self.progress = "", "", None
            case events.CallFinished(result):
                self.current_call.result = result
            case events.RunFinished(result):
                self.result = result
                self.end()

    def end(self) -> None:
        self.call_draft, self.progress = "", None
