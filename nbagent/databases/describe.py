"""A database's tables, as the model is shown them: names, types and categories."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, one_line, shorten, stems
from nbagent.databases import connecting
from nbagent.tables.describe import CHARACTER_BUDGET
from nbagent.tables.names import identifier, literal, quoted

_MOST_COLUMNS = 40
_MOST_SCHEMAS = 20
_MOST_TABLES_SAMPLED, _ROWS_SAMPLED, _MOST_CATEGORIES, _LEAST_SHARING = 4, 500, 8, 5


class Columns(dict[str, str]):
    """A table's columns, with their types."""

    # Even a view's first rows may take minutes.
    is_view = False


Schema = dict[str, Columns]


def _spelled(name: str) -> str:
    """PostgreSQL lowers a name that is not in quotes."""
    return identifier(name) if name == name.lower() else quoted(name)


def schema_of(database: Any) -> Schema:
    tables: Schema = {}
    if connecting.dialect_of(database) == "duckdb":
        query = (
            "SELECT schema_name, table_name, column_name, data_type, table_oid IN "
            "(SELECT view_oid FROM duckdb_views()) FROM "
            "duckdb_columns() WHERE NOT internal"
        )
        with connecting.duckdb_file(database, read_only=True) as connection:
            for schema, table, column, kind, is_view in connection.execute(query).fetchall():
                name = f"{identifier(schema)}." * (schema != "main") + identifier(table)
                tables.setdefault(name, Columns())[identifier(column)] = kind
                tables[name].is_view = is_view
        return tables
    inspector = sqlalchemy.inspect(connecting.engine_of(database, read_only=True))
    default = inspector.default_schema_name
    others = sorted(set(inspector.get_schema_names()) - {default, "information_schema"})
    for schema in [None, *others[:_MOST_SCHEMAS]]:
        views = set(inspector.get_view_names(schema))
        found = inspector.get_multi_columns(schema, kind=sqlalchemy.engine.ObjectKind.ANY)
        for (_, table), columns in sorted(found.items(), key=lambda pair: pair[0][1]):
            name = ".".join(map(_spelled, filter(None, [schema, table])))
            tables[name] = Columns({_spelled(c["name"]): str(c["type"]) for c in columns})
            tables[name].is_view = table in views
    return tables


def _first_rows(database: Any, query: str) -> list[Any]:
    if connecting.dialect_of(database) == "duckdb":
        with connecting.duckdb_file(database, read_only=True) as connection:
            return list(connection.execute(query).fetchall())
    with connecting.engine_of(database, read_only=True).connect() as connection:
        return list(connection.execute(sqlalchemy.text(query.replace(":", r"\:"))))


def _categories(database: Any, table: str, columns: list[str]) -> dict[str, str]:
    """Only values that many rows share, which a filter has to spell, and which name nobody."""
    query = f"SELECT {', '.join(columns)} FROM {table} LIMIT {_ROWS_SAMPLED}"
    notes = {}
    with suppress(*connecting.FAILURES):
        for column, cells in zip(
            columns, zip(*_first_rows(database, query), strict=True), strict=False
        ):
            counts = Counter(str(cell) for cell in cells if cell is not None)
            common = sorted(value for value, n in counts.items() if n >= _LEAST_SHARING)
            if common and len(counts) <= _MOST_CATEGORIES:
                notes[column] = (
                    f" -- like {', '.join(literal(shorten(one_line(v), 40)) for v in common)}"
                )
    return notes


def describe_database(name: str, database: Any, prompts: Sequence[str]) -> str:
    try:
        tables, dialect = schema_of(database), connecting.dialect_of(database)
    except (ToolError, *connecting.FAILURES):
        return f"-- The database {name} cannot be reached."
    words = stems(" ".join(prompts))

    def relevance(table: str) -> int:
        return 3 * len(words & stems(table)) + len(words & stems(" ".join(tables[table])))

    statements, room = dict[str, str](), CHARACTER_BUDGET
    for table in sorted(tables, key=relevance, reverse=True):
        own = tables[table]
        shown = set(sorted(own, key=lambda column: not words & stems(column))[:_MOST_COLUMNS])
        is_wanted = len(statements) < _MOST_TABLES_SAMPLED and (
            relevance(table) or len(tables) == 1
        )
        texts = [c for c in own if c in shown and re.match("TEXT|VARCHAR|ENUM", own[c])]
        notes = (
            _categories(database, table, texts) if is_wanted and texts and not own.is_view else {}
        )
        lines = [f"  {c} {kind},{notes.get(c, '')}" for c, kind in own.items() if c in shown]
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
