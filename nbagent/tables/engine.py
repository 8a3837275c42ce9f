"""Running queries in DuckDB: sealed off, bounded in memory, and stoppable."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import tzinfo
from functools import cache
from typing import Any, TypeVar

import duckdb
import pyarrow as pa
import sqlglot
from sqlglot import exp

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.frames import Kind, is_lazy, is_pandas, kind_of
from nbagent.core.resources import available_memory
from nbagent.core.wording import byte_size
from nbagent.tables import hints, streams, zones
from nbagent.tables.binding import BoundQuery
from nbagent.tables.columns import assemble
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.names import literal
from nbagent.tables.stopping import stoppable

T = TypeVar("T")

# Shares of the free memory. A result is in memory up to three times while it becomes a frame.
_WORKING_SHARE = 0.4
_RESULT_SHARE = 0.15
# Where tables of several libraries meet, the result is of the first of these.
_KINDS: tuple[Kind, ...] = ("spark", "lazy", "pandas", "polars", "arrow")
_SETTINGS = {
    "python_enable_replacements": "false",
    # Type an object column from all of its values, not from a sample.
    "pandas_analyze_sample": str(2**40),
    # One zero denominator gives one NULL, and not a failed query.
    "error_on_division_by_zero": "false",
    "ieee_floating_point_ops": "false",
    "allowed_configs": "['TimeZone', 'memory_limit', 'enable_progress_bar']",
    "enable_external_access": "false",
    "lock_configuration": "true",
}


def result_kind(bound: BoundQuery) -> Kind:
    kinds = set(map(kind_of, bound.sources.values()))
    return next((kind for kind in _KINDS if kind in kinds), "pandas")


def result_budget() -> int:
    return int(available_memory() * _RESULT_SHARE)


def require_room(size: int, budget: int) -> None:
    if size > budget:
        raise ToolError(f"The result is larger than {byte_size(budget)}. {hints.TOO_LARGE}")


def held(relation: Any, budget: int) -> Any:
    """The rows as an Arrow table."""
    reader, batches, size = relation.to_arrow_reader(10_000), [], 0
    for batch in reader:
        require_room(size := size + batch.nbytes, budget)
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _sealed(spill_folder: str) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": spill_folder,
        }
    )
    for name, value in _SETTINGS.items():
        database.execute(f"SET GLOBAL {name} = {value}")
    return database


@cache
def _shared_database() -> duckdb.DuckDBPyConnection:
    """Starting one takes longer than most queries. It holds nothing, and never spills."""
    return _sealed("")


class Engine:
    """Runs queries over the tables and parameters of one bound query."""

    # The SQL for a text with a capital at the start of each word.
    title_case = (
        "array_to_string(list_transform(string_split(lower({}), ' '),"
        " lambda word: upper(word[1]) || word[2:]), ' ')"
    )

    def __init__(self, bound: BoundQuery, zone: tzinfo | None, context: ToolContext) -> None:
        self.bound, self.zone, self._context = bound, zone, context
        self.kind = result_kind(bound)
        self._streams: list[streams.Stream] = []
        self._spills: dict[tuple[str, ...], streams.Spill] = {}
        # Of the last query that gave a table.
        self.schema: Any = None

    def table(self, text: str) -> Any:
        """The result, as the kind of table that was given."""
        if self.kind == "lazy":
            return streams.of_kind(self._run(text, self._held_or_spilled), self.kind)
        result = self.fetch(text)
        self.schema = result.schema
        if self.kind == "pandas":
            return to_frame(result, self.bound.columns, self.zone)
        return streams.of_kind(result, self.kind)

    def fetch(self, text: str) -> Any:
        """The result in memory, as Arrow."""
        return self._run(text, lambda relation: held(relation, result_budget()))

    def require_runnable(self, text: str) -> None:
        """For a user's SQL, before it becomes part of other queries."""
        self.columns(text)

    def row(self, text: str) -> list[Any]:
        return [column[0].as_py() for column in self.fetch(text).columns]

    def counts(self, source: str, *conditions: str) -> list[int]:
        listed = ", ".join(f"count(CASE WHEN {condition} THEN 1 END)" for condition in conditions)
        return self.row(f"SELECT {listed} FROM {source}")

    def columns(self, text: str) -> list[tuple[str, str]]:
        """The name and DuckDB type of each column that a query would give."""
        return self._run(
            text, lambda r: list(zip(r.columns, map(str, r.types), strict=True)), False
        )

    def _held_or_spilled(self, relation: Any) -> Any:
        reader = relation.to_arrow_reader(streams.BATCH_ROWS)
        return streams.held_or_spilled(reader, reader.schema)

    def _run(self, text: str, consume: Callable[[Any], T], reads: bool = True) -> T:
        used = {n: v for n, v in self.bound.parameters.items() if re.search(rf"\${n}\b", text)}

        def work() -> T:
            for name in self.bound.tables:
                connection.register(name, self._scan(name, text, reads))
            return consume(connection.sql(text, params=used or None))

        def stop() -> None:
            connection.interrupt()
            for stream in self._streams:
                stream.interrupt()

        try:
            with self._connection() as connection:
                return stoppable(work, stop, self._context)
        except (duckdb.Error, OSError, pa.ArrowException) as error:
            if isinstance(error, duckdb.FatalException | duckdb.InternalException):
                _shared_database.cache_clear()
            explanation = hints.explain(str(error), self.bound, self._context._workspace)
            raise ToolError(explanation) from error
        finally:
            while self._streams:
                self._streams.pop().close()

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        with ExitStack() as stack:
            if self.kind == "lazy":
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="nbagent-"))
                connection = stack.enter_context(_sealed(folder))
            else:
                connection = stack.enter_context(_shared_database().cursor())
            connection.execute(
                f"SET memory_limit = '{int(available_memory() * _WORKING_SHARE)}B';"
                "SET enable_progress_bar = false;"
                + (f"SET TimeZone = {literal(zones.sql_name(self.zone))}" if self.zone else "")
            )
            yield connection

    def _scan(self, name: str, text: str, reads: bool) -> Any:
        table, columns = self.bound.sources[name], self.bound.tables[name]
        if is_pandas(table):
            return assemble(columns)
        if not is_lazy(table):
            return streams.in_memory(table).rename_columns([column.name for column in columns])
        if not reads:
            return streams.Stream(table, {c.position: c.name for c in columns}).schema.empty_table()
        tree = sqlglot.parse_one(text, dialect="duckdb")
        needed = columns if _reads_whole_rows(tree) else _named(columns, tree) or columns[:1]
        stream = streams.Stream(table, {column.position: column.name for column in needed})
        self._streams.append(stream)
        if not (streams.is_relation(table) and self._scans_relations_at_once(tree)):
            return stream
        key = (name, *stream.schema.names)
        if key not in self._spills:
            batches = streams.checked_batches(stream, self._context)
            self._spills[key] = streams.Spill(batches, stream.schema)
        return self._spills[key]

    def _scans_relations_at_once(self, tree: exp.Expr) -> bool:
        """A connection can have only one result open."""
        scans = Counter(table.name.lower() for table in tree.find_all(exp.Table))
        relations = (name for name, t in self.bound.sources.items() if streams.is_relation(t))
        return sum(scans[name.lower()] for name in relations) > 1 or any(
            scans[cte.alias.lower()] > 1 for cte in tree.find_all(exp.CTE)
        )


def _named(columns: list[Any], tree: exp.Expr) -> list[Any]:
    written = {name.name.lower() for name in tree.find_all(exp.Identifier)}
    return [column for column in columns if column.name.lower() in written]


def _reads_whole_rows(tree: exp.Expr) -> bool:
    tables = {table.alias_or_name.lower() for table in tree.find_all(exp.Table)}
    return bool(
        any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        or tree.find(exp.Pivot, exp.Columns, exp.PositionalColumn)
        or any(join.method for join in tree.find_all(exp.Join))
        or any(alias.columns for alias in tree.find_all(exp.TableAlias))
        or any(column.name.lower() in tables for column in tree.find_all(exp.Column))
    )
