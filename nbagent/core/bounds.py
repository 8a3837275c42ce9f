"""Every Access that holds for a run, applied to what a call reaches for."""

from collections.abc import Sequence
from pathlib import Path

from nbagent.core.access import Access, display_path, refusal
from nbagent.core.errors import DeniedError
from nbagent.core.params import Reach


class Bounds:
    def __init__(self, accesses: Sequence[Access], protected: Sequence[Path]) -> None:
        """All of `accesses` hold. `protected` files and folders can never be changed."""
        self._accesses = accesses or [Access()]
        self._protected = protected

    def check(self, reach: Reach) -> None:
        """Raises a DeniedError unless all that the arguments name is allowed."""
        for mode, path in reach.paths:
            if reason := refusal(self._accesses, mode, path):
                raise DeniedError(reason)
            if mode != "read" and any(map(path.is_relative_to, self._protected)):
                raise DeniedError(f"{display_path(path)} is nbagent's own. No tool can change it.")
