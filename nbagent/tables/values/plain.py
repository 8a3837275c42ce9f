"""Checks on the bytes of a column of texts, which spare a regular expression for each row."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nbagent.tables.values.arrays import Array, Mask
from nbagent.tables.values.numbers import MOST_DIGITS

_MINUS, _POINT, _ZERO, _NINE = b"-.09"


def _bytes(texts: Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """All of them, and where each text starts, and the last one ends."""
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data or b"", np.uint8), edges


def may_start_with(texts: Array, letters: bytes) -> Mask:
    """Also true of a text that starts with a space or beyond ASCII."""
    data, edges = _bytes(texts)
    wanted = np.ones(256, dtype=bool)
    wanted[33:128], wanted[list(letters + letters.upper())] = False, True
    return wanted[data.take(edges[:-1], mode="clip")] if len(data) else np.zeros(len(texts), bool)


def plain_numbers(texts: Array) -> Array | None:
    """The column as numbers, if each is short, and no more than digits, a minus and a point."""
    data, edges = _bytes(texts.drop_null())
    lengths, used = np.diff(edges), data[edges[0] : edges[-1]]
    if not len(used) or used.min() < _MINUS or used.max() > _NINE or lengths.max() > MOST_DIGITS:
        return None
    starts = edges[:-1] + (data.take(edges[:-1], mode="clip") == _MINUS)
    first = data.take(starts, mode="clip")
    zeros = np.flatnonzero((first == _ZERO) & (starts + 1 < edges[1:]))
    if (
        (first < _ZERO).any()
        or (data[starts[zeros] + 1] != _POINT).any()
        or data[edges[1:] - 1].min() < _ZERO
    ):
        return None
    with suppress(pa.ArrowInvalid):
        return texts.cast(pa.float64() if _POINT in used else pa.int64())
    return None


def plain_days(texts: Array) -> Array | None:
    """The column as timestamps, if each is a day such as 2025-03-31."""
    with suppress(pa.ArrowInvalid):
        return texts.cast(pa.date32()).cast(pa.timestamp("us"))
    return None
