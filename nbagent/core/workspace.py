"""The named values that calls can refer to: frames, parameters and earlier results."""

from __future__ import annotations

import copy
import re
from collections import ChainMap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nbagent.core.errors import ToolError
from nbagent.core.frames import as_frame, is_frame
from nbagent.core.wording import suggestion

if TYPE_CHECKING:
    import pandas as pd

RESULT_NAME = re.compile(r"result_(\d+)")


class Workspace:
    def __init__(
        self, inputs: Mapping[str, Any], earlier: Mapping[str, Any], results: dict[str, Any]
    ) -> None:
        """`earlier` holds past results, with None for those dropped; new ones go in `results`."""
        self._results = results
        self._values: ChainMap[str, Any] = ChainMap(dict(inputs), results, dict(earlier))
        self._dropped = {name for name in earlier if self._values[name] is None} - inputs.keys()

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        return {name: value for name, value in self._values.items() if is_frame(value)}

    def frame(self, name: str) -> pd.DataFrame:
        """The frame of that name, in any letter case that leaves no doubt."""
        frames = self.frames
        matches = [name] if name in frames else [n for n in frames if n.lower() == name.lower()]
        if len(matches) != 1:
            raise self.missing("table", name, frames)
        return frames[matches[0]]

    def referenced(self, name: str) -> Any:
        """What a reference stands for. A frame goes by its name; the rest are copies."""
        if name not in self._values or name in self._dropped:
            raise self.missing("parameter or result", name, self._values)
        value = self._values[name]
        return name if is_frame(value) else copy.deepcopy(value)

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
