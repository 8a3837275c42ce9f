"""From long to wide, and back."""

from collections.abc import Sequence
from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural
from nbagent.tables.columns import distinct_names
from nbagent.tables.names import literal
from nbagent.tables.steps.fields import PLACE, Field, aliased, listed
from nbagent.tables.steps.step import Step

MOST_NEW_COLUMNS = 1000
AGGREGATES = {"sum": "sum", "mean": "avg", "median": "median", "min": "min", "max": "max"}


def aggregated(aggregate: str, field: Field | None, condition: str = "TRUE") -> str:
    if field is None:
        if aggregate != "count":
            raise ToolError(f"Name the column of values to take the {aggregate} of.")
        return f"count(CASE WHEN {condition} THEN 1 END)"
    if aggregate in ("sum", "mean", "median"):
        field.require("number")
    elif aggregate != "count":
        field.require_order()
    value = f"CASE WHEN {condition} AND NOT {field.is_missing} THEN {field.sql} END"
    return f"{AGGREGATES.get(aggregate, 'count')}({value})"


def pivot(
    frame: Any,
    rows: Sequence[str],
    columns: str,
    values: str | None,
    aggregate: str | None,
    context: ToolContext,
) -> Any:
    step = Step(context, frame)
    source = step.source
    keys, across = source.chosen(rows), source.field(columns)
    if not keys or any(key is across for key in keys):
        raise ToolError("Give different columns for `rows` and for `columns`.")
    measure = source.field(values) if values else None
    headings = (
        step.engine.fetch(
            f"SELECT {across.text} AS heading FROM {source.sql} GROUP BY {across.sql}"
            f" ORDER BY {across.sql} NULLS LAST LIMIT {MOST_NEW_COLUMNS + 1}"
        )
        .column(0)
        .to_pylist()
    )
    if len(headings) > MOST_NEW_COLUMNS:
        raise ToolError(f"{across.name} has over {MOST_NEW_COLUMNS:,} values, each to be a column.")
    how = aggregate or ("sum" if measure else "count")
    if measure and not aggregate:
        step.note(f"Each cell is the sum of {measure.name}.")
    tests = (
        f"{across.sql} IS NULL" if h is None else f"{across.text} = {literal(h)}" for h in headings
    )
    cells = [*(key.sql for key in keys), *(aggregated(how, measure, test) for test in tests)]
    names = distinct_names([*(key.name for key in keys), *(h or "(missing)" for h in headings)])
    selected = aliased(cells, names)
    grouped = f"GROUP BY {listed(keys)} ORDER BY {listed(keys)}"
    return step.finish(step.engine.table(f"SELECT {selected} FROM {source.sql} {grouped}"))


def unpivot(frame: Any, columns: Sequence[str], name: str, value: str, context: ToolContext) -> Any:
    step = Step(context, frame)
    source = step.source
    melted = source.chosen(columns)
    if not melted:
        raise ToolError("Name the columns whose values are to become rows.")
    kept = [field for field in source.fields if all(field is not other for other in melted)]
    families = {field.family for field in melted}
    if len(families) > 1:
        context.warn(
            f"The {plural(len(melted), 'column')} are of several types "
            f"({listing(sorted(families))}), so {value} is text."
        )
    as_text = len(families) > 1 or families == {"text"}
    names = distinct_names([*(field.name for field in kept), name, value])
    labels = " ".join(f"WHEN {n} THEN {literal(f.column.label)}" for n, f in enumerate(melted))
    cells = " ".join(f"WHEN {n} THEN {f.text if as_text else f.sql}" for n, f in enumerate(melted))
    turn = '"_nbagent_turn"'
    values = [
        *(field.sql for field in kept),
        f"CASE {turn} {labels} END",
        f"CASE {turn} {cells} END",
    ]
    return step.finish(
        step.engine.table(
            f"SELECT {aliased(values, names)}"
            f" FROM {source.placed} AS t"
            f" CROSS JOIN (VALUES {', '.join(f'({n})' for n in range(len(melted)))}) AS k({turn})"
            f" ORDER BY {PLACE}, {turn}"
        )
    )
