"""Choosing each column's type from all of its texts. A column that is in doubt stays text."""

import datetime
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nbagent.core.wording import plural
from nbagent.tables.values.arrays import Array, Mask, first, fits, mask, tidied, where
from nbagent.tables.values.cells import (
    MISSING_MARKS,
    Cells,
    Hints,
    Typed,
    is_value,
    quote,
    sample_of,
)
from nbagent.tables.values.dates import Dates, Order
from nbagent.tables.values.numbers import MOST_DIGITS, DecimalMark, Numbers
from nbagent.tables.values.plain import plain_days, plain_numbers
from nbagent.tables.values.settling import settled_dates, settled_numbers

TRUE, FALSE = "(?i:true|wahr|vrai|verdadero)", "(?i:false|falsch|faux|falso)"
_PLAIN_NUMBER = rf"-?(?:0|[1-9]\d{{0,{MOST_DIGITS - 1}}})(?:\.\d+(?:[eE][+-]\d\d?)?)?"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_INFINITY = "(?i)[+-]?inf(?:inity)?"
# Among numbers, these show a column of codes, and not a slip.
_CODE = r"[A-Za-z]+[-_/]?\d+|\d+[A-Za-z]|\d+[-/]\d+"
_MOSTLY = 0.6
_NAME_OF_A_DATE = re.compile(r"(?i:(?:\b|_)(?:date|day|datum|fecha)(?:\b|_))|[a-z]Date|_(?:at|on)$")
# A spreadsheet's numbers for the days from 1968 to 2064.
DAY_NUMBERS, DAY_ZERO = (25_000, 60_000), datetime.date(1899, 12, 30)


class _Column:
    """Read in two passes, since one column's 31/01 or 80,25 settles another's."""

    def __init__(self, name: str, cells: Cells) -> None:
        self._typed = Typed(name, cells, cells.texts)
        self._stored = cells.stored if cells.stored is not None and cells.stored.any() else None
        self.marks: set[DecimalMark] = set()
        self.orders: set[Order] = set()
        self._parsed: Numbers | Dates | None = None
        sample = sample_of(cells.texts)
        if len(sample) and not self._read_plain(sample):
            self._take_apart(tidied(sample))

    def _read_plain(self, sample: Array) -> bool:
        """What programs write, at the speed of a cast."""
        texts = self._typed.cells.texts

        def cast_if_all_fit(pattern: str, kind: Any) -> Array | None:
            with suppress(pa.ArrowInvalid):
                if fits(texts, pattern).sum() == len(texts) - texts.null_count:
                    return texts.cast(kind)
            return None

        values = None
        if fits(sample, _ISO_DATE).all():
            values = plain_days(texts) or cast_if_all_fit(_ISO_DATE, pa.timestamp("us"))
        elif fits(sample, _PLAIN_NUMBER).all():
            values = plain_numbers(texts) or cast_if_all_fit(_PLAIN_NUMBER, pa.float64())
        if values is None or values.type != pa.float64():
            self._typed.values = values or texts
        elif self._stored is None and Numbers(sample).proven:
            self._typed.values, self.marks = values, {"."}
        return self._typed.values is not texts

    def _take_apart(self, sample: Array) -> None:
        sample = sample.filter(~fits(sample, MISSING_MARKS))
        likely = is_value(sample) | fits(sample, f"{TRUE}|{FALSE}|{_INFINITY}")
        if len(sample) and likely.mean() < _MOSTLY:
            return
        written = self._typed.cells.texts
        if self._stored is not None:
            written = where(~self._stored, written)
        distinct = written.dictionary_encode()
        self._places, texts = distinct.indices, tidied(distinct.dictionary)
        absent, truths = fits(texts, MISSING_MARKS), fits(texts, TRUE)
        if self._stored is None and (truths | fits(texts, FALSE) | absent).all():
            if not absent.all():
                self._typed.values = where(~absent, pa.array(truths)).take(self._places)
        elif self._stored is None and len(sample) and Dates(sample).readable.mean() >= _MOSTLY:
            dates = Dates(texts)
            if self._has_no(~(dates.readable | absent), texts, "date"):
                self._parsed, self.orders = dates, dates.proven
        elif not (numbers := Numbers(texts)).identifiers.any():
            odd = ~(numbers.readable | absent | fits(texts, _INFINITY))
            is_codes = odd.any() and fits(texts, _CODE)[odd].all()
            if not is_codes and self._has_no(odd, texts, "number"):
                self._parsed, self.marks = numbers, numbers.proven

    def _has_no(self, odd: Mask, texts: Array, kind: str) -> bool:
        count, every = int(mask(pa.array(odd).take(self._places)).sum()), self._typed.cells.texts
        if 0 < count <= (1 - _MOSTLY) * (len(every) - every.null_count):
            example = quote(first(texts, odd))
            self._typed.stays_text(
                f"{plural(count, 'value')}, such as {example}, cannot be a {kind}"
            )
        return not count

    def finish(self, hints: Hints, marks: set[DecimalMark], orders: set[Order]) -> Typed:
        """`marks` and `orders` are what the whole file proves."""
        parsed, typed = self._parsed, self._typed
        if isinstance(parsed, Dates):
            if (values := settled_dates(parsed, typed, hints, orders)) is not None:
                typed.values = values.take(self._places)
        elif parsed and (values := settled_numbers(parsed, typed, hints, marks)) is not None:
            if (endless := fits(parsed.texts, _INFINITY)).any():
                values = _merged(values, where(endless, parsed.texts).cast(pa.float64()))
            typed.values = self._with_stored(values.take(self._places))
        _doubt_day_numbers(typed)
        return typed

    def _with_stored(self, values: Array) -> Array:
        if self._stored is None:
            return values
        exact = where(self._stored, self._typed.cells.texts)
        whole = fits(exact, r"-?\d{1,18}")[self._stored].all()
        return _merged(values, exact.cast(pa.int64() if whole else pa.float64()))


def _merged(one: Array, other: Array) -> Array:
    kind = one.type if one.type == other.type else pa.float64()
    return pc.coalesce(one.cast(kind, safe=False), other.cast(kind, safe=False))


def _doubt_day_numbers(column: Typed) -> None:
    if column.values.type in (pa.int64(), pa.float64()) and _NAME_OF_A_DATE.search(column.name):
        low, high = pc.min_max(column.values).as_py().values()
        if low and DAY_NUMBERS[0] < low <= high < DAY_NUMBERS[1]:
            column.doubts.append(
                f"{column.name} was read as numbers, which may be a spreadsheet's days: {low} "
                f"would be {DAY_ZERO + datetime.timedelta(low)}. Format the cells as dates."
            )


def typed_columns(names: Sequence[str], columns: Sequence[Cells], hints: Hints) -> list[Typed]:
    # Arrow lets go of the interpreter's lock.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        started = list(threads.map(_Column, names, columns))
        marks = {mark for column in started for mark in column.marks}
        orders = {order for column in started for order in column.orders}
        return list(threads.map(lambda column: column.finish(hints, marks, orders), started))
