"""Keeping one row of each set of duplicates."""

from collections.abc import Sequence
from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.wording import listing, plural
from nbagent.tables.reading.stacking import SOURCE_FILE
from nbagent.tables.steps.fields import PLACE, listed
from nbagent.tables.steps.step import Step


def dedupe(
    frame: Any, columns: Sequence[str] | None, keep: str, order_by: str | None, context: ToolContext
) -> Any:
    step = Step(context, frame)
    source = step.source
    # The same row in two exports is a duplicate.
    content = [field for field in source.fields if field.name != SOURCE_FILE] or source.fields
    keys = source.chosen(columns) if columns else content
    direction = "ASC" if keep == "first" else "DESC"
    order = f"{PLACE} {direction}"
    if order_by:
        field = source.field(order_by).require_order()
        order = f"{field.sql} {direction} NULLS LAST, {order}"
    repeats = f"ROW_NUMBER() OVER (PARTITION BY {listed(keys)} ORDER BY {order}) > 1"
    if columns:
        # Two leads with no email are not one lead.
        keyless = " AND ".join(field.is_missing for field in keys)
        repeats = f"({repeats} AND NOT ({keyless}))"
        copies = (
            f"ROW_NUMBER() OVER (PARTITION BY {listed([*keys, *content])} ORDER BY {order}) > 1"
        )
        without_key, differing = step.counts(keyless, f"{repeats} AND NOT {copies}")
        names = listing(field.name for field in keys)
        if without_key:
            step.note(f"Kept {plural(without_key, 'row')} with no {names}.")
        if differing and not order_by:
            context.warn(
                f"{plural(differing, 'dropped row')} had the {names} of a kept row, and other "
                f"values. The {keep} of each was kept: give order_by to choose by a column."
            )
    return step.finish(step.result(where=f"NOT ({repeats})"), duplicates=step.result(where=repeats))
