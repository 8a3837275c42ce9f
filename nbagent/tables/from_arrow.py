"""A query's Arrow result as a DataFrame, with no digit, zone or order of categories lost."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from datetime import tzinfo
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.tables.columns import Column, holds_decimals
from nbagent.tables.zones import zone_of

_FLOAT_DIGITS = 15


def _decimals(array: Any, keep: bool) -> Any:
    """SUM of integers is a decimal, and so is any literal with a point."""
    if array.type.scale == 0:
        with contextlib.suppress(pa.ArrowInvalid):
            return array.cast(pa.int64())
        return pd.Series([v if v is None else int(v) for v in array.to_pylist()], dtype=object)
    largest = pc.max(pc.abs(array)).as_py() or 0
    if keep or largest >= Decimal(10) ** (_FLOAT_DIGITS - array.type.scale):
        return array
    return array.cast(pa.string()).cast(pa.float64())  # the direct cast is not correctly rounded


def _intervals(array: Any) -> pd.Series[Any]:
    values = array.to_pylist()
    if any(value and value.months for value in values):
        return pd.Series(array.to_pandas())  # DateOffsets: a month is no fixed number of days
    spans = [v and pd.Timedelta(days=v.days, nanoseconds=v.nanoseconds) for v in values]
    return pd.Series(spans, dtype="timedelta64[ns]")


def _series(array: Any, source: Column | None, zone: tzinfo | None, exact: bool) -> pd.Series[Any]:
    if pa.types.is_decimal(array.type):
        array = _decimals(array, exact)
        if isinstance(array, pd.Series):
            return array
    kind = array.type
    if pa.types.is_interval(kind):
        return _intervals(array)
    if pa.types.is_nested(kind):
        return pd.Series(array.to_pylist(maps_as_pydicts="lossy"), dtype=object)
    if pa.types.is_timestamp(kind) and kind.tz:
        instants: pd.Series[Any] = array.cast(pa.timestamp(kind.unit, "UTC")).to_pandas()
        return pd.Series(instants.dt.tz_convert((source and zone_of(source)) or zone or kind.tz))
    if pa.types.is_date(kind):
        array = array.cast(pa.timestamp("us"))  # as DuckDB gives it to pandas
    if pa.types.is_dictionary(kind):
        ordered = bool(source and getattr(source.values.dtype, "ordered", False))
        array = array.cast(pa.dictionary(pa.int32(), kind.value_type, ordered))
    if kind in (pa.string(), pa.large_string()) and array.null_count < len(array):
        # Only for a table does pyarrow spare making a Python object of each text.
        texts: pd.Series[Any] = pa.table([array], [""]).to_pandas().iloc[:, 0]
        return texts
    # As floats, integers with gaps would lose digits.
    nullable = None
    if array.null_count and pa.types.is_integer(kind):
        nullable = pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
    gappy = pd.BooleanDtype() if array.null_count and pa.types.is_boolean(kind) else nullable
    series: pd.Series[Any] = array.to_pandas(date_as_object=False, types_mapper=lambda _: gappy)
    return series


def to_frame(
    table: Any, sources: Sequence[Column], zone: tzinfo | None, exact: bool = False
) -> pd.DataFrame:
    """Decimals stay so if `exact`, or if the sources hold some."""
    by_name = {column.name: column for column in reversed(sources)}
    exact |= any(pa.types.is_decimal(t) for t in table.schema.types) and any(
        holds_decimals(source.values) for source in sources
    )
    columns = {
        position: _series(table.column(position), by_name.get(name), zone, exact)
        for position, name in enumerate(table.column_names)
    }
    # Copied, because views of Arrow memory are read-only, and the user may assign to this frame.
    frame = pd.DataFrame(columns, copy=True)
    labels = [by_name[name].label if name in by_name else name for name in table.column_names]
    frame.columns = labels if len(set(labels)) == len(labels) else table.column_names
    return frame
