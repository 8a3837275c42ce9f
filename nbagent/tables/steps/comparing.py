"""Reconciling two versions of a table: one row for each difference."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural
from nbagent.tables.columns import distinct_names
from nbagent.tables.names import literal
from nbagent.tables.steps.fields import PLACE, Field, Source, aliased, listed
from nbagent.tables.steps.keys import keys_of
from nbagent.tables.steps.step import Step

# 100.01 - 100.00 is a little over 0.01 in floats.
_FLOAT_NOISE = "1e-15"


def _differs(own: Field, other: Field, tolerance: float) -> str:
    one, two = f"l.{own.sql}", f"r.{other.sql}"
    if own.family != other.family or own.family == "text":
        return f"{_text(own, 'l')} IS DISTINCT FROM {_text(other, 'r')}"
    distinct = f"{one} IS DISTINCT FROM {two}"
    if own.family != "number" or not (tolerance or own.is_float or other.is_float):
        return distinct
    if not (own.is_float or other.is_float):
        within = f"greatest({one}, {two}) - least({one}, {two}) <= {Decimal(str(tolerance)):f}"
        return f"({distinct} AND NOT ({one} IS NOT NULL AND {two} IS NOT NULL AND {within}))"
    a, b = f"CAST({one} AS DOUBLE)", f"CAST({two} AS DOUBLE)"
    margin = f"CAST('{tolerance}' AS DOUBLE) + {_FLOAT_NOISE} * least(abs({a}), abs({b}), 1e300)"
    return f"({distinct} AND NOT coalesce(abs({a} - {b}) <= {margin}, FALSE))"


def _text(field: Field, table: str) -> str:
    return field.text.replace(field.sql, f"{table}.{field.sql}")


def _require_unique(step: Step, source: Source, keys: list[Field]) -> None:
    twice = f"(SELECT 1 AS one FROM {source.sql} GROUP BY {listed(keys)} HAVING count(*) > 1) AS t"
    if count := step.engine.counts(twice, "TRUE")[0]:
        raise ToolError(
            f"{source.name} repeats {plural(count, 'value')} of {listing(f.name for f in keys)}, "
            "so rows cannot be paired. Add a column to `on`, or use dedupe."
        )


def compare_tables(
    frames: tuple[Any, Any], on: Sequence[str] | None, tolerance: float, context: ToolContext
) -> Any:
    step = Step(context, *frames)
    left, right = step.sources
    keys = keys_of(step, on, None)
    _require_unique(step, left, keys.left)
    _require_unique(step, right, keys.right)
    for source, other in (left, right), (right, left):
        if extra := [field.name for field in source.fields if not other.find(field.name)]:
            context.warn(f"{plural(len(extra), 'column')} only in {source.name}: {listing(extra)}.")
    others = [field for field in left.fields if all(field is not key for key in keys.left)]
    pairs = [(own, twin) for own in others if (twin := right.find(own.name))]

    match = " AND ".join(f"l.{a.sql} IS NOT DISTINCT FROM r.{b.sql}" for a, b in keys.pairs)
    joined = f"{left.placed} AS l FULL JOIN {right.placed} AS r ON {match}"
    paired = f"l.{PLACE} IS NOT NULL AND r.{PLACE} IS NOT NULL"
    tests = [f"r.{PLACE} IS NULL", f"l.{PLACE} IS NULL"]
    tests += [f"{paired} AND {_differs(own, twin, tolerance)}" for own, twin in pairs]
    counts = step.engine.counts(joined, *tests)
    for source, count in zip(step.sources, counts, strict=False):
        if count:
            context.warn(f"{plural(count, 'row')} only in {source.name}.")
    for (own, _), count in zip(pairs, counts[2:], strict=True):
        if count:
            context.warn(f"{own.name} differs in {plural(count, 'row')}.")

    absent = "CAST(NULL AS VARCHAR)"
    reports = [[literal(f"only in {side}"), absent, absent, absent] for side in ("left", "right")]
    reports += [["'changed'", literal(a.name), _text(a, "l"), _text(b, "r")] for a, b in pairs]
    found = [n for n, count in enumerate(counts) if count] or [0]

    def by_test(values: Sequence[str]) -> str:
        return f"CASE k.n {' '.join(f'WHEN {n} THEN {values[n]}' for n in found)} END"

    names = distinct_names([*(f.name for f in keys.left), "difference", "column", "left", "right"])
    values = [f"coalesce(l.{a.sql}, r.{b.sql})" for a, b in keys.pairs]
    values += map(by_test, zip(*reports, strict=True))
    return step.finish(
        step.engine.table(
            f"SELECT {aliased(values, names)} FROM {joined}"
            f" CROSS JOIN (VALUES {', '.join(f'({n})' for n in found)}) AS k(n)"
            f" WHERE {by_test(tests)} ORDER BY l.{PLACE} NULLS LAST, r.{PLACE}, k.n"
        )
    )
