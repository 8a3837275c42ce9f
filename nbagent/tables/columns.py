"""A frame as SQL sees it: every label a column, every name distinct, every type known."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import pandas as pd

from nbagent.core.frames import has_labels


@dataclass(frozen=True)
class Column:
    # Distinct in any letter case, since SQL ignores case.
    name: str
    # What the user calls it.
    label: str
    frame: pd.DataFrame
    # Index levels count back from -1.
    position: int

    @cached_property
    def values(self) -> pd.Series[Any]:
        if self.position >= 0:
            return self.frame.iloc[:, self.position]
        return self.frame.index.get_level_values(-self.position - 1).to_series()


def _label_text(label: object) -> str:
    if isinstance(label, tuple):
        return "_".join(str(part) for part in label if part != "")
    return str(label)


def _index_levels(frame: pd.DataFrame) -> list[tuple[str, int]]:
    if not has_labels(frame):
        return []
    levels = []
    for level, name in enumerate(frame.index.names):
        # set_index(drop=False) leaves the same data twice.
        twin = name is not None and sum((label == name) is True for label in frame.columns) == 1
        if not (twin and frame.index.get_level_values(level).equals(pd.Index(frame[name]))):
            levels.append(("index" if name is None else _label_text(name), -level - 1))
    return levels


def distinct_names(labels: list[str]) -> list[str]:
    reserved, used, names = {label.lower() for label in labels}, set(), []
    for label in labels:
        name, number = label or "unnamed", 1
        while name.lower() in used or (name != label and name.lower() in reserved):
            number += 1
            name = f"{label or 'unnamed'}_{number}"
        used.add(name.lower())
        names.append(name)
    return names


def columns_of(frame: pd.DataFrame) -> list[Column]:
    own = [(_label_text(label), position) for position, label in enumerate(frame.columns)]
    # Named in this order so that a real column keeps its name over an index level.
    placed = [*own, *_index_levels(frame)]
    names = distinct_names([label for label, _ in placed])
    columns = [
        Column(name, label, frame, position)
        for name, (label, position) in zip(names, placed, strict=True)
    ]
    return columns[len(own) :] + columns[: len(own)]


def distinct(values: pd.Series[Any]) -> list[Any]:
    try:
        return list(values.dropna().unique().tolist())
    except (TypeError, NotImplementedError):  # lists
        return []


def _as_text(values: pd.Series[Any]) -> pd.Series[Any]:
    return values.astype(str).where(values.notna())


def holds_decimals(values: pd.Series[Any]) -> bool:
    first = values.head(1000).dropna().head(1) if values.dtype.kind == "O" else ()
    return any(isinstance(value, Decimal) for value in first)


def scannable(values: pd.Series[Any]) -> pd.Series[Any]:
    """The same values in a type that DuckDB reads. Most columns pass through uncopied."""
    dtype = values.dtype
    if isinstance(dtype, pd.SparseDtype):
        return scannable(pd.Series(values.to_numpy()))
    if isinstance(dtype, pd.CategoricalDtype):
        categories = dtype.categories
        if isinstance(categories, pd.IntervalIndex | pd.PeriodIndex):
            return values.cat.rename_categories(list(map(str, categories)))
        if categories.inferred_type != "string":
            return scannable(values.astype(object).infer_objects())
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) or dtype.kind == "c":
        return _as_text(values)
    if dtype == "object" and holds_decimals(values):
        return values.where(values.notna(), None)  # one Decimal NaN would make them all float32
    return values


def assemble(columns: list[Column]) -> pd.DataFrame:
    frame = columns[0].frame
    if all(c.position >= 0 and scannable(c.values) is c.values for c in columns) and (
        [column.name for column in columns] == list(frame.columns)
    ):
        return frame
    arrays = {}
    for column in columns:
        values = scannable(column.values)
        arrays[column.name] = pd.Series(values.array, dtype=values.dtype, copy=False)
    return pd.DataFrame(arrays, copy=False)


def series_of(cells: list[Any]) -> pd.Series[Any]:
    kinds = set(map(type, cells))
    if kinds == {bool, type(None)}:
        return pd.Series(cells, dtype="boolean")
    # As floats, integers with gaps would lose digits.
    if kinds == {int, type(None)}:
        fits = all(abs(cell) < 2**63 for cell in cells if cell)
        return pd.Series(cells, dtype="Int64" if fits else object)
    return pd.Series(cells, dtype=None if cells else object)
