"""The events that `Agent(on_event=…)` receives."""

from nbagent.core.events import (
    CallDelta,
    CallFinished,
    CallStarted,
    Event,
    Notice,
    Progress,
    RunFinished,
    RunStarted,
    StepStarted,
    TextDelta,
    ThoughtDelta,
)

__all__ = [
    "CallDelta",
    "CallFinished",
    "CallStarted",
    "Event",
    "Notice",
    "Progress",
    "RunFinished",
    "RunStarted",
    "StepStarted",
    "TextDelta",
    "ThoughtDelta",
]
