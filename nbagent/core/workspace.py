"""The named values that calls can refer to: frames, parameters and earlier results."""

from __future__ import annotations

import copy
import re
from collections import ChainMap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nbagent.core.errors import ToolError
from nbagent.core.frames import as_frame, frozen, is_frame
from nbagent.core.secret import holds_secret
from nbagent.core.wording import listing, suggestion

if TYPE_CHECKING:
    import pandas as pd

RESULT_NAME = re.compile(r"result_(\d+)")


def is_reference(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == {"$ref"}


def equal(one: Any, other: Any) -> bool:
    try:
        return bool(one.equals(other) if is_frame(one) else one == other)
    except (TypeError, ValueError):  # arrays compare item by item
        return False


class Workspace:
    def __init__(
        self, inputs: Mapping[str, Any], earlier: Mapping[str, Any], results: dict[str, Any]
    ) -> None:
        """`earlier` holds past results, with None for those dropped; new ones go in `results`."""
        self._results = results
        self._values: ChainMap[str, Any] = ChainMap(dict(inputs), results, dict(earlier))
        self._dropped = {name for name in earlier if self._values[name] is None} - inputs.keys()
        # The names that the current call has looked up.
        self.reads: set[str] = set()

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        return {name: value for name, value in self._values.items() if is_frame(value)}

    def frame(self, name: str) -> pd.DataFrame:
        """The frame of that name, in any letter case that leaves no doubt."""
        frames = self.frames
        matches = [name] if name in frames else [n for n in frames if n.lower() == name.lower()]
        if len(matches) != 1:
            raise self.missing("table", name, frames)
        self.reads.add(matches[0])
        return frames[matches[0]]

    def column(self, name: str) -> pd.DataFrame:
        """`table.column`, a table of one column, or a column that only one table has."""
        frames = self.frames
        if name in frames and len(frames[name].columns) == 1:
            return self.frame(name)
        places = [
            (t, i, str(c)) for t, frame in frames.items() for i, c in enumerate(frame.columns)
        ]
        for spell in (str, str.lower):
            found = [p for p in places if spell(name) in (spell(f"{p[0]}.{p[2]}"), spell(p[2]))]
            if len(found) == 1:
                return self.frame(found[0][0]).iloc[:, [found[0][1]]]
            if found:
                choices = listing(f"{table}.{column}" for table, _, column in found)
                raise ToolError(f"{name} fits several columns: {choices}. Name one.")
        raise self.missing("column", name, {f"{t}.{column}": None for t, _, column in places})

    def referenced(self, name: str, *, secret: bool = False) -> Any:
        """What a reference stands for. A frame goes by its name; the rest are copies."""
        if name not in self._values or name in self._dropped:
            raise self.missing("parameter or result", name, self._values)
        value = self._values[name]
        # Any other tool could respell it, past the masking.
        if not secret and holds_secret(value):
            raise ToolError(f"{name} holds a secret, which only a Secret parameter may take.")
        self.reads.add(name)
        return name if is_frame(value) else copy.deepcopy(value)

    def with_frames(self, frames: Mapping[str, Any]) -> Workspace:
        return Workspace(frames, self._values, {}) if frames else self

    def snapshot(self) -> Workspace:
        """The values as they are now, whatever the notebook does to them later."""
        values = {n: frozen(v) if is_frame(v) else copy.copy(v) for n, v in self._values.items()}
        return Workspace({}, values, {})

    def agrees_with(self, other: Workspace, text: str) -> bool:
        """Whether all that the text could refer to has the same value in both."""
        text = text.lower()

        def may_be_meant(name: str, value: Any) -> bool:
            labels = [name, *value.columns] if is_frame(value) else [name]
            return any(str(label).lower() in text for label in labels)

        return all(
            name in other._values and equal(value, other._values[name])
            for name, value in self._values.items()
            if may_be_meant(name, value)
        )

    def missing(self, kind: str, name: str, known: Mapping[str, Any]) -> ToolError:
        if name in self._dropped:
            return ToolError(f"{name} was dropped to save memory. Compute it again.")
        return ToolError(f"There is no {kind} {name}. {suggestion(name, known)}")

    def store(self, value: Any) -> str:
        taken = [int(match[1]) for name in self._values if (match := RESULT_NAME.fullmatch(name))]
        name = f"result_{max(taken, default=0) + 1}"
        frame = as_frame(value)
        self._results[name] = value if frame is None else frame.copy(deep=False)
        return name
