"""A DuckDB query as Spark SQL."""

import datetime
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope

from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, shorten
from nbagent.tables.spark.functions import in_spark, refusal

_NOT_TRANSLATED = (
    exp.Pivot,
    exp.Columns,
    exp.Bracket,
    exp.TableSample,
    exp.Lateral,
    exp.Unnest,
    exp.SimilarTo,
    exp.Glob,
    exp.Collate,
)


def translated(
    text: str,
    schema: Mapping[str, Any],
    views: Mapping[str, str],
    parameters: Mapping[str, Any],
    is_users: bool,
) -> str:
    """`schema` has DuckDB's types, and `views` Spark's name for each table."""
    try:
        tree = _with_values(sqlglot.parse_one(text, dialect="duckdb"), parameters)
        _refuse_untranslated(tree)
        types = {name: {c: _plain_type(t) for c, t in own.items()} for name, own in schema.items()}
        tree = qualify(tree, dialect="duckdb", schema=types)  # type: ignore[arg-type]
        tree = annotate_types(tree, schema=types, dialect="duckdb")  # type: ignore[arg-type]
        _rename_tables(tree, {name.lower(): view for name, view in views.items()})
        for select in reversed(list(tree.find_all(exp.Select, bfs=False))):
            if (layered := _in_layers(select)) is not select:
                tree = layered if select is tree else tree
                select.replace(layered)
        # Children first, so that each function is spelled with arguments that are Spark's already.
        for node in reversed(list(tree.dfs())):
            if (spelled := in_spark(node, is_users)) is not None:
                node.replace(piece := exp.var(spelled))
                piece.type = node.type
        return tree.sql("spark", unsupported_level=ErrorLevel.RAISE, comments=False)
    except SqlglotError as error:
        raise ToolError(f"Spark cannot run this query: {shorten(one_line(error), 200)}") from error


def _plain_type(kind: str) -> str:
    return "VARCHAR" if kind.startswith("ENUM") or "NULL" in kind else kind


def _refuse_untranslated(tree: exp.Expr) -> None:
    if found := tree.find(*_NOT_TRANSLATED):
        if isinstance(found, exp.Pivot):
            raise ToolError("On Spark, use the tools pivot and unpivot.")
        raise refusal(found)
    for join in tree.find_all(exp.Join):
        if join.method in ("ASOF", "POSITIONAL"):
            raise refusal(join)


def _value(value: Any) -> exp.Expr:
    if isinstance(value, datetime.date):
        timed = isinstance(value, datetime.datetime)
        kind = ("TIMESTAMPTZ" if value.tzinfo else "TIMESTAMP") if timed else "DATE"  # type: ignore[attr-defined]
        return exp.cast(exp.Literal.string(str(value)), kind, dialect="duckdb")
    if isinstance(value, float):
        return exp.cast(exp.Literal.string(repr(value)), "DOUBLE")
    if isinstance(value, list):
        raise ToolError("On Spark, a list can only follow IN.")
    return exp.Literal.number(value) if isinstance(value, Decimal) else exp.convert(value)


def _with_values(tree: exp.Expr, parameters: Mapping[str, Any]) -> exp.Expr:
    for mark in list(tree.find_all(exp.Placeholder)):
        value, around = parameters[mark.name], mark.parent
        if isinstance(value, list) and isinstance(around, exp.In):
            items = [*map(_value, value)]
            around.replace(exp.In(this=around.this, expressions=items) if items else exp.false())
        else:
            mark.replace(_value(value))
    return tree


def _rename_tables(tree: exp.Expr, views: Mapping[str, str]) -> None:
    for scope in traverse_scope(tree):
        for source in scope.sources.values():
            if isinstance(source, exp.Table) and source.name in views:
                source.set("this", exp.to_identifier(views[source.name]))


def _in_layers(select: exp.Select) -> exp.Select:
    """QUALIFY and DISTINCT ON, as filters over subqueries, with the order kept outside them."""
    distinct, condition = select.args.get("distinct"), select.args.get("qualify")
    on = distinct.args.get("on") if distinct else None
    if not (on or condition):
        return select
    inner = select.copy()
    shown = [part.unalias() for part in inner.expressions]
    by_name = dict(zip(inner.named_selects, shown, strict=True))
    columns = list(shown)

    def carried(value: exp.Expr) -> exp.Column:
        columns.append(
            value.transform(
                lambda n: (
                    by_name.get(n.name, n).copy()
                    if isinstance(n, exp.Column) and not n.table
                    else n
                )
            )
        )
        return exp.column(f"_{len(columns) - 1}")

    order = inner.args.get("order")
    ordering = [*order.expressions] if order else []
    for key in ordering:
        key.set("this", carried(key.this))
    keys = [carried(key) for key in on.expressions] if on else []
    kept = carried(condition.this) if condition else exp.true()
    outside = {clause: inner.args.get(clause) for clause in ("with_", "limit", "offset")}
    for clause in (*outside, "distinct", "qualify", "order"):
        inner.set(clause, None)
    inner.set("expressions", [exp.alias_(value, f"_{n}") for n, value in enumerate(columns)])
    source = exp.select("*").from_(inner.subquery("_rows")).where(kept)
    if on:
        first = exp.Order(expressions=[key.copy() for key in ordering or keys])
        rank = exp.Window(this=exp.RowNumber(), partition_by=keys, order=first)
        ranked = source.select(exp.alias_(rank, "_rank")).subquery("_ranked")
        source = exp.select("*").from_(ranked).where("_rank = 1")
    names = (
        exp.alias_(exp.column(f"_{n}"), name, quoted=True)
        for n, name in enumerate(select.named_selects)
    )
    outer = exp.select(*names).from_(source.subquery("_kept"))
    outer.set("order", exp.Order(expressions=ordering) if ordering else None)
    outer.set("distinct", distinct.copy() if distinct and not on else None)
    for clause, value in outside.items():
        outer.set(clause, value)
    return outer
