"""One prompt with its inputs, as an agent is given it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nbagent.core.calls import ToolCall


@dataclass(frozen=True)
class Playback:
    """Calls to run in place of asking the model."""

    # Each with the name by which later ones know its result.
    calls: Sequence[tuple[ToolCall, str | None]]
    # Today's name for each result of an earlier turn that they know by another.
    earlier: Mapping[str, str]
    edited: bool


@dataclass(frozen=True)
class Task:
    prompt: str
    frames: Mapping[str, Any]
    params: Mapping[str, Any]
    # The turn with this key is replaced.
    key: Hashable | None = None
    # The variable that gets the value.
    output: str | None = None
    # Hide earlier turns that saw any other frame.
    only_these_frames: bool = False
    anew: bool = False
    think: bool = False
    dry_run: bool = False
    strict: bool = False
    # The parameters were given for an earlier prompt, so this one may have no use for them.
    carried_over: bool = False
    playback: Playback | None = None
    # Parameters of earlier turns, which a follow-up may go on referring to.
    inherited: Mapping[str, Any] = field(default_factory=dict)
    further_outputs: tuple[str, ...] = ()
