"""One prompt with its inputs, as an agent is given it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nbagent.core.loop import Loop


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
    # Makes the loop that plays given calls, in place of asking the model.
    replay: Callable[..., Loop] | None = None
