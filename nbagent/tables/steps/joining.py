"""Joining two tables, with the rows that found no match."""

from collections.abc import Sequence
from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.wording import plural
from nbagent.tables.columns import distinct_names
from nbagent.tables.steps.fields import PLACE, Field, Source, aliased, listed
from nbagent.tables.steps.keys import Keys, keys_of
from nbagent.tables.steps.step import Step, rows_of


def _matching(keys: Keys, form: str = "{}") -> str:
    def key(table: str, field: Field) -> str:
        plain = f"{table}.{field.sql}"
        text = f"CAST({plain} AS VARCHAR)"
        present = f"CASE WHEN trim({text}) <> '' THEN {form.format(text)} END"
        return present if field.family == "text" else plain

    return " AND ".join(f"{key('l', own)} = {key('r', other)}" for own, other in keys.pairs)


def _columns(left: Source, right: Source, keys: Keys, how: str) -> str:
    partners = {own.name: other for own, other in keys.pairs if how in ("right", "full")}
    selected = [
        f"coalesce(l.{f.sql}, r.{partners[f.name].sql})" if f.name in partners else f"l.{f.sql}"
        for f in left.fields
    ]
    others = [f for f in right.fields if all(f is not key for key in keys.right)]
    names = [field.name for field in left.fields]
    taken = {name.lower() for name in names}
    names += [f"{f.name}_right" if f.name.lower() in taken else f.name for f in others]
    return aliased([*selected, *(f"r.{f.sql}" for f in others)], distinct_names(names))


def join_tables(
    frames: tuple[Any, Any],
    on: Sequence[str] | None,
    right_on: Sequence[str] | None,
    how: str,
    context: ToolContext,
) -> Any:
    step = Step(context, *frames)
    (left, right), engine = step.sources, step.engine
    keys = keys_of(step, on, right_on)
    match, left_rows, right_rows = _matching(keys), f"{left.placed} AS l", f"{right.placed} AS r"
    joined = engine.table(
        f"SELECT {_columns(left, right, keys, how)} FROM {left_rows} {how} JOIN {right_rows}"
        f" ON {match} ORDER BY l.{PLACE} NULLS LAST, r.{PLACE}"
    )
    alone = f"{left_rows} ANTI JOIN {right.sql} AS r ON {match}"
    unmatched = engine.table(f"SELECT {listed(left.fields, 'l')} FROM {alone} ORDER BY l.{PLACE}")
    unused = engine.table(
        f"SELECT {listed(right.fields, 'r')} FROM {right_rows} ANTI JOIN {left.sql} AS l"
        f" ON {match} ORDER BY r.{PLACE}"
    )
    if count := rows_of(unmatched):
        fate = "were kept, with nothing added" if how in ("left", "full") else "were dropped"
        context.warn(
            f"{plural(count, 'row')} of {left.name} had no {keys.names} in {right.name}, and "
            f"{fate}.{_near_misses(step, keys, alone)}"
        )
    twice = (
        f"SELECT {listed(keys.right)} FROM {right.sql} GROUP BY "
        f"{listed(keys.right)} HAVING count(*) > 1"
    )
    if count := engine.counts(f"{left.sql} AS l SEMI JOIN ({twice}) AS r ON {match}", "TRUE")[0]:
        context.warn(
            f"The join repeats {plural(count, 'row')} of {left.name}, since {right.name} has the "
            f"same {keys.names} more than once."
        )
    return step.finish(joined, unmatched=unmatched, unused=unused)


def _near_misses(step: Step, keys: Keys, unmatched: str) -> str:
    if all(field.family != "text" for field in keys.left):
        return ""
    rows = f"(SELECT {listed(keys.left, 'l')} FROM {unmatched}) AS l"
    loosely = f"{rows} SEMI JOIN {step.sources[1].sql} AS r ON {_matching(keys, 'lower(trim({}))')}"
    count = step.engine.counts(loosely, "TRUE")[0]
    return f" {count:,} would match but for spaces or letter case: use clean_text." * bool(count)
