"""Tying a query to the frames, columns and parameters that it names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
from sqlglot import exp

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.glimpse import glimpse
from nbagent.core.wording import listing
from nbagent.core.workspace import Workspace
from nbagent.tables import query
from nbagent.tables.columns import Column, columns_of, distinct_names, scannable
from nbagent.tables.names import literal, quoted

_SELECT = re.compile(r"\s*SELECT\b", re.IGNORECASE)
_LISTS = (list, tuple, set, np.ndarray)


@dataclass(frozen=True)
class BoundQuery:
    text: str
    tree: exp.Expr
    # Every column of each frame that the query names, by the name that it is registered under.
    tables: dict[str, list[Column]]
    # The frame's own name, for each of those.
    origins: dict[str, str]
    # The parameters as the user has them.
    given: dict[str, Any]
    # The tables themselves. Of any but a pandas frame, the columns hold only the first rows.
    sources: dict[str, Any]

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: plain_parameter(value) for name, value in self.given.items()}

    def named(self, columns: Iterable[Column]) -> list[Column]:
        written = {name.name.lower() for name in self.tree.find_all(exp.Identifier)}
        return [c for c in columns if {c.name.lower(), c.label.lower()} & written]

    @property
    def columns(self) -> list[Column]:
        return [column for columns in self.tables.values() for column in columns]


def plain_parameter(value: Any) -> Any:
    if isinstance(value, _LISTS):
        return [plain_parameter(item) for item in value]
    if isinstance(value, PurePath):
        return str(value)
    return value.item() if isinstance(value, np.number | np.bool_) else value


def bind(text: str, context: ToolContext, workspace: Workspace | None = None) -> BoundQuery:
    workspace = workspace or context._workspace
    frames = workspace.frames
    text, tree = query.read_query(text, query.names_in(frames))
    given = {mark.name: workspace.referenced(mark.name) for mark in tree.find_all(exp.Placeholder)}
    matched = query.with_lists_matched(text, lambda name: isinstance(given.get(name), _LISTS))
    if matched != text:
        text, tree = query.read_query(matched, ())

    own_tables = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    sql_names = dict(zip(frames, distinct_names(list(frames)), strict=True))
    tables, sources, edits = {}, {}, []
    for written in query.table_names(tree):
        # A CTE may hide a frame of its own name, and read from it too.
        if written.name.lower() in own_tables - {name.lower() for name in frames}:
            continue
        frame = workspace.frame(written.name)
        name = written.name if written.name in frames else _the_one_like(written.name, frames)
        head = glimpse(frame).head
        if not len(head.columns) and not any(head.index.names):
            raise ToolError(f"{name} has no columns.")
        tables[sql_names[name]], sources[sql_names[name]] = columns_of(head), frame
        if sql_names[name] != name and written.name.lower() not in own_tables:
            alias = "" if written.parent and written.parent.alias else f" AS {quoted(name)}"
            edit = query.rename(written, sql_names[name])
            edits.append(query.Edit(edit.start, edit.end, edit.text + alias))

    columns = {column.name: column.label for table in tables.values() for column in table}
    renames = query.column_renames(tree, columns, tables)
    for written, name in renames:
        edits.append(query.rename(written, name))
        note = f"Read {written.name} as {quoted(name)}."
        if columns[name] != written.name and note not in context._notes:
            context._notes.append(note)

    if (keys := query.unshown_group_keys(tree)) and (select := _SELECT.match(text)):
        mended = {written.name: name for written, name in renames}
        shown = (exp.column(mended.get(k.name, k.name), k.table or None, quoted=True) for k in keys)
        listed = ", ".join(column.sql("duckdb") for column in shown)
        edits.append(query.Edit(0, select.end() - 1, f"SELECT {listed},"))
        context._notes.append(f"Added {listing(key.name for key in keys)}, which names the groups.")
    if restated := query.restated_columns(tree):
        edits.append(restated[0])
        context._notes.append(f"The new {listing(restated[1])} replaces the old.")
    edits += _in_category_order(tree, [column for table in tables.values() for column in table])

    text = query.edited(text, edits) + "\nORDER BY ALL" * query.needs_an_order(tree)
    return BoundQuery(
        text,
        tree,
        tables,
        {sql_name: name for name, sql_name in sql_names.items() if sql_name in tables},
        given,
        sources,
    )


def _in_category_order(tree: exp.Expr, columns: list[Column]) -> Iterator[query.Edit]:
    """DuckDB compares an ordered category with a text alphabetically, unless the text is cast."""
    by_name = {column.name.lower(): column for column in columns}
    for comparison in tree.find_all(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between):
        sides = list(comparison.iter_expressions())
        for side in sides:
            column = by_name.get(side.name.lower()) if isinstance(side, exp.Column) else None
            if column and getattr(column.values.dtype, "ordered", False):
                labels = list(getattr(scannable(column.values).dtype, "categories", ()))
                for text in (other for other in sides if other.is_string and other.name in labels):
                    cast = f"{literal(text.name)}::ENUM({', '.join(map(literal, labels))})"
                    yield query.Edit(text.meta["start"], text.meta["end"], cast)


def _the_one_like(name: str, names: Iterable[str]) -> str:
    return next(known for known in names if known.lower() == name.lower())
