"""The bounded text that the model is told about a result."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from nbagent.core.calls import Status, ToolResult
from nbagent.core.frames import as_frame, has_labels
from nbagent.core.wording import listing, plural, shorten

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 12
_MOST_CELLS = 100
_MOST_CHARACTERS = 1200


def summarize(result: ToolResult) -> str:
    if result.status is Status.DENIED:
        return (
            f"Denied, so {result.name} did not run. {result.error} Tell the user it was not done."
        )
    if result.status is not Status.OK:
        return f"Error: {shorten(result.error or result.status, _MOST_CHARACTERS // 2)}"
    frame = as_frame(result.value)
    if frame is not None:
        body = _table(result.ref or "The result", frame)
    else:
        body = shorten(_plain(result.value), _MOST_CHARACTERS)
    return "\n".join([body, *(f"Warning: {shorten(w, 200)}" for w in result.warnings[:3])])


def _plain(value: object) -> str:
    if value is None:
        return "Done."
    if isinstance(value, dict | list | tuple):
        try:
            return json.dumps(value, default=str, ensure_ascii=False)
        except (TypeError, ValueError):
            pass
    return str(value)


def _rounded(number: Any) -> str:
    return str(round(float(number), 4)) if abs(number) >= 1 else f"{number:.4g}"


def _table(name: str, frame: pd.DataFrame) -> str:
    if 0 < len(frame) <= _MOST_ROWS and frame.size <= _MOST_CELLS:
        rows = frame.to_csv(
            index=has_labels(frame), float_format=_rounded, na_rep="NULL", lineterminator="\n"
        )
        if len(rows) <= _MOST_CHARACTERS:
            # With no count of rows, which a small model would give as the answer to "how many".
            return f"{name}:\n{rows.rstrip()}"
    # All of the rows or none: shown a few, a model takes them for the whole.
    columns = listing((shorten(str(column), 40) for column in frame.columns), 20)
    return (
        f"{name} has {plural(len(frame), 'row')}, which the user can see. Its columns: {columns}."
    )
