"""Recognising DataFrames and shielding them from change, without importing pandas first."""

from __future__ import annotations

import copy
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeGuard

if TYPE_CHECKING:
    import pandas as pd


def is_frame(value: object) -> TypeGuard[pd.DataFrame]:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def is_pandas_type(annotation: object, name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and annotation is getattr(pandas, name)


def as_frame(value: object) -> pd.DataFrame | None:
    """The value as a table, if it is a frame or a series."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(value, pandas.Series):
        frame: pd.DataFrame = value.to_frame("value" if value.name is None else value.name)
        return frame
    return value if is_frame(value) else None


def whole_cells() -> AbstractContextManager[object]:
    """pandas prints only the start of a long text, and half a secret would not be masked."""
    pandas = sys.modules.get("pandas")
    return pandas.option_context("display.max_colwidth", None) if pandas else nullcontext()


def has_labels(frame: pd.DataFrame) -> bool:
    """Whether the index holds data, and not just row numbers."""
    return any(name is not None for name in frame.index.names) or (
        len(frame) > 0 and frame.index.dtype.kind not in "iu"
    )


def frozen(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy-on-write view, or a copy where pandas has none."""
    pandas: Any = sys.modules["pandas"]
    on_write = not pandas.__version__.startswith("2.") or pandas.options.mode.copy_on_write is True
    return frame.copy(deep=not on_write)


def shielded(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame that is safe to change, even through `.values` or inside its cells."""
    pandas: Any = sys.modules["pandas"]
    view: Any = frozen(frame)
    for position, dtype in enumerate(frame.dtypes):
        extension = pandas.api.types.is_extension_array_dtype(dtype)
        if not extension and dtype != "object":
            continue
        cells = frame.iloc[:, position]
        if extension:
            view.isetitem(position, cells.array.copy())  # its .values is writable
        elif any(kind.__hash__ is None for kind in set(map(type, cells))):
            view.isetitem(position, cells.map(copy.deepcopy))  # pandas never copies inside cells
    protected: pd.DataFrame = view
    return protected


def estimated_bytes(value: object) -> int:
    if not is_frame(value):
        return sys.getsizeof(value)
    sample = value.head(200)
    return int(sample.memory_usage(deep=True).sum() * len(value) / max(len(sample), 1))
