"""Putting several files' columns under one another, by name."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.core.wording import listing
from nbagent.tables.columns import distinct_names
from nbagent.tables.query import squashed
from nbagent.tables.values.arrays import fits
from nbagent.tables.values.cells import MISSING_MARKS, Typed

SOURCE_FILE = "source_file"


def _by_key(columns: list[Typed]) -> dict[str, Typed]:
    """`Order ID` meets `order_id`, unless one file has both."""
    uses = Counter(squashed(column.name) for column in columns)
    return {c.name if uses[squashed(c.name)] > 1 else squashed(c.name): c for c in columns}


def stacked(files: Mapping[str, list[Typed]], doubts: list[str]) -> Any:
    """An Arrow table, with each row's file in a last column."""
    keyed = {file: _by_key(columns) for file, columns in files.items()}
    sizes = {file: len(columns[0].values) for file, columns in files.items()}
    names, columns = [], []
    for key in dict.fromkeys(key for own in keyed.values() for key in own):
        parts = {file: own[key] for file, own in keyed.items() if key in own}
        names.append(name := next(iter(parts.values())).name)
        if lacking := [file for file in files if file not in parts]:
            doubts.append(f"{name} is not in {listing(lacking, 5)}, so it is empty for those rows.")
        kind, values = _of_one_type(name, parts, doubts)
        arrays = [values[f] if f in values else pa.nulls(sizes[f], kind) for f in files]
        columns.append(pa.chunked_array(arrays, kind))
    origins = pa.array(list(files)).take(np.repeat(np.arange(len(files)), list(sizes.values())))
    return pa.table([*columns, origins], names=distinct_names([*names, SOURCE_FILE]))


def _is_text(values: Any) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def _is_blank(values: Any) -> bool:
    present = values.drop_null()
    return not len(present) or (_is_text(values) and bool(fits(present, MISSING_MARKS).all()))


def _of_one_type(
    name: str, parts: Mapping[str, Typed], doubts: list[str]
) -> tuple[Any, dict[str, Any]]:
    values = {file: part.values for file, part in parts.items() if not _is_blank(part.values)}
    texts = [file for file, own in values.items() if _is_text(own)]
    if values and not texts:
        schemas = [pa.schema([(name, own.type)]) for own in values.values()]
        try:
            kind = pa.unify_schemas(schemas, promote_options="permissive").types[0]
            return kind, {file: own.cast(kind) for file, own in values.items()}
        except pa.ArrowException:
            pass
    typed = [file for file in values if file not in texts]
    codes = texts and all(fits(values[file].drop_null(), r"\+?\d+").all() for file in texts)
    if typed and not codes:
        where = (
            f"text in {listing(texts, 5)}" if texts else f"of several types in {listing(typed, 5)}"
        )
        doubts.append(f"{name} is {where}, so it was left as text for every file.")
    return pa.string(), {file: _as_text(part) for file, part in parts.items()}


def _as_text(part: Typed) -> Any:
    """A date that was settled stays settled."""
    if pa.types.is_timestamp(part.values.type):
        return pc.replace_substring_regex(
            part.values.cast(pa.string()), r" 00:00:00\.0+$|\.0+$", ""
        )
    if pa.types.is_nested(part.cells.texts.type):
        return pa.array([v if v is None else str(v) for v in part.values.to_pylist()], pa.string())
    return part.cells.texts.cast(pa.string())
