"""A database's tables, as the model is shown them: names and types, and no row or address."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, stems
from nbagent.databases import connecting
from nbagent.tables.describe import CHARACTER_BUDGET
from nbagent.tables.names import identifier, quoted

_MOST_COLUMNS = 40
_MOST_SCHEMAS = 20

# Each table's columns, with their types.
Schema = dict[str, dict[str, str]]


def _spelled(name: str) -> str:
    """PostgreSQL lowers a name that is not in quotes."""
    return identifier(name) if name == name.lower() else quoted(name)


def schema_of(database: Any) -> Schema:
    tables: Schema = {}
    if connecting.dialect_of(database) == "duckdb":
        query = (
            "SELECT schema_name, table_name, column_name, data_type FROM "
            "duckdb_columns() WHERE NOT internal"
        )
        with connecting.duckdb_file(database, read_only=True) as connection:
            for schema, table, column, kind in connection.execute(query).fetchall():
                name = f"{identifier(schema)}." * (schema != "main") + identifier(table)
                tables.setdefault(name, {})[identifier(column)] = kind
        return tables
    inspector = sqlalchemy.inspect(connecting.engine_of(database, read_only=True))
    default = inspector.default_schema_name
    others = sorted(set(inspector.get_schema_names()) - {default, "information_schema"})
    for schema in [None, *others[:_MOST_SCHEMAS]]:
        found = inspector.get_multi_columns(schema, kind=sqlalchemy.engine.ObjectKind.ANY)
        for (_, table), columns in sorted(found.items(), key=lambda pair: pair[0][1]):
            name = ".".join(map(_spelled, filter(None, [schema, table])))
            tables[name] = {_spelled(column["name"]): str(column["type"]) for column in columns}
    return tables


def describe_database(name: str, database: Any, prompts: Sequence[str]) -> str:
    try:
        tables, dialect = schema_of(database), connecting.dialect_of(database)
    except (ToolError, *connecting.FAILURES):
        return f"-- The database {name} cannot be reached."
    words = stems(" ".join(prompts))

    def relevance(table: str) -> int:
        return 3 * len(words & stems(table)) + len(words & stems(" ".join(tables[table])))

    statements, room = {}, CHARACTER_BUDGET
    for table in sorted(tables, key=relevance, reverse=True):
        own = tables[table]
        shown = set(sorted(own, key=lambda column: not words & stems(column))[:_MOST_COLUMNS])
        lines = [f"  {column} {kind}," for column, kind in own.items() if column in shown]
        statement = "\n".join([f"CREATE TABLE {table} (", *lines, ");"])
        if (room := room - len(statement)) > 0:
            statements[table] = statement
    parts = [
        f"-- In the {dialect} database {name}:",
        *(statements[t] for t in tables if t in statements),
    ]
    if others := [table for table in tables if table not in statements]:
        parts.append(f"-- Its other tables: {listing(others, 30)}")
    return "\n".join(parts)
