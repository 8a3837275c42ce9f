"""Finding the header among a file's first rows, under any titles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, plural
from nbagent.tables.reading.request import Reading
from nbagent.tables.values.arrays import fits
from nbagent.tables.values.cells import MISSING_MARKS, is_value, quote

HEAD_ROWS = 100
_MOST_TITLE_ROWS = 40
_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Header:
    # Empty if the file has none.
    labels: list[str]
    # The place of the first row under it.
    body: int


class _Head:
    """Which cells are filled, and which of them hold a number or a date."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        width = max(map(len, rows))
        self.texts = [[*map(str.strip, row), *[""] * (width - len(row))] for row in rows]
        flat = pa.array([cell for row in self.texts for cell in row], pa.string())
        self.filled = ~fits(flat, "").reshape(-1, width)
        self.values = is_value(flat).reshape(-1, width)
        self.labels = ~fits(flat, MISSING_MARKS).reshape(-1, width) & ~self.values
        self.counts = self.filled.sum(axis=1)

    def first_cell(self, row: int) -> str:
        return next(filter(None, self.texts[row]), "")

    def typed_below(self, row: int) -> np.ndarray:
        """The columns that hold values under that row."""
        values, labels = self.values[row + 1 :].sum(axis=0), self.labels[row + 1 :].sum(axis=0)
        return np.asarray(values > 2 * labels)

    def is_title(self, row: int) -> bool:
        count, later = (
            self.counts[row],
            range(row + 1, min(row + _MOST_TITLE_ROWS, len(self.texts))),
        )
        announces = self.first_cell(row).endswith(":") or self.first_cell(row).startswith("# ")
        fuller = next((r for r in later if self.counts[r] > count), None)
        if fuller is None:
            return announces and count <= 2 and any(self._heads_values(r) for r in later)
        if self._heads_values(fuller) and not self.values[row + 1 : fuller, 0].any():
            return True
        # Over a first column with no name, as pandas writes an index.
        if count == 1 and self.filled[row, 1] and self.counts[fuller] == 2 and fuller == row + 1:
            return False
        # Its rows lack their last cells, and one of them has more than the header.
        if any(
            self.values[r].any() and self.counts[r] == count > 1 for r in range(row + 1, fuller)
        ):
            return announces
        apart = not self.counts[row + 1 : fuller].all() and not self.values[fuller].any()
        return bool(
            count == 1
            or announces
            or apart
            or (self.values[row].any() and 2 * count <= self.counts[fuller])
        )

    def _heads_values(self, row: int) -> bool:
        typed = self.typed_below(row) & self.filled[row]
        return bool(typed.any() and self.labels[row, typed].all() and not self.values[row].any())

    def is_data(self, row: int) -> bool:
        """Years, or dates over numbers, are names of columns."""
        typed = self.typed_below(row)
        if not typed.any() or not self.values[row, typed].all():
            return False
        below = next(r for r in range(row + 1, len(self.texts)) if self.values[r].any())
        pairs = [(self.texts[row][c], self.texts[below][c]) for c in np.flatnonzero(typed)]
        return any(_kind(own) == _kind(under) for own, under in pairs)


def _kind(value: str) -> str:
    if _YEAR.fullmatch(value):
        return "year"
    return "date" if re.search(r"\d[-/]\d|\d\.\d\d?\.\d|[^\W\d]{3}.*\d{4}", value) else "number"


def find_header(rows: Sequence[Sequence[str]], lines: Sequence[int], reading: Reading) -> Header:
    """`lines` has each row's number in the file."""
    if (given := reading.options.header_row) is not None:
        if given and given not in lines:
            raise ToolError(f"No row starts at header_row={given}.")
        place = lines.index(given) if given else -1
        return Header([*map(one_line, rows[place])] if given else [], place + 1)
    if not any(cell.strip() for row in rows for cell in row):
        raise ToolError(
            f"It is empty{f' in its first {HEAD_ROWS} rows' * (len(rows) >= HEAD_ROWS)}."
        )
    head = _Head(rows)
    filled = np.flatnonzero(head.counts).tolist()
    place = next(row for row in filled if row == filled[-1] or not head.is_title(row))
    titles = filled[: filled.index(place)]
    if titles:
        example = quote(head.first_cell(titles[0]))
        said = f"Left out {plural(len(titles), 'row')} above the header, starting with {example}."
        if len(titles) > 2 and not head.typed_below(place).any():
            reading.doubts.append(f"{said} Give header_row if that is wrong.")
        else:
            reading.notes.append(said)
    if head.is_data(place):
        reading.doubts.append(
            f"Row {lines[place]} looks like data, so the columns are numbered. "
            f"Give header_row={lines[place]} if it is the header, or header_row=0 if there is none."
        )
        return Header([], place)
    return Header([*map(one_line, rows[place])], place + 1)
