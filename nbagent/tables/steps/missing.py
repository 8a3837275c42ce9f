"""Filling and dropping missing values. A text of nothing but spaces is missing too."""

from collections.abc import Sequence
from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural
from nbagent.tables.steps.fields import PLACE, Field, listed
from nbagent.tables.steps.literals import literal_for
from nbagent.tables.steps.step import Step, rows_of


def _filled(field: Field, value: Any, method: str | None, by: list[Field]) -> str:
    own = field.value
    present = f"CASE WHEN NOT {field.is_missing} THEN {own} END"
    groups = f"PARTITION BY {listed(by)}" if by else ""
    if method is None:
        filler = literal_for(field, value)
        if field.is_float or (field.is_whole and "." in filler):
            filler = f"CAST({filler} AS DOUBLE)"
    elif method == "previous":
        window = f"{groups} ORDER BY {PLACE} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
        filler = f"last_value({present} IGNORE NULLS) OVER ({window})"
    else:
        field.require("number")
        filler = (
            f"{'avg' if method == 'mean' else method}(CAST({present} AS DOUBLE)) OVER ({groups})"
        )
    return f"coalesce({present}, {filler})"


def fill_missing(
    frame: Any,
    columns: Sequence[str],
    value: Any,
    method: str | None,
    by: Sequence[str],
    context: ToolContext,
) -> Any:
    if (value is None) == (method is None) or not columns:
        raise ToolError("Give the columns, and either a value or a method.")
    step = Step(context, frame)
    fields, groups = step.source.chosen(columns), step.source.chosen(by)
    changes = {field.name: _filled(field, value, method, groups) for field in fields}
    counts = step.counts(
        *(f.is_missing for f in fields), *(f"{c} IS NULL" for c in changes.values())
    )
    gaps = dict(zip(changes, counts, strict=False))
    left = dict(zip(changes, counts[len(fields) :], strict=True))
    step.note(f"Filled: {listing(f'{gaps[name] - left[name]:,} in {name}' for name in changes)}.")
    for name in filter(left.get, left):
        context.warn(f"{name} still lacks {plural(left[name], 'value')}, with none to fill from.")
    return step.finish(step.result({name: changes[name] for name in changes if gaps[name]}))


def drop_missing(frame: Any, columns: Sequence[str] | None, context: ToolContext) -> Any:
    step = Step(context, frame)
    fields = step.source.chosen(columns) if columns else step.source.fields
    lacking = f"({' OR '.join(field.is_missing for field in fields)})"
    kept, dropped = step.result(where=f"NOT {lacking}"), step.result(where=lacking)
    if rows_of(dropped) and not rows_of(kept):
        context.warn(f"All {plural(rows_of(dropped), 'row')} lacked a value, so none is left.")
    return step.finish(kept, dropped=dropped)
