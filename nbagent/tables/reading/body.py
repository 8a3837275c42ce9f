"""The rows under a header, as text, and the table that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbagent.core.wording import listing, plural
from nbagent.tables.values.arrays import Mask, mask
from nbagent.tables.values.cells import Cells


@dataclass(frozen=True)
class Body:
    labels: list[str]
    columns: list[Cells]
    # Each row's number in the file.
    lines: NDArray[np.int64]
    # How many fields each row had, where they can differ.
    widths: NDArray[np.int64] | None = None
    decimal_comma_likely: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Mask) -> "Body":
        if rows.all():
            return self
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            lines=self.lines[rows],
            widths=None if self.widths is None else self.widths[rows],
        )

    def filled(self) -> NDArray[np.int64]:
        """How many cells of each row hold something."""
        counts = np.zeros(len(self), dtype=np.int64)
        for column in self.columns:
            counts += mask(column.texts.is_valid()) if column.texts.null_count else 1
        return counts

    def row(self, place: int) -> list[str]:
        return [column.texts[place].as_py() or "" for column in self.columns]

    def places(self, rows: Mask) -> str:
        """As in "2 rows (7, 9)"."""
        numbers = self.lines[rows]
        if len(numbers) == 1:
            return f"row {numbers[0]}"
        shown = listing(map(str, numbers[:5]), 5) + ", …" * (len(numbers) > 5)
        return f"{plural(len(numbers), 'row')} ({shown})"


def columns_of_rows(rows: Sequence[Sequence[Any]], width: int) -> list[Sequence[Any]]:
    columns: list[Sequence[Any]] = list(zip_longest(*rows))
    return columns + [[None] * len(rows)] * (width - len(columns))


def text_cells(texts: Sequence[str | None]) -> Cells:
    return Cells(pa.array([text or None for text in texts], pa.large_string()).cast(pa.string()))
