"""Writing a frame as CSV: all of it or nothing."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any

import pandas as pd

from nbagent.core.context import ToolContext
from nbagent.core.replacing import replacing
from nbagent.core.wording import plural
from nbagent.tables.columns import columns_of
from nbagent.tables.recipes import labelled

_CELLS_A_CHUNK = 200_000
# A spreadsheet would compute these. Signed numbers, phone numbers and @handles are left alone.
_FORMULA = re.compile(r"\s*(?:=.|[-+@].*(?:[A-Za-z]\w*\(|[|!])|[-+]\s*[\d.]+\s*[+*/^])", re.DOTALL)
_GUARD_IN_PYTHON = (
    f""".replace(r"(?s)^(?={_FORMULA.pattern})", "'", regex=True)"""
    f""".rename(columns=lambda name: re.sub(r"(?s)^(?={_FORMULA.pattern})", "'", name))"""
)


class _TextGuard:
    def __init__(self) -> None:
        self.count = 0
        self.carriage_returns = False

    def cell(self, value: Any) -> Any:
        self.carriage_returns |= isinstance(value, str) and "\r" in value
        if isinstance(value, str) and _FORMULA.match(value):
            self.count += 1
            return f"'{value}"
        return value

    def column(self, values: pd.Series[Any]) -> Any:
        if values.dtype.kind not in "OU":
            return values.array
        return pd.Series([self.cell(value) for value in values.tolist()], dtype=object)


def _dates_as_text(values: pd.Series[Any]) -> pd.Series[Any]:
    """pandas picks a date's format from the rows at hand, which would differ between chunks."""
    return values.astype(str).where(values.notna()) if values.dtype.kind in "Mm" else values


def write_csv(frame: pd.DataFrame, path: Path, context: ToolContext) -> None:
    columns, guard = columns_of(frame), _TextGuard()
    header = [guard.cell(column.label) for column in columns]
    data = [_dates_as_text(column.values) for column in columns]
    rows = max(1, _CELLS_A_CHUNK // len(columns))
    with replacing(path, context) as stream:
        for start in range(0, max(len(frame), 1), rows):
            context.check()
            chunk = {
                i: guard.column(part.iloc[start : start + rows]) for i, part in enumerate(data)
            }
            pd.DataFrame(chunk).to_csv(
                stream,
                index=False,
                header=header if start == 0 else False,
                # The csv module leaves a lone \r bare, and readers end the row there.
                quoting=csv.QUOTE_NONNUMERIC if guard.carriage_returns else csv.QUOTE_MINIMAL,
            )
            context._bounds.check_size(path.name, stream.tell())
    context._recipe = labelled(frame, columns, [column.label for column in columns])
    if guard.count:
        context._recipe += _GUARD_IN_PYTHON
        context.warn(
            f"{plural(guard.count, 'text')} that a spreadsheet would run as a formula "
            f"got a leading apostrophe in {path.name}."
        )
