"""Any table, a part at a time."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from nbagent.core.context import ToolContext
from nbagent.core.frames import is_pandas, kind_of
from nbagent.core.glimpse import glimpse
from nbagent.tables import streams
from nbagent.tables.columns import Column, columns_of, scannable
from nbagent.tables.from_arrow import to_frame

_CELLS_A_PART = 200_000


class Parts:
    """Each way to read it gives at least one part, and counts the rows in `rows`."""

    def __init__(self, table: Any, context: ToolContext, folder: Path | None = None) -> None:
        """Spark leaves its parts in `folder`, which its executors must be able to reach."""
        self.table, self.context, self._folder = table, context, folder
        head = glimpse(table).head
        self.columns, self.has_rows = columns_of(head), bool(len(head))
        self.rows = 0

    def batches(self) -> Iterator[Any]:
        """As Arrow, with distinct names."""
        for batch in self._batches():
            self.context.check()
            self.rows += len(batch)
            yield streams.with_durations(batch)

    def frames(self, whole_columns: list[Any] | None = None) -> Iterator[list[pd.Series[Any]]]:
        """As pandas columns. `whole_columns` stand in for those of a pandas frame."""
        size = max(1, _CELLS_A_PART // len(self.columns))
        if not is_pandas(self.table):
            for batch in self.batches():
                for start in range(0, max(len(batch), 1), size):
                    part = to_frame(pa.table(batch.slice(start, size)), [], None, exact=True)
                    yield [values for _, values in part.items()]
            return
        columns = whole_columns or [column.values for column in self.columns]
        for start in range(0, max(len(self.table), 1), size):
            self.context.check()
            self.rows = min(start + size, len(self.table))
            yield [values.iloc[start : start + size] for values in columns]

    def _batches(self) -> Iterator[Any]:
        names = [column.name for column in self.columns]
        if is_pandas(self.table):
            yield from _at_least_one(pa.table([*map(self._array, self.columns)], names))
        elif kind_of(self.table) == "spark":
            from nbagent.tables.spark.writing import written_batches

            yield from written_batches(self.table, names, self._folder, self.context)
        else:
            stream = streams.Stream(self.table, dict(enumerate(names)))
            yield from streams.checked_batches(stream, self.context)

    def _array(self, column: Column) -> Any:
        values = scannable(column.values)
        if values.dtype == object and {date, datetime} <= set(map(type, values)):
            values = pd.to_datetime(values)  # or all would be taken for dates
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):
            self.context.warn(f"{column.name} holds values of several types, so it became text.")
            return pa.array(values.astype(str).where(values.notna()), pa.string())


def _at_least_one(table: Any) -> list[Any]:
    return table.to_batches(streams.BATCH_ROWS) or [pa.RecordBatch.from_pylist([], table.schema)]
