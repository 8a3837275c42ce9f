"""Recognising tables of any library and shielding them from change, without importing one first."""

from __future__ import annotations

import copy
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Literal, TypeGuard

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["pandas", "polars", "arrow", "lazy", "spark"]

_KINDS: dict[str, Kind] = {
    "pandas.DataFrame": "pandas",
    "polars.DataFrame": "polars",
    "pyarrow.Table": "arrow",
    "polars.LazyFrame": "lazy",
    "pyarrow.dataset.Dataset": "lazy",
    "duckdb.DuckDBPyRelation": "lazy",
    "pyspark.sql.DataFrame": "spark",
}


def is_a(value: object, class_path: str) -> bool:
    """Nothing can be of a class whose module has not been imported."""
    module, _, name = class_path.rpartition(".")
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def kind_of(value: object) -> Kind | None:
    return next((kind for path, kind in _KINDS.items() if is_a(value, path)), None)


def is_frame(value: object) -> bool:
    return kind_of(value) is not None


def is_pandas(value: object) -> TypeGuard[pd.DataFrame]:
    return is_a(value, "pandas.DataFrame")


def is_lazy(value: object) -> bool:
    """Whether even counting its rows means running something."""
    return kind_of(value) in ("lazy", "spark")


def is_chart(value: object) -> bool:
    return is_a(value, "nbagent.charts.figure.Chart")


def is_database(value: object) -> bool:
    return is_a(value, "sqlalchemy.Engine")


def is_shared(value: object) -> bool:
    """Whether it goes by its name, as a table does, and is never copied."""
    return is_chart(value) or is_database(value)


def is_pandas_type(annotation: object, name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and annotation is getattr(pandas, name)


def as_frame(value: Any) -> Any:
    """The value as a table, if it is a frame or a series."""
    if is_a(value, "pandas.Series"):
        return value.to_frame("value" if value.name is None else value.name)
    return value if is_frame(value) else None


def labels_of(frame: Any) -> list[Any]:
    """The names of its columns. A lazy table whose source is gone has none."""
    try:
        if is_a(frame, "polars.LazyFrame"):
            return list(frame.collect_schema())
        is_arrow = is_a(frame, "pyarrow.Table") or is_a(frame, "pyarrow.dataset.Dataset")
        return list(frame.schema.names if is_arrow else frame.columns)
    except Exception:  # each library has its own
        return []


def whole_cells() -> AbstractContextManager[object]:
    """pandas prints only the start of a long text, and half a secret would not be masked."""
    pandas = sys.modules.get("pandas")
    return pandas.option_context("display.max_colwidth", None) if pandas else nullcontext()


def has_labels(frame: pd.DataFrame) -> bool:
    """Whether the index holds data, and not just row numbers."""
    return any(name is not None for name in frame.index.names) or (
        len(frame) > 0 and frame.index.dtype.kind not in "iu"
    )


def frozen(frame: Any) -> Any:
    """A copy-on-write view, or a copy where pandas has none."""
    if not is_pandas(frame):
        return frame.clone() if kind_of(frame) == "polars" else frame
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


def estimated_bytes(value: Any) -> int:
    match kind_of(value):
        case "pandas":
            sample = value.head(200)
            return int(sample.memory_usage(deep=True).sum() * len(value) / max(len(sample), 1))
        case "polars":
            return int(value.estimated_size())
    return sys.getsizeof(value)
