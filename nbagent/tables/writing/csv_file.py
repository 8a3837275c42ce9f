"""A table as CSV, in which no text is a formula."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import IO, Any

import pandas as pd

from nbagent.core.frames import is_pandas
from nbagent.core.wording import plural
from nbagent.tables.columns import Column
from nbagent.tables.recipes import labelled
from nbagent.tables.writing.parts import Parts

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


def _moments_as_text(values: pd.Series[Any], column: Column) -> pd.Series[Any]:
    """Of a table that is never whole in memory, the first rows say whether it has only days."""
    if values.dtype.kind != "M":
        return _dates_as_text(values)
    texts = values.map(str, na_action="ignore").astype(object)
    has_times = _dates_as_text(column.values).astype(str).str.contains(":").any()
    return texts if has_times else texts.replace(" 00:00:00$", "", regex=True)


def write_csv(parts: Parts, stream: IO[bytes], path: Path) -> None:
    columns, context, guard = parts.columns, parts.context, _TextGuard()
    header: Any = [guard.cell(column.label) for column in columns]
    in_memory = is_pandas(parts.table)
    whole = [_dates_as_text(column.values) for column in columns] if in_memory else None
    for part in parts.frames(whole):
        cells = part if in_memory else map(_moments_as_text, part, columns)
        text = pd.DataFrame(dict(enumerate(map(guard.column, cells)))).to_csv(
            sep="\t" if path.suffix.lower() == ".tsv" else ",",
            index=False,
            header=header,
            # The csv module leaves a lone \r bare, and readers end the row there.
            quoting=csv.QUOTE_NONNUMERIC if guard.carriage_returns else csv.QUOTE_MINIMAL,
        )
        header = False
        stream.write(text.encode())
        context._bounds.check_size(path.name, stream.tell())
    if in_memory and path.suffix.lower() == ".csv":
        context._recipe = labelled(parts.table, columns, [column.label for column in columns])
        context._recipe += _GUARD_IN_PYTHON * bool(guard.count)
    if guard.count:
        context.warn(
            f"{plural(guard.count, 'text')} that a spreadsheet would run as a formula "
            f"got a leading apostrophe in {path.name}."
        )
