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
    return tree.sql(connecting.DIALECTS[connecting.dialect_of(database)])
