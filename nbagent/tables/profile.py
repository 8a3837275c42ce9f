"""A row of facts for each column of a frame."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd

from nbagent.tables.columns import Column, columns_of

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


def profile(frame: pd.DataFrame, check: Callable[[], None]) -> pd.DataFrame:
    rows = []
    for column in columns_of(frame):
        check()
        rows.append(_facts(column))
    # As objects, or a large integer would share a float column with a decimal.
    table = pd.DataFrame(rows, columns=_FIELDS, dtype=object)
    return table.astype({"rows": int, "missing": int, "distinct": int, "mean": float})
