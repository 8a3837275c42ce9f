"""Cells that a workbook or JSON holds with a type of their own."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from nbagent.tables.reading.body import text_cells
from nbagent.tables.values.cells import Cells
from nbagent.tables.values.numbers import MOST_DIGITS


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**MOST_DIGITS:
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None or value != value else str(value)


def _is_number(value: Any) -> bool:
    return (type(value) is float and value == value) or (type(value) is int and abs(value) < 10**18)


def stored_cells(values: Sequence[Any]) -> Cells:
    stored = np.fromiter(map(_is_number, values), dtype=bool, count=len(values))
    return Cells(text_cells([*map(as_text, values)]).texts, stored if stored.any() else None)
