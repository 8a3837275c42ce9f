"""The tables, columns and other named values that a call refers to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from nbagent.core.calls import DoneCall
from nbagent.core.errors import ToolError
from nbagent.core.workspace import is_reference
from nbagent.tables import query
from nbagent.tables.columns import Column, columns_of


@dataclass
class References:
    # Each table, with the columns that are named.
    tables: dict[str, list[Column]] = field(default_factory=dict)
    # Parameters, and results that are not tables.
    values: set[str] = field(default_factory=set)


def parsed_query(call: DoneCall, frames: Mapping[str, Any]) -> tuple[str, exp.Expr] | None:
    """The text and tree of a call to `sql`."""
    if call.name == "sql" and isinstance(text := call.args.get("query"), str):
        with contextlib.suppress(ToolError):
            return query.read_query(text, query.names_in(frames))
    return None


def leaves(value: Any) -> Iterator[Any]:
    """The plain values and the references inside arguments."""
    if isinstance(value, dict | list) and not is_reference(value):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def _named(name: str, names: Mapping[str, Any]) -> str | None:
    return name if name in names else next((n for n in names if n.lower() == name.lower()), None)


def _defines_an_alias(name: exp.Identifier) -> bool:
    replaces = name.parent and isinstance(name.parent.parent, exp.Star)
    return isinstance(name.parent, exp.Table | exp.TableAlias | exp.Alias) and not replaces


def references(call: DoneCall, frames: Mapping[str, Any]) -> References:
    if parsed := parsed_query(call, frames):
        tree = parsed[1]
        tables = [name.name for name in query.table_names(tree)]
        words = [n.name for n in tree.find_all(exp.Identifier) if not _defines_an_alias(n)]
        values = {placeholder.name for placeholder in tree.find_all(exp.Placeholder)}
    else:
        given = list(leaves(call.args))
        values = {str(leaf["$ref"]) for leaf in given if is_reference(leaf)}
        words = [leaf for leaf in given if isinstance(leaf, str)]
        tables = [*words, *(values & frames.keys())]
        for table, _, column in [word.partition(".") for word in words]:
            if table in frames and column in map(str, frames[table].columns):
                tables.append(table)
                words.append(column)
    wanted = set(map(query.squashed, words))
    return References(
        {
            name: [c for c in columns_of(frames[name]) if query.squashed(c.name) in wanted]
            for name in filter(None, (_named(table, frames) for table in tables))
        },
        values - frames.keys(),
    )


def renamed(call: DoneCall, names: Mapping[str, str], frames: Mapping[str, Any]) -> dict[str, Any]:
    """The call's arguments, with other names for the results that it refers to."""
    if not (changes := {old: new for old, new in names.items() if old != new}):
        return call.args
    if call.name == "sql" and isinstance(text := call.args.get("query"), str):
        return {**call.args, "query": query.with_names_changed(text, changes)}

    def rename(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rename(item) for key, item in value.items()}
        if isinstance(value, list):
            return [rename(item) for item in value]
        table, dot, column = value.partition(".") if isinstance(value, str) else ("", "", "")
        new = changes.get(table.lower())
        # "result_1.net" is a column, and "result_1.csv" a file.
        if new and (not dot or (new in frames and column in map(str, frames[new].columns))):
            return new + dot + column
        return value

    return {name: rename(value) for name, value in call.args.items()}
