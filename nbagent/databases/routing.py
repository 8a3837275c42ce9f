"""Sending a query to the database whose tables it names. A small model writes all SQL alike."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from nbagent.core.calls import ToolCall
from nbagent.core.errors import ToolError
from nbagent.core.workspace import Workspace
from nbagent.databases import connecting
from nbagent.databases.describe import schema_of

_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "dayofweek": "%w"}
_STARTS = {"year": "%Y-01-01", "month": "%Y-%m-01", "day": "%Y-%m-%d"}


def routed(databases: Mapping[str, Any], call: ToolCall, workspace: Workspace) -> ToolCall:
    if call.name != "sql" or not isinstance(call.args, dict):
        return call
    with suppress(SqlglotError, RecursionError, ToolError, *connecting.FAILURES):
        tree = sqlglot.parse_one(str(call.args.get("query")), dialect="duckdb")
        named = {table.name.lower() for table in tree.find_all(exp.Table)}
        named -= {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        if not named or named & {name.lower() for name in workspace.frames}:
            return call
        homes = [
            name for name, db in databases.items() if len(databases) == 1 or named <= _tables(db)
        ]
        if len(homes) == 1:
            query = _in_dialect(tree, databases[homes[0]])
            return ToolCall("database_query", {"database": homes[0], "query": query})
    return call


def _tables(database: Any) -> set[str]:
    return {name.rpartition(".")[2].strip('"').lower() for name in schema_of(database)}


def _in_dialect(tree: exp.Expr, database: Any) -> str:
    for mark in list(tree.find_all(exp.Placeholder)):
        mark.replace(exp.var(f"${mark.name}"))
    dialect = connecting.dialect_of(database)
    if dialect == "sqlite":
        for node in reversed(list(tree.find_all(exp.Func))):
            node.replace(_for_sqlite(node))
    return tree.sql(connecting.DIALECTS[dialect])


def _for_sqlite(node: exp.Expr) -> exp.Expr:
    """Its dates are text, and sqlglot has no spelling for their parts."""
    truncates = isinstance(node, exp.DateTrunc | exp.TimestampTrunc)
    pattern = _STARTS.get(node.text("unit").lower()) if truncates else _PARTS.get(node.key)
    if pattern is None:
        return node
    text = exp.Anonymous(this="strftime", expressions=[exp.Literal.string(pattern), node.this])
    return text if truncates else exp.cast(text, "INT")
