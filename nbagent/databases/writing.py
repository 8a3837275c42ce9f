"""Writing a table in one transaction."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.glimpse import glimpse
from nbagent.core.replacing import planned_verb
from nbagent.core.wording import plural, suggestion
from nbagent.databases import connecting
from nbagent.databases.column_types import column_type, require_unchanged
from nbagent.tables.names import quoted
from nbagent.tables.writing.parts import Parts

_ROWS_AN_INSERT = 10_000
_LONGEST_NAME_BYTES = 63


def planned_write(frame: Any, database: Any, table: str, mode: str) -> str:
    connecting.dialect_of(database)
    if isinstance(database, Path):
        planned_verb(database)
    parts = table.split(".")
    if len(parts) > 2 or not all(part.strip() for part in parts) or "\0" in table:
        raise ToolError("Name the table as name, or as schema.name.")
    place, size = f"the table {table} of {connecting.title_of(database)}", glimpse(frame).size
    return {
        "create": f"create {place}, {size}",
        "append": f"add {size} to {place}",
        "replace": f"replace every row of {place} with {size}",
    }[mode]


def write(frame: Any, database: Any, table: str, mode: str, context: ToolContext) -> str:
    parts, title = Parts(frame, context), connecting.title_of(database)
    is_new_file = isinstance(database, Path) and not database.exists()
    if is_new_file:
        database.parent.mkdir(parents=True, exist_ok=True)
    try:
        into = _into_duckdb if connecting.dialect_of(database) == "duckdb" else _into_engine
        into(parts, database, table, mode)
    except BaseException as error:
        if is_new_file:
            database.unlink(missing_ok=True)
        if isinstance(error, (*connecting.FAILURES, OverflowError)):
            raise ToolError(
                f"Nothing was written: {connecting.cause_of(error, database)}"
            ) from None
        raise
    return f"Wrote {plural(parts.rows, 'row')} to the table {table} of {title}."


def _target_columns(parts: Parts, table: str, mode: str, existing: list[str]) -> list[str]:
    """The table's own spelling of each of the frame's columns."""
    if existing and mode == "create":
        raise ToolError(f"The table {table} exists. Give mode append or replace, or another name.")
    names, known = [column.name for column in parts.columns], {n.lower(): n for n in existing}
    for name in names if existing else ():
        if name.lower() not in known:
            raise ToolError(f"The table {table} has no column {name}. {suggestion(name, existing)}")
    return [name if name in existing else known.get(name.lower(), name) for name in names]


def _into_duckdb(parts: Parts, path: Path, table: str, mode: str) -> None:
    *schema, name = table.split(".")
    target = ".".join(map(quoted, [*schema, name]))
    with connecting.duckdb_file(path, read_only=False) as connection:
        connection.begin()
        query = (
            "SELECT column_name, data_type FROM duckdb_columns()"
            " WHERE lower(schema_name) = lower($1) AND lower(table_name) = lower($2)"
        )
        types = dict(connection.execute(query, [next(iter(schema), "main"), name]).fetchall())
        names = _target_columns(parts, table, mode, list(types))
        if types and mode == "replace":
            connection.execute(f"DELETE FROM {target}")
        for batch in parts.batches():
            require_unchanged(batch, [types.get(n, "") for n in names], "duckdb")
            connection.register("nbagent_batch", pa.table(batch.columns, names))
            connection.execute(f"CREATE TABLE IF NOT EXISTS {target} AS FROM nbagent_batch LIMIT 0")
            connection.execute(f"INSERT INTO {target} BY NAME FROM nbagent_batch")
        parts.context._commit()
        connection.commit()


def _into_engine(parts: Parts, database: Any, table: str, mode: str) -> None:
    schema, _, name = table.rpartition(".")
    with connecting.transaction(database, False, parts.context) as connection:
        inspector = sqlalchemy.inspect(connection)
        exists = inspector.has_table(name, schema or None)
        types = (
            {c["name"]: str(c["type"]) for c in inspector.get_columns(name, schema or None)}
            if exists
            else {}
        )
        names, target = _target_columns(parts, table, mode, list(types)), None
        dialect = connection.dialect.name
        if dialect == "postgresql" and (
            long := [n for n in (name, *names) if len(n.encode()) > _LONGEST_NAME_BYTES]
        ):
            raise ToolError(f"{long[0]} is longer than a name in PostgreSQL may be.")
        for batch in parts.batches():
            if target is None:
                columns = map(
                    sqlalchemy.Column, names, (column_type(t, dialect) for t in batch.schema.types)
                )
                target = sqlalchemy.Table(
                    name, sqlalchemy.MetaData(), *columns, schema=schema or None
                )
                if not exists:
                    target.create(connection)
                elif mode == "replace":
                    connection.execute(target.delete())
            require_unchanged(batch, [types.get(n, "") for n in names], dialect)
            for start in range(0, len(batch), _ROWS_AN_INSERT):
                parts.context.check()
                rows = batch.slice(start, _ROWS_AN_INSERT).rename_columns(names).to_pylist()
                connection.execute(target.insert(), rows)
        parts.context._commit()
        connection.commit()
