"""The columns that a record relies on, and whether today's tables still have them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import pandas as pd

from nbagent.core.glimpse import glimpse
from nbagent.core.secret import masked
from nbagent.tables.columns import Column, columns_of
from nbagent.tables.query import squashed

Needs = dict[str, dict[str, str]]

# Coarse, since whole numbers become floats with one gap, and text has several dtypes.
_BY_DTYPE = {"b": "boolean", "M": "date", "m": "duration"} | dict.fromkeys("iuf", "number")
_BY_CONTENT = {
    "boolean": "boolean",
    "time": "time",
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "date"),
    **dict.fromkeys(("timedelta", "timedelta64"), "duration"),
}
_ANY = "any"


def kind_of(column: Column) -> str:
    values: Any = column.values
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.dtype.categories
    return _BY_DTYPE.get(values.dtype.kind) or _BY_CONTENT.get(
        pd.api.types.infer_dtype(values), "text"
    )


def _is_blank(column: Column) -> bool:
    """With no values, a column's type is an accident of how it was read."""
    return bool(column.values.isna().all())


def needs_of(tables: Mapping[str, Any], names: Collection[str]) -> Needs:
    return {
        table: {
            masked(column.name): _ANY if _is_blank(column) else kind_of(column)
            for column in columns_of(glimpse(frame).head)
            if squashed(column.name) and squashed(column.name) in names
        }
        for table, frame in sorted(tables.items())
    }


def drift(needs: Needs, tables: Mapping[str, Any]) -> Iterator[str]:
    for table, wanted in needs.items():
        columns = columns_of(glimpse(tables[table]).head) if wanted else []
        for name, kind in wanted.items():
            alike = [column for column in columns if squashed(column.name) == squashed(name)]
            found = next((column for column in alike if column.name == name), None)
            if not (found := found or next(iter(alike), None)):
                yield f"the column {name} is gone from {table}"
            elif kind not in (_ANY, now := kind_of(found)) and not _is_blank(found):
                yield f"the column {name} of {table} has changed its type from {kind} to {now}"
