"""The turns so far, with the results that they made."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nbagent.core.frames import estimated_bytes
from nbagent.core.model import Turn
from nbagent.core.script import Script
from nbagent.core.secret import Secret, holds_secret
from nbagent.core.task import Task

DEFAULT_RECORDS = ".nbagent"
RESULT_BUDGET_BYTES = 1_000_000_000


@dataclass(eq=False)
class Entry:
    turn: Turn
    # Every frame that the model had heard of when it wrote this turn.
    frames_seen: frozenset[str]
    script: Script
    # A later entry with the same key takes this one's place.
    key: Hashable | None = None
    # Starts a new conversation. Those before it are kept, for when their cells run again.
    anew: bool = False
    params: Mapping[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    # False for a replayed turn, until a model has to meet its frames.
    described: bool = True
    # Its identity among the recorded runs, which only the notebook reads.
    place: Any = None


class Conversation:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        # Kept when the entries are forgotten: only a Secret that lives on stays masked.
        self.secrets: set[Secret] = set()

    def _position(self, key: Hashable | None) -> int:
        found = (i for i, entry in enumerate(self.entries) if key is not None and entry.key == key)
        return next(found, len(self.entries))

    def before(self, key: Hashable | None, only_frames: Collection[str] | None) -> list[Entry]:
        """What a turn with this key may see: never its own past run, nor what came after it."""
        earlier = self.entries[: self._position(key)]
        earlier = earlier[max((i for i, entry in enumerate(earlier) if entry.anew), default=0) :]
        if only_frames is None:
            return earlier
        return [entry for entry in earlier if entry.frames_seen <= set(only_frames)]

    def seen_by(self, task: Task) -> list[Entry]:
        only_frames = task.frames if task.only_these_frames else None
        return [] if task.anew else self.before(task.key, only_frames)

    def keys_after(self, key: Hashable) -> list[Hashable]:
        return [entry.key for entry in self.entries[self._position(key) + 1 :]]

    def record(self, entry: Entry) -> None:
        position = self._position(entry.key)
        self.entries[position : position + 1] = [entry]
        room = RESULT_BUDGET_BYTES - sum(map(estimated_bytes, entry.results.values()))
        for older in reversed(self.entries):
            for name in () if older is entry else reversed(older.results):
                size = estimated_bytes(older.results[name])
                if size > room:
                    older.results[name] = None
                else:
                    room -= size


def params_of(entries: Sequence[Entry]) -> dict[str, Any]:
    """Secrets apart, which are for the turn that was given them."""
    params = {name: value for entry in entries for name, value in entry.params.items()}
    return {name: value for name, value in params.items() if not holds_secret(value)}


def results_of(entries: Sequence[Entry]) -> dict[str, Any]:
    return {name: value for entry in entries for name, value in entry.results.items()}
