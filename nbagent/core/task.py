"""One prompt with its inputs, as an agent is given it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Task:
    prompt: str
    frames: Mapping[str, Any]
    params: Mapping[str, Any]
    # The turn with this key is replaced.
    key: Hashable | None = None
    # Hide earlier turns that saw any other frame.
    only_these_frames: bool = False
    anew: bool = False
    think: bool = False
    dry_run: bool = False
    strict: bool = False
