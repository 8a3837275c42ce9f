"""Values as a spreadsheet's cells: real numbers and dates where it can hold them, else text."""

import datetime
import math
import re
from collections import Counter
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from openpyxl.cell import WriteOnlyCell

from nbagent.core.errors import ToolError
from nbagent.tables.values.numbers import MOST_DIGITS

_LONGEST_TEXT = 32_767
# What XML cannot hold is spelled _x0001_, and so a text that looks like that is escaped in turn.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FIRST_DAY = datetime.date(1900, 3, 1)


class Cells:
    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet
        # By column and cause.
        self.made_text: Counter[tuple[str, str]] = Counter()

    def text(self, value: str, column: str) -> Any:
        escaped = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(escaped) > _LONGEST_TEXT:
            raise ToolError(
                f"{column} has a text of {len(value):,} characters, and a cell holds "
                f"{_LONGEST_TEXT:,}. Write CSV or Parquet."
            )
        cell = WriteOnlyCell(self._sheet, escaped)
        if cell.data_type != "s" or value[:1] in ("=", "+", "-", "@"):
            cell.data_type, cell.quotePrefix = "s", True  # text, even after it is edited
        return cell

    def __call__(self, value: Any, column: str, has_times: bool) -> Any:
        if isinstance(value, np.number | np.bool_ | np.ndarray):
            value = value.tolist()
        if isinstance(value, str | list | dict | tuple | set):
            return self.text(str(value), column)
        if pd.isna(value):
            return None
        if cause := _cannot_hold(value):
            self.made_text[column, cause] += 1
            return self.text(str(value), column)
        if isinstance(value, datetime.datetime):
            moment = value.replace(tzinfo=None)
            return moment if has_times or moment.time() != datetime.time() else moment.date()
        if isinstance(value, int) and abs(value) >= 10**11:
            cell = WriteOnlyCell(self._sheet, value)
            cell.number_format = "0"  # or it would show as 1E+11
            return cell
        plain = (int, float, Decimal, datetime.date, datetime.timedelta)
        return value if isinstance(value, plain) else self.text(str(value), column)


def _cannot_hold(value: Any) -> str | None:
    if isinstance(value, float | Decimal) and math.isinf(value):
        return "infinity"
    if isinstance(value, int | Decimal):
        digits = len(
            str(abs(value)) if isinstance(value, int) else value.normalize().as_tuple().digits
        )
        return f"over {MOST_DIGITS} digits" if digits > MOST_DIGITS else None
    if isinstance(value, datetime.date) and (value.year, value.month) < _FIRST_DAY.timetuple()[:2]:
        return "a date before March 1900"
    return None
