"""A query as plain pandas and DuckDB. Only what this query and its frames need is spelled out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sqlglot import exp

from nbagent.core.as_python import Code, query_source, source, variable
from nbagent.core.script import is_variable
from nbagent.tables import query, zones
from nbagent.tables.binding import BoundQuery
from nbagent.tables.columns import Column, holds_decimals
from nbagent.tables.names import identifier, literal


def query_recipe(bound: BoundQuery, zone: tzinfo | None, schema: Any, result: pd.DataFrame) -> str:
    config: dict[str, Any] = {}
    if bound.tree.find(exp.Div, exp.IntDiv, exp.Mod):
        config |= {"error_on_division_by_zero": False, "ieee_floating_point_ops": False}
    if any(dtype == "object" for own in bound.tables.values() for dtype in own[0].frame.dtypes):
        config["pandas_analyze_sample"] = Code("2**40")
    before = list(_registrations(bound))
    if zone:
        before.insert(0, f".execute({source(f'SET TimeZone = {literal(zones.sql_name(zone))}')})")
    if before or config:
        before.insert(0, f".connect(config={source(config)})" if config else ".connect()")

    params = {name: Code(_bindable(name, value)) for name, value in bound.given.items()}
    run = f".sql({query_source(bound.text)}{f', params={source(params)}' if params else ''})"
    casts, sums = _casts(schema, result)
    table = [f"duckdb{before[0]}", *before[1:], run] if before else [f"duckdb{run}"]
    after = [".df()", *_finishes(schema, result, zone)]
    if sums:
        return f"whole_sums{_chained([*table, *casts])}{''.join(after)}"
    return _chained([*table, *casts, *after]) if before else "".join([*table, *casts, *after])


def _chained(steps: list[str]) -> str:
    return "\n    ".join(["(", *steps]) + "\n)" if len(steps) > 1 else f"({steps[0]})"


def labelled(frame: pd.DataFrame, columns: Sequence[Column], names: list[str]) -> str:
    """The methods that give the frame these columns, its index's among them, under these names."""
    steps, labels = "", list[Any](frame.columns)
    if levels := [-column.position - 1 for column in columns if column.position < 0]:
        labels = [*(frame.index.names[level] or "index" for level in levels), *labels]
        plain = labels == names and len(set(names)) == len(names) and frame.index.names[0]
        whole = plain and len(levels) == frame.index.nlevels
        steps += ".reset_index()" if whole else f".reset_index({levels}, allow_duplicates=True)"
        labels = labels if plain else []
    return steps if labels == names else f"{steps}.set_axis({source(names)}, axis=1)"


def _bindable(name: str, value: Any) -> str:
    """DuckDB binds no path, set or NumPy value."""
    if isinstance(value, np.number | np.bool_ | np.ndarray):
        return f"{name}.tolist()"
    if isinstance(value, list | tuple | set):
        item = _bindable("item", next(iter(value), None))
        is_plain = item == "item" and isinstance(value, list)
        return name if is_plain else f"[{item} for item in {name}]"
    return f"str({name})" if isinstance(value, PurePath) else name


def _registrations(bound: BoundQuery) -> Iterator[str]:
    """DuckDB finds a plain frame among Python's variables by itself."""
    written = {name.name for name in query.table_names(bound.tree)}
    for name, columns in bound.tables.items():
        frame, origin = columns[0].frame, bound.origins[name]
        dtypes = list(frame.dtypes)
        steps = labelled(frame, columns, [column.name for column in columns]) + "".join(
            _assigned(column.name, method)
            for column in columns
            if column.position < 0 or dtypes[column.position].kind not in "iubM"
            if (method := _conversion(column.values))
        )
        respelled = any(other != name and other.lower() == name.lower() for other in written)
        if steps or respelled or name != origin or not is_variable(name):
            yield f".register({source(name)}, {variable(origin)}{steps})"


def _conversion(values: pd.Series[Any]) -> str:
    """What `scannable` does to such a column."""
    dtype = values.dtype
    if isinstance(dtype, pd.SparseDtype):
        return ".sparse.to_dense()"
    if isinstance(dtype, pd.CategoricalDtype):
        if isinstance(dtype.categories, pd.IntervalIndex | pd.PeriodIndex):
            return ".cat.rename_categories(str)"
        plain = dtype.categories.inferred_type == "string"
        return "" if plain else ".astype(object).infer_objects()"
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) or dtype.kind == "c":
        return '.astype("string")'
    gappy = dtype == "object" and holds_decimals(values) and values.hasnans
    return ".pipe(lambda s: s.where(s.notna(), None))" if gappy else ""


def _assigned(name: str, method: str) -> str:
    function = f"lambda t: t[{source(name)}]{method}"
    if is_variable(name) and name != "self":
        return f".assign({name}={function})"
    return f".assign(**{{{source(name)}: {function}}})"


def _casts(schema: Any, result: pd.DataFrame) -> tuple[list[str], bool]:
    """`.df()` would make floats of money. Also gives whether there is a sum of integers."""
    columns = zip(schema.names, schema.types, result.dtypes, strict=True)
    exact = {
        identifier(name): dtype.kind for name, kind, dtype in columns if pa.types.is_decimal(kind)
    }
    texts = ", ".join(f"{name}::VARCHAR AS {name}" for name, kind in exact.items() if kind == "O")
    distinct = len(set(schema.names)) == len(schema.names)
    casts = [f".select({source(f'* REPLACE ({texts})')})"] if texts and distinct else []
    return casts, "i" in exact.values()


def _finishes(schema: Any, result: pd.DataFrame, zone: tzinfo | None) -> Iterator[str]:
    labels = list(result.columns)
    if labels != schema.names or len({name.lower() for name in labels}) < len(labels):
        yield f".set_axis({source(labels)}, axis=1)"
    for label, kind, dtype in zip(labels, schema.types, result.dtypes, strict=True):
        if method := _finish(kind, dtype, zone):
            yield _assigned(label, method)


def _finish(kind: Any, dtype: Any, zone: tzinfo | None) -> str:
    if pa.types.is_decimal(kind) and dtype.kind == "O":
        return f'.map({"Decimal" if kind.scale else "int"}, na_action="ignore")'
    if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
        return ".cat.as_unordered()"
    if isinstance(dtype, pd.DatetimeTZDtype) and zone:
        own = zones.sql_name(dtype.tz)
        usual = own == zones.sql_name(zone) and not own.startswith("GMT")
        return "" if usual else f".dt.tz_convert({source(own.removeprefix('GMT'))})"
    widened = isinstance(dtype, pd.Int64Dtype) and pa.types.is_integer(kind) and kind != pa.int64()
    return f'.astype("{dtype}")' if widened or dtype.kind == "m" else ""
