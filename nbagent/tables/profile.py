"""A row of facts for each column of a frame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nbagent.core.context import ToolContext
from nbagent.core.frames import is_pandas
from nbagent.tables.columns import Column, columns_of
from nbagent.tables.steps.step import Step

_FIELDS = ["column", "type", "rows", "missing", "distinct", "min", "max", "mean", "most_common"]


def _facts(column: Column) -> dict[str, Any]:
    values = column.values
    present = values.dropna()
    if values.dtype == object:
        present = present.map(lambda v: v if pd.api.types.is_hashable(v) else str(v))
    counts = present.value_counts()
    facts = {
        "column": column.name,
        "type": str(values.dtype),
        "rows": len(values),
        "missing": len(values) - len(present),
        "distinct": int((counts > 0).sum()),
    }
    kind = values.dtype.kind
    if len(present) and kind in "iufMm":
        facts |= {"min": present.min(), "max": present.max()}
        if kind in "iuf":
            facts["mean"] = present.mean()
    elif len(present):
        facts["most_common"] = counts.index[0]
    return facts


def _facts_by_query(step: Step) -> Iterator[dict[str, Any]]:
    """For a table that is not pandas': one pass for all the figures, and one for each text."""
    source, wanted = step.source, {}
    for field in source.fields:
        value = (
            f"CASE WHEN NOT {field.is_missing} THEN {field.sql} END"
            if field.is_float
            else field.sql
        )
        wanted[field.name] = {"rows": "count(*)", "missing": f"count(*) - count({value})"}
        wanted[field.name]["distinct"] = f"count(DISTINCT {value})"
        if field.family in ("number", "date"):
            wanted[field.name] |= {"min": f"min({value})", "max": f"max({value})"}
        if field.family == "number":
            wanted[field.name]["mean"] = f"avg({value})"
    listed = ", ".join(figure for own in wanted.values() for figure in own.values())
    figures = iter(step.engine.row(f"SELECT {listed} FROM {source.sql}"))
    for field in source.fields:
        facts = {name: next(figures) for name in wanted[field.name]}
        if facts["distinct"] and field.family in ("text", "truth value"):
            (facts["most_common"],) = step.engine.row(
                f"SELECT {field.sql} FROM {source.sql} WHERE {field.sql} IS NOT NULL"
                f" GROUP BY {field.sql} ORDER BY count(*) DESC, {field.sql} LIMIT 1"
            )
        yield {"column": field.name, "type": field.type.partition("(")[0].lower(), **facts}


def profile(frame: Any, context: ToolContext) -> pd.DataFrame:
    rows = [] if is_pandas(frame) else list(_facts_by_query(Step(context, frame)))
    for column in columns_of(frame) if is_pandas(frame) else ():
        context.check()
        rows.append(_facts(column))
    # As objects, or a large integer would share a float column with a decimal.
    table = pd.DataFrame(rows, columns=_FIELDS, dtype=object)
    return table.astype({"rows": int, "missing": int, "distinct": int, "mean": float})
