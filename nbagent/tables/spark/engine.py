"""DuckDB checks a query against empty tables, and Spark runs its translation."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa

from nbagent.core.errors import ToolError
from nbagent.core.frames import is_lazy, is_pandas, kind_of
from nbagent.core.glimpse import arrow_head, glimpse
from nbagent.tables import streams
from nbagent.tables.columns import assemble, distinct_names
from nbagent.tables.engine import Engine
from nbagent.tables.names import quoted
from nbagent.tables.spark.jobs import on_spark
from nbagent.tables.spark.translation import translated

# Read as a query is parsed: a bad cast is an error and not a NULL, and ${x} in a text is text.
_WHILE_PARSING = {"spark.sql.ansi.enabled": "true", "spark.sql.variable.substitute": "false"}


class SparkEngine(Engine):
    title_case = "initcap({})"

    @property
    def _session(self) -> Any:
        return next(t for t in self.bound.sources.values() if kind_of(t) == "spark").sparkSession

    def table(self, text: str) -> Any:
        def work() -> Any:
            glimpse(result, result.count())
            return result

        result = self._frame(text, is_users=text == self.bound.text)
        return on_spark(self._session, work, self._context)

    def fetch(self, text: str) -> Any:
        return on_spark(self._session, self._frame(text).toArrow, self._context)

    def require_runnable(self, text: str) -> None:
        self._frame(text, is_users=True)

    def _scan(self, name: str, text: str, reads: bool) -> Any:
        if kind_of(table := self.bound.sources[name]) != "spark":
            return super()._scan(name, text, reads)
        return arrow_head(table, 0).rename_columns([c.name for c in self.bound.tables[name]])

    def _frame(self, text: str, is_users: bool = False) -> Any:
        # Only Spark has initcap, which has the types of lower.
        checked = text.replace("initcap(trim(", "lower(trim(")
        names = distinct_names([name for name, _ in self.columns(checked)])
        schema = {name: dict(self.columns(f"FROM {quoted(name)}")) for name in self.bound.tables}
        views = {name: f"nbagent_{uuid.uuid4().hex}" for name in self.bound.tables}
        query = translated(text, schema, views, self.bound.parameters, is_users)

        def work() -> Any:
            with self._views(views):
                return self._session.sql(query).toDF(*names)

        return on_spark(self._session, work, self._context)

    @contextmanager
    def _views(self, views: dict[str, str]) -> Iterator[None]:
        session = self._session
        with ExitStack() as undo:
            for key, value in _WHILE_PARSING.items():
                if (before := session.conf.get(key)) != value:
                    session.conf.set(key, value)
                    undo.callback(session.conf.set, key, before)
            for name, view in views.items():
                names = [column.name.lower() for column in self.bound.tables[name]]
                self._as_spark(name).toDF(*names).createOrReplaceTempView(view)
                # Dropping it through the catalog would also drop the user's cache of the frame.
                undo.callback(self._forget, view)
            yield

    def _forget(self, view: str) -> None:
        if hasattr(self._session, "_jsparkSession"):
            self._session._jsparkSession.sessionState().catalog().dropTempView(view)

    def _as_spark(self, name: str) -> Any:
        table = self.bound.sources[name]
        if kind_of(table) == "spark":
            return table
        if is_lazy(table):
            raise ToolError(f"{name} is a lazy table on this machine. Read its files with Spark.")
        local = (
            pa.Table.from_pandas(assemble(self.bound.tables[name]), preserve_index=False)
            if is_pandas(table)
            else streams.in_memory(table)
        )
        from pyspark.sql.pandas.types import from_arrow_schema

        plain = pa.table([_plain(column) for column in local.columns], local.column_names)
        return self._session.createDataFrame(plain, from_arrow_schema(plain.schema, True))


def _plain(column: Any) -> Any:
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
