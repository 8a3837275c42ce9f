"""What a run reports as it goes. Listeners only watch: they cannot change the run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbagent.core.calls import ToolCall, ToolResult
    from nbagent.core.results import RunResult


class Event:
    """The base of every event."""


@dataclass(frozen=True)
class RunStarted(Event):
    prompt: str


@dataclass(frozen=True)
class StepStarted(Event):
    """The model starts a turn. Sent again if the turn restarts, which voids its text so far."""

    number: int


@dataclass(frozen=True)
class Progress(Event):
    """Slow work, such as a download. `fraction` is None when its length is unknown."""

    label: str
    fraction: float | None = None


@dataclass(frozen=True)
class Notice(Event):
    """One line about the set-up, such as a fallback to another model."""

    text: str


@dataclass(frozen=True)
class TextDelta(Event):
    """The next piece of the model's prose."""

    text: str


@dataclass(frozen=True)
class ThoughtDelta(Event):
    """The next piece of the model's reasoning."""

    text: str


@dataclass(frozen=True)
class CallDelta(Event):
    """The next piece of a call that the model is still writing."""

    text: str


@dataclass(frozen=True)
class CallStarted(Event):
    call: ToolCall


@dataclass(frozen=True)
class CallFinished(Event):
    result: ToolResult


@dataclass(frozen=True)
class RunFinished(Event):
    result: RunResult


Listener = Callable[[Event], None]
