"""Running a query, read-only and with bound parameters."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing
from nbagent.databases import connecting
from nbagent.databases.describe import schema_of
from nbagent.databases.statement import prepared
from nbagent.tables.binding import plain_parameter
from nbagent.tables.columns import distinct_names, series_of
from nbagent.tables.engine import held, require_room, result_budget
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.stopping import stoppable

_ROWS_A_FETCH = 5000
_UNKNOWN_NAME = re.compile(
    r"no such (?:table|column)|does not exist|not found in FROM", re.IGNORECASE
)


def run_query(
    database: Any, text: str, given: Mapping[str, Any], context: ToolContext
) -> pd.DataFrame:
    if isinstance(database, Path) and not database.exists():
        raise ToolError(f"There is no file {display_path(database)}.")
    is_duckdb = connecting.dialect_of(database) == "duckdb"
    query, names = prepared(text, "$") if is_duckdb else prepared(text, ":", _escaped)
    lookup = context._workspace.referenced
    values = {n: plain_parameter(given[n] if n in given else lookup(n)) for n in names}
    if unused := given.keys() - values.keys():
        raise ToolError(f"The query has no ${min(unused)}. Write that where the value belongs.")
    try:
        return (_on_duckdb if is_duckdb else _on_engine)(database, query, values, context)
    except connecting.FAILURES as error:
        cause = connecting.cause_of(error, database)
        raise ToolError(
            cause + _tables(database) if _UNKNOWN_NAME.search(cause) else cause
        ) from None


def _escaped(piece: str) -> str:
    """SQLAlchemy would take the :30 of '10 :30' for a parameter."""
    return piece.replace(":", r"\:")


def _tables(database: Any) -> str:
    with suppress(*connecting.FAILURES):
        tables = (f"{name}({listing(columns)})" for name, columns in schema_of(database).items())
        return f". Its tables: {listing(tables, 8)}."
    return ""


def _on_duckdb(
    path: Path, query: str, values: dict[str, Any], context: ToolContext
) -> pd.DataFrame:
    with connecting.duckdb_file(path, read_only=True) as connection:
        table = stoppable(
            lambda: held(connection.sql(query, params=values or None), result_budget()),
            connection.interrupt,
            context,
        )
    return to_frame(table, [], None, exact=True)


def _on_engine(
    database: Any, query: str, values: dict[str, Any], context: ToolContext
) -> pd.DataFrame:
    lists: list[Any] = [
        sqlalchemy.bindparam(n, expanding=True) for n, v in values.items() if isinstance(v, list)
    ]
    for parameter in lists:
        query = re.sub(rf"(?i)\bIN\s*\(\s*(:{parameter.key})\s*\)", r"IN \1", query)
    values = {n: v.to_pydatetime() if isinstance(v, pd.Timestamp) else v for n, v in values.items()}
    rows, size, budget = list[Any](), 0, result_budget()
    with connecting.transaction(database, True, context) as connection:
        statement = sqlalchemy.text(query).bindparams(*lists)
        with connection.execute(
            statement, values, execution_options={"stream_results": True}
        ) as result:
            names = distinct_names(list(result.keys()))
            for part in result.partitions(_ROWS_A_FETCH):
                context.check()
                sample = part[:: _ROWS_A_FETCH // 50]
                size += (
                    sum(sys.getsizeof(cell) for row in sample for cell in row)
                    * len(part)
                    // len(sample)
                )
                require_room(size, budget)
                rows += part
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pd.DataFrame(
        {n: series_of(list(cells)) for n, cells in zip(names, columns, strict=True)}
    )
