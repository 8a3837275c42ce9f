"""Tables that are read a batch at a time, and results that go to disk once they are large."""

import os
import tempfile
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.frames import Kind, is_a, kind_of
from nbagent.core.glimpse import arrow_head, glimpse
from nbagent.core.wording import one_line, shorten
from nbagent.tables.names import quoted
from nbagent.tables.stopping import watching

BATCH_ROWS = 100_000
MOST_BYTES_HELD = 64_000_000


def is_relation(table: object) -> bool:
    return is_a(table, "duckdb.DuckDBPyRelation")


def in_memory(table: Any) -> Any:
    """A Polars or Arrow table, as Arrow."""
    return table.to_arrow() if kind_of(table) == "polars" else table


def _batches(table: Any, places: Sequence[int]) -> Generator[Any, None, None]:
    if is_relation(table):
        names = table.columns
        narrow = table if len(places) == len(names) else table.select(_listed(names, places))
        with narrow.to_arrow_reader(BATCH_ROWS) as reader:
            yield from reader
    elif is_a(table, "polars.LazyFrame"):
        import polars

        for part in table.select(polars.nth(places)).collect_batches(chunk_size=BATCH_ROWS):
            yield from part.to_arrow().to_batches()
    elif kind_of(table) == "lazy":
        names = [table.schema.names[place] for place in places]
        # A file at a time: the scanner of a whole dataset reads ahead without bound.
        for fragment in table.get_fragments():
            yield from _fragment_batches(fragment, table.schema, names)
    else:
        yield from in_memory(table).select(places).to_batches(BATCH_ROWS)


def _listed(names: Sequence[str], places: Sequence[int]) -> str:
    return ", ".join(quoted(names[place]) for place in places)


def _fragment_batches(fragment: Any, schema: Any, names: list[str]) -> Iterable[Any]:
    parts = fragment.split_by_row_group() if hasattr(fragment, "row_groups") else [fragment]
    for part in parts:
        yield from part.to_batches(schema, columns=names, batch_size=BATCH_ROWS, batch_readahead=1)


class Stream:
    """Some columns of a table, under new names. It can be read again and again."""

    def __init__(self, table: Any, names: dict[int, str]) -> None:
        """`names` has the places of the columns that are wanted."""
        self._table, self._names = table, names
        types = arrow_head(table, 0).schema.types
        self.schema = pa.schema([(name, types[place]) for place, name in self._names.items()])
        self._reading: list[Generator[Any, None, None]] = []

    def reader(self) -> Any:
        self._reading.append(batches := _batches(self._table, list(self._names)))
        renamed = (pa.record_batch(batch.columns, schema=self.schema) for batch in batches)
        return pa.RecordBatchReader.from_batches(self.schema, renamed)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.reader().__arrow_c_stream__()

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def interrupt(self) -> None:
        # A relation offers no public way to its connection.
        if is_relation(self._table) and (connection := getattr(self._table, "_con", None)):
            connection.interrupt()

    def close(self) -> None:
        """A result that is left open would block the user's own connection."""
        while self._reading:
            self._reading.pop().close()


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of the kernel
        Path(path).unlink(missing_ok=True)


class Spill:
    """Batches in a temporary file, which goes when the last table that reads it does."""

    def __init__(self, batches: Iterable[Any], schema: Any) -> None:
        descriptor, self._path = tempfile.mkstemp(".arrows", "nbagent-")
        os.close(descriptor)
        remove = weakref.finalize(self, _remove, self._path, os.getpid())
        self._schema, self.rows = schema, 0
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        try:
            with pa.ipc.new_stream(self._path, schema, options=options) as writer:
                for batch in batches:
                    writer.write_batch(batch)
                    self.rows += len(batch)
        except BaseException:
            remove()
            raise

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return pa.ipc.open_stream(pa.OSFile(self._path)).__arrow_c_stream__()

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()


def held_or_spilled(batches: Iterable[Any], schema: Any) -> Any:
    """An Arrow table, or a Spill."""
    held, size, rest = [], 0, iter(batches)
    for batch in rest:
        held.append(batch)
        if (size := size + batch.nbytes) > MOST_BYTES_HELD:
            return Spill(chain(held, rest), schema)
    return pa.Table.from_batches(held, schema)


def of_kind(result: Any, kind: Kind) -> Any:
    """An Arrow table or a Spill, as what the user gave."""
    if isinstance(result, Spill):
        relation, rows = duckdb.from_arrow(result), result.rows
    elif kind == "lazy":
        relation, rows = duckdb.from_arrow(_in_usual_types(result)), len(result)
    elif kind == "polars":
        import polars

        return polars.from_arrow(_in_usual_types(result))
    else:
        return _in_usual_types(result)
    glimpse(relation, rows)
    return relation


def with_durations(table: Any) -> Any:
    """DuckDB gives a duration as months, days and nanoseconds, which little else reads."""
    for place, field in enumerate(table.schema):
        if pa.types.is_interval(field.type):
            spans = table.column(place).to_pylist()
            if not any(span and span.months for span in spans):
                micros = [s and s.days * 86_400_000_000 + s.nanoseconds // 1000 for s in spans]
                table = table.set_column(place, field.name, pa.array(micros, pa.duration("us")))
    return table


def _in_usual_types(table: Any) -> Any:
    """DuckDB gives a sum of integers as a decimal."""
    table = with_durations(table)
    for place, field in enumerate(table.schema):
        if field.type == pa.decimal128(38, 0):
            with suppress(pa.ArrowInvalid):
                table = table.set_column(place, field.name, table.column(place).cast(pa.int64()))
    return table


def checked_batches(stream: Stream, context: ToolContext) -> Iterator[Any]:
    """For reading on the tool's own thread. The first has no rows, so that there always is one."""
    try:
        with closing(stream), watching(stream.interrupt, context):
            yield pa.RecordBatch.from_pylist([], stream.schema)
            for batch in stream.reader():
                context.check()
                yield batch
    except Exception as error:  # each library has its own
        raise ToolError(f"The table cannot be read: {shorten(one_line(error), 200)}") from error
