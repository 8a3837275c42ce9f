"""What a cell has to show so far, gathered from the run's events."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from nbagent.core import events
from nbagent.core.calls import ToolCall, ToolResult
from nbagent.core.frames import is_chart
from nbagent.core.results import RunResult

_MOST_NESTED_CALLS_SHOWN = 10


@dataclass
class CallEntry:
    call: ToolCall
    result: ToolResult | None = None
    waiting: bool = False
    timed: bool = True
    # The calls that its tool made, and how many more there were.
    nested: list["CallEntry"] = field(default_factory=list)
    unshown: int = 0


@dataclass(frozen=True)
class Thought:
    text: str


Entry = events.Notice | CallEntry | Thought | str


def chart_of(entry: Entry) -> Any:
    value = entry.result.value if isinstance(entry, CallEntry) and entry.result else None
    return value if is_chart(value) else None


@dataclass
class Trace:
    # In order: notices, reasoning, calls, and prose that came before a call.
    entries: list[Entry] = field(default_factory=list)
    thought: str = ""
    text: str = ""
    call_draft: str = ""
    progress: events.Progress | None = field(default_factory=lambda: events.Progress("Starting"))
    result: RunResult | None = None
    # Outermost first.
    running: list[CallEntry] = field(default_factory=list)
    # Off for a replay, so that the same data saves the same notebook.
    timed: bool = True

    def add(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                self.thought = self.text = self.call_draft = ""
                self.progress = events.Progress("Starting the model")
            case events.Progress():
                self.progress = event
            case events.Notice():
                self.entries.append(event)
            case events.ThoughtDelta(text):
                self.thought += text
            case events.TextDelta(text):
                self.text, self.progress = self.text + text, None
            case events.CallDelta(text):
                self.call_draft, self.progress = self.call_draft + text, None
            case events.CallStarted(call):
                self._start(CallEntry(call, timed=self.timed))
            case events.CallFinished(result):
                self._finish(result)
            case events.RunFinished(result):
                self.result = result
                self.end()

    def end(self) -> None:
        if thought := self.thought.strip():
            self.entries.append(Thought(thought))
        self.thought, self.call_draft, self.progress = "", "", None

    def cut_at_charts(self) -> list["Trace"]:
        """Parts of it, each but the last of which ends with a chart's call."""
        ends = [place + 1 for place, entry in enumerate(self.entries) if chart_of(entry)]
        starts = [0, *ends]
        parts = [Trace(self.entries[a:b], progress=None) for a, b in pairwise(starts)]
        return [*parts, replace(self, entries=self.entries[starts[-1] :])]

    def _start(self, entry: CallEntry) -> None:
        if self.running:
            self.running[-1].nested.append(entry)
        else:
            self.end()
            self.entries += [*filter(None, [self.text.strip()]), entry]
            self.text = ""
        self.running.append(entry)

    def _finish(self, result: ToolResult) -> None:
        self.running.pop().result = result
        if not self.running:
            self.progress = None
        elif len((caller := self.running[-1]).nested) > _MOST_NESTED_CALLS_SHOWN:
            caller.nested.pop()
            caller.unshown += 1
