"""Choosing each column's type from all of its texts. A column that is in doubt stays text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.core.wording import listing, plural, shorten
from nbagent.tables.values.arrays import Array, Mask, first, fits, mask, tidied, where
from nbagent.tables.values.dates import Dates, Order
from nbagent.tables.values.numbers import MOST_DIGITS, DecimalMark, Numbers

# Missing only among numbers, dates or truth values: NA is also Namibia.
MISSING_MARKS = r"(?i)|-+|[–—.?]|n/?a|n\.a\.|#n/a|#nv|nan|nat|null|none|\\n|\S{1,3} -|- \S"
_TRUE, _FALSE = "(?i)true|wahr|vrai|verdadero", "(?i)false|falsch|faux|falso"
_PLAIN_NUMBER = rf"-?(?:0|[1-9]\d{{0,{MOST_DIGITS - 1}}})(?:\.\d+(?:[eE][+-]\d\d?)?)?"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_INFINITY = "(?i)[+-]?inf(?:inity)?"
# Among numbers, these show a column of codes, and not a slip.
_CODE = r"[A-Za-z]+[-_/]?\d+|\d+[A-Za-z]|\d+[-/]\d+"
_SAMPLE = 500
_MOSTLY = 0.6


@dataclass(frozen=True)
class Cells:
    """A column as a file has it, with nothing where a cell is empty."""

    texts: Array
    # Where a workbook or JSON held a real number, which the text spells as Python does.
    stored: Mask | None = None

    def take(self, rows: Mask) -> "Cells":
        return Cells(self.texts.filter(rows), None if self.stored is None else self.stored[rows])


@dataclass(frozen=True)
class Hints:
    """What the user said, and what the file's separator suggests."""

    dayfirst: bool | None = None
    decimal: DecimalMark | None = None
    decimal_comma_likely: bool = False


@dataclass
class Typed:
    name: str
    cells: Cells
    values: Array
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def quote(text: str) -> str:
    return repr(shorten(text, 40))


def sample_of(texts: Array) -> Array:
    present = texts.drop_null()
    return present.take(np.linspace(0, len(present) - 1, min(len(present), _SAMPLE)).astype(int))


def is_value(texts: Array) -> Mask:
    """Whether each is a number or a date, as opposed to a label."""
    tidy = tidied(texts)
    return Numbers(tidy).readable | Dates(tidy).readable


class _Column:
    """Read in two passes, since one column's 31/01 or 80,25 settles another's."""

    def __init__(self, name: str, cells: Cells) -> None:
        self.typed = Typed(name, cells, cells.texts)
        self.marks: set[DecimalMark] = set()
        self.orders: set[Order] = set()
        self._parsed: Numbers | Dates | None = None
        sample = sample_of(cells.texts)
        if len(sample) and not self._read_plain(sample):
            self._take_apart(tidied(sample))

    def _read_plain(self, sample: Array) -> bool:
        """What programs write, at the speed of a cast."""
        texts = self.typed.cells.texts
        for pattern in (_PLAIN_NUMBER, _ISO_DATE):
            if (
                fits(sample, pattern).all()
                and fits(texts, pattern).sum() == len(texts) - texts.null_count
            ):
                break
        else:
            return False
        if pattern == _ISO_DATE:
            try:
                self.typed.values = texts.cast(pa.timestamp("us"))
            except pa.ArrowInvalid:
                return False
        elif not pc.any(pc.match_substring(texts, ".")).as_py():
            self.typed.values = texts.cast(pa.int64())
        elif self.typed.cells.stored is None and Numbers(sample).proven:
            self.typed.values, self.marks = texts.cast(pa.float64()), {"."}
        else:
            return False
        return True

    def _take_apart(self, sample: Array) -> None:
        sample = sample.filter(~fits(sample, MISSING_MARKS))
        if len(sample) and (is_value(sample) | fits(sample, f"{_TRUE}|{_FALSE}")).mean() < _MOSTLY:
            return
        cells = self.typed.cells
        written = cells.texts if cells.stored is None else where(~cells.stored, cells.texts)
        distinct = written.dictionary_encode()
        self._places, self._texts = distinct.indices, tidied(distinct.dictionary)
        self._present = ~fits(self._texts, MISSING_MARKS)
        self._stored = cells.stored is not None and bool(cells.stored.any())
        if not self._present.any() and not self._stored:
            return
        truths = fits(self._texts, _TRUE)
        if not self._stored and (truths | fits(self._texts, _FALSE) | ~self._present).all():
            self._accept(where(self._present, pa.array(truths)))
        elif not self._stored and len(sample) and Dates(sample).readable.mean() >= _MOSTLY:
            self._parsed = dates = Dates(self._texts)
            self.orders = dates.proven if self._all(dates.readable, "date") else set()
        elif not (numbers := Numbers(self._texts)).identifiers.any():
            self._parsed = numbers
            readable = numbers.readable | fits(self._texts, _INFINITY)
            self.marks = numbers.proven if self._all(readable, "number") else set()

    def _all(self, readable: Mask, kind: str) -> bool:
        odd = self._present & ~readable
        if odd.any():
            self._parsed = None
            count = int(mask(pa.array(odd).take(self._places)).sum())
            texts = self.typed.cells.texts
            few = count <= (1 - _MOSTLY) * (len(texts) - texts.null_count)
            if few and not (kind == "number" and fits(self._texts, _CODE)[odd].all()):
                example = quote(first(self._texts, odd))
                self._stays_text(
                    f"it has {plural(count, 'value')}, such as {example}, that is no {kind}"
                )
        return not odd.any()

    def _stays_text(self, reason: str) -> None:
        self.typed.doubts.append(f"{self.typed.name} was left as text: {reason}.")

    def _accept(self, values: Array) -> None:
        self.typed.values = values.take(self._places)

    def finish(self, hints: Hints, marks: set[DecimalMark], orders: set[Order]) -> Typed:
        """`marks` and `orders` are what the whole file proves."""
        if isinstance(self._parsed, Numbers):
            self._finish_numbers(self._parsed, hints, marks)
        elif isinstance(self._parsed, Dates):
            self._finish_dates(self._parsed, hints, orders)
        return self.typed

    def _finish_numbers(self, numbers: Numbers, hints: Hints, marks: set[DecimalMark]) -> None:
        if len(units := numbers.units) > 1:
            return self._stays_text(
                f"it mixes {listing(unit or 'plain numbers' for unit in units)}"
            )
        two_ways = first(self._texts, numbers.two_ways) if numbers.two_ways.any() else None
        if two_ways and len(self.marks) > 1 and not hints.decimal:
            return self._stays_text(
                f"it has decimal points and decimal commas, so {quote(two_ways)} may be thousands "
                "or a decimal. Give decimal='.' or decimal=','"
            )
        known = hints.decimal or _only(self.marks) or _only(marks)
        decimal = known or ("," if hints.decimal_comma_likely and "," in (two_ways or "") else ".")
        if two_ways and not known and ("," in two_ways or hints.decimal_comma_likely):
            readings = (
                ("a decimal", "thousands") if decimal in two_ways else ("thousands", "a decimal")
            )
            self.typed.doubts.append(
                f"In {self.typed.name}, {quote(two_ways)} was read as {readings[0]}, and may be "
                f"{readings[1]}. Give decimal='.' or decimal=',' to settle it."
            )
        if units == ["%"]:
            self.typed.notes.append(f"{self.typed.name} is a fraction: 12% was read as 0.12.")
        values = numbers.read(decimal)
        if (endless := fits(self._texts, _INFINITY)).any():
            values = _merged(values, where(endless, self._texts).cast(pa.float64()))
        self._accept(values)
        if (stored := self.typed.cells.stored) is not None and self._stored:
            exact = where(stored, self.typed.cells.texts)
            whole = fits(exact, r"-?\d{1,18}")[stored].all()
            exact = exact.cast(pa.int64() if whole else pa.float64())
            self.typed.values = _merged(self.typed.values, exact)
        return None

    def _finish_dates(self, dates: Dates, hints: Hints, in_file: set[Order]) -> None:
        if 0 < dates.zoned.sum() < dates.readable.sum():
            return self._stays_text("only some of its times have a time zone")
        values = dates.read(
            {order for mark in "/-." for order in self._order(mark, hints, in_file)}
        )
        if (unsettled := dates.readable & mask(values.is_null())).any():
            return self._stays_text(
                f"{quote(first(self._texts, unsettled))} may have the day or the month first. "
                "Give dayfirst=True or dayfirst=False"
            )
        if {order.day_first for order in self.orders} == {
            not hints.dayfirst
        } and hints.dayfirst is not None:
            self.typed.doubts.append(
                f"{self.typed.name} has dates that cannot have dayfirst={hints.dayfirst}, so all of "
                f"it was read with the {'month' if hints.dayfirst else 'day'} first."
            )
        if dates.doubtful_century.any():
            self.typed.doubts.append(
                f"{self.typed.name} has years of two digits, as in "
                f"{quote(first(self._texts, dates.doubtful_century))}. They were read as 1950 to 2049."
            )
        return self._accept(values)

    def _order(self, mark: str, hints: Hints, in_file: set[Order]) -> set[Order]:
        """The first source that gives one order. Nobody puts the month first before a point."""
        own, others = ({o for o in orders if o.mark == mark} for orders in (self.orders, in_file))
        given = set() if hints.dayfirst is None else {Order(mark, hints.dayfirst)}
        usual = {Order(".", True)} if mark == "." and not others else set()
        return next((orders for orders in (own, given, others, usual) if len(orders) == 1), set())


def _only(marks: set[DecimalMark]) -> DecimalMark | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _merged(one: Array, other: Array) -> Array:
    kind = one.type if one.type == other.type else pa.float64()
    return pc.coalesce(one.cast(kind, safe=False), other.cast(kind, safe=False))


def typed_columns(
    names: Sequence[str], columns: Sequence[Cells], hints: Hints, check: Callable[[], None]
) -> list[Typed]:
    def start(name: str, cells: Cells) -> _Column:
        check()
        return _Column(name, cells)

    # Arrow lets go of the interpreter's lock.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        started = list(threads.map(start, names, columns))
        marks = {mark for column in started for mark in column.marks}
        orders = {order for column in started for order in column.orders}
        return list(threads.map(lambda column: column.finish(hints, marks, orders), started))
