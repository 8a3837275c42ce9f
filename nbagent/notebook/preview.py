"""The first rows and columns of a table, as texts."""

from dataclasses import dataclass
from typing import Any

from nbagent.core.calls import ToolResult
from nbagent.core.glimpse import glimpse
from nbagent.core.wording import plural, shorten
from nbagent.core.workspace import further_name

_MOST_ROWS = 12
_ROWS_OF_A_LONG_TABLE = 8
_MOST_COLUMNS = 20


@dataclass(frozen=True)
class Preview:
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    caption: str


def further_previews(result: ToolResult) -> dict[str, Preview]:
    """By name, of those that have rows."""
    return {
        further_name(result.ref, role) if result.ref else role: preview(table)
        for role, table in result.further.items()
        if glimpse(table).rows != 0
    }


def cell_text(value: object) -> str:
    # Twelve digits hide a float's noise, and no digit of a sum of money.
    if isinstance(value, float):
        return str(float(f"{value:.{12 if abs(value) < 1e9 else 15}g}"))
    return shorten(str(value), 80)


def preview(table: Any) -> Preview:
    from nbagent.tables.columns import columns_of

    seen = glimpse(table)
    frame = seen.head
    head = frame if len(frame) <= _MOST_ROWS else frame.head(_ROWS_OF_A_LONG_TABLE)
    every = columns_of(head)
    columns = every[:_MOST_COLUMNS]
    texts = []
    for values in (column.values for column in columns):
        cells = values.astype(str) if values.dtype.kind == "M" else values
        gaps = zip(cells.tolist(), values.isna(), strict=True)
        texts.append(["NULL" if missing else cell_text(cell) for cell, missing in gaps])
    caption = seen.size
    if len(head) < len(frame):
        caption += f", the first {len(head)} shown"
    if len(columns) < len(every):
        caption += f"; {len(columns)} of {plural(len(every), 'column')} shown"
    return Preview(
        [shorten(column.label, 80) for column in columns],
        [list(row) for row in zip(*texts, strict=True)],
        [column.values.dtype.kind in "iuf" for column in columns],
        caption,
    )
