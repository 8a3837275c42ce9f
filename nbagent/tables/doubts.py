"""Queries that run without an error, and mistreat numbers stored as text."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import plural, shorten
from nbagent.tables import text_numbers
from nbagent.tables.columns import Column
from nbagent.tables.engine import Engine
from nbagent.tables.names import literal, quoted

_ORDERING = (exp.Min, exp.Max, exp.Ordered, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_CHECKED_TYPES = (*exp.DataType.NUMERIC_TYPES, *exp.DataType.TEMPORAL_TYPES)


def doubts(engine: Engine) -> list[str]:
    bound = engine.bound
    texts = {c.name.lower(): c for c in bound.named(bound.columns) if c.values.dtype.kind in "OU"}
    aliases = {alias.alias.lower() for alias in bound.tree.find_all(exp.Alias)}
    found = (
        doubt
        for use in bound.tree.find_all(exp.Column)
        if use.name.lower() in texts
        if not (isinstance(use.parent, exp.Ordered) and use.name.lower() in aliases)
        for doubt in _doubts_about(use, texts[use.name.lower()], engine)
    )
    return list(dict.fromkeys(found))


def _doubts_about(use: exp.Column, column: Column, engine: Engine) -> Iterator[str]:
    around, values = use.parent, column.values
    if isinstance(around, _ORDERING) and text_numbers.holds_plain_numbers(values):
        # Texts of one shape, such as years, sort as their numbers do.
        shapes = values.dropna().astype(str).str.replace(r"\d", "0", regex=True)
        if shapes.nunique() > 1:
            yield f"{column.label} holds numbers, and was compared as text: 9 comes after 10."
    elif isinstance(around, exp.TryCast) and around.to.is_type(*_CHECKED_TYPES):
        table = next(n for n, own in engine.bound.tables.items() if any(c is column for c in own))
        name = quoted(column.name)
        fails = f"{name} IS NOT NULL AND TRY_CAST({name} AS {around.to.sql('duckdb')}) IS NULL"
        if lost := engine.counts(quoted(table), fails)[0]:
            yield f"{plural(lost, 'value')} of {column.label} became missing in a TRY_CAST."
    elif _strips_symbols(use) and (example := text_numbers.misread_example(values)):
        yield (
            f"{column.label} has values such as {literal(shorten(example, 30))}, which stripping "
            "symbols may turn into another number."
        )


def _strips_symbols(use: exp.Column) -> bool:
    cast = use.find_ancestor(exp.Cast)
    return cast is not None and any(
        not call.text("replacement") and re.search(r"\[\^|,", call.text("expression"))
        for call in cast.find_all(exp.RegexpReplace, exp.Replace)
    )
