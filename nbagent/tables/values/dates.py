"""Dates and times in any common spelling, with day and month never swapped by guess."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nbagent.tables.values.arrays import Array, Mask, fits, groups, where

Integers = NDArray[np.int64]

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4], name[:5])
    if spelling != "jui"
}
_ORDINAL = "(?:st|nd|rd|th|er)?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?P<a>\d{{4}}|\d\d?|\pL+){_ORDINAL}(?P<mark>[-/., 年])[. ]?(?:de |of )?"
    rf"(?P<b>\d\d?|\pL+){_ORDINAL}[-/., 月]{{1,3}}(?:de )?(?P<c>\d{{4}}|\d\d?)日?"
)
_TIME = (
    r"(?:t|,? |,? at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?P<zone>z|utc|gmt|(?P<east>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?))?"
)
_FIRST_SHORT_YEAR = 1950
# Read either way, such a year is within a lifetime.
_DOUBTFUL_SHORT_YEARS = range(30, 70)
_NANOSECOND_YEARS = range(1678, 2262)


def _integers(texts: Array) -> Integers:
    return np.asarray(where(fits(texts, r"\d+"), texts).cast(pa.int64()).fill_null(0))


def _months(names: Array) -> Integers:
    places = pc.index_in(names, pa.array(list(_MONTHS))).fill_null(len(_MONTHS))
    return np.asarray(np.take([*_MONTHS.values(), 0], places.to_numpy()))


@dataclass(frozen=True)
class Order:
    """What the dates with one separator show of their order."""

    mark: str
    day_first: bool


class Dates:
    """Tidied texts, taken apart. Any of them may be no date."""

    def __init__(self, texts: Array) -> None:
        self.texts = texts
        self._parts = parts = groups(pc.utf8_lower(texts), f"{_DATE}(?:{_TIME})?")
        a, b, c = (_integers(parts[name]) for name in "abc")
        named_a, named_b = _months(parts["a"]), _months(parts["b"])
        self._marks = np.asarray(parts["mark"].fill_null("")).astype("U1")
        year_first = fits(parts["a"], r"\d{4}")
        self._short = ~year_first & fits(parts["c"], r"\d\d")
        short_year = _FIRST_SHORT_YEAR + (c - _FIRST_SHORT_YEAR) % 100
        self._year = np.select([year_first, self._short], [a, short_year], c)
        numeric = ~year_first & (named_a == 0) & (named_b == 0)
        # Not a version such as 1.2.10, nor numbers in a list.
        padded = fits(parts["a"], r"\d\d") & fits(parts["b"], r"\d\d")
        shaped = np.isin(self._marks, ["/", "-"]) | ((self._marks == ".") & (padded | ~self._short))
        self._numeric = numeric & shaped & (a > 0) & (b > 0)
        month_b = np.where(named_b > 0, named_b, b)
        self._month = np.select([named_a > 0, numeric & ~shaped], [named_a, 0], month_b)
        self._day = np.select([year_first, named_a > 0], [c, b], a)

    def _days(self, swapped: Mask) -> tuple[NDArray[Any], Mask]:
        month = np.where(swapped, self._day, self._month)
        day = np.where(swapped, self._month, self._day)
        start = ((self._year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = start.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
        real = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == start)
        return days, real & (self._year >= 1000) & self._clock[1]

    @cached_property
    def _clock(self) -> tuple[Integers, Mask]:
        """Seconds since midnight."""
        hour, minute, second = (_integers(self._parts[n]) for n in ("hour", "minute", "second"))
        morning, afternoon = fits(self._parts["half"], "a"), fits(self._parts["half"], "p")
        real = (hour < np.where(morning | afternoon, 13, 24)) & (minute < 60) & (second < 60)
        hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
        return (hour * 60 + minute) * 60 + second, real

    @cached_property
    def _ways(self) -> tuple[Mask, Mask]:
        """Which are dates as they stand, with the day first, and which with the month first."""
        as_written = self._days(np.zeros_like(self._numeric))[1]
        return as_written, self._days(self._numeric)[1] & self._numeric

    @property
    def readable(self) -> Mask:
        return self._ways[0] | self._ways[1]

    @property
    def two_ways(self) -> Mask:
        return np.asarray(self._ways[0] & self._ways[1] & (self._day != self._month))

    @cached_property
    def proven(self) -> set[Order]:
        day, month = self._ways
        return {
            Order(str(mark), day_first)
            for day_first, only in ((True, day & ~month & self._numeric), (False, month & ~day))
            for mark in np.unique(self._marks[only])
        }

    @property
    def doubtful_century(self) -> Mask:
        return self.readable & self._short & np.isin(self._year % 100, _DOUBTFUL_SHORT_YEARS)

    @property
    def zoned(self) -> Mask:
        return self.readable & fits(self._parts["zone"], ".+")

    def read(self, orders: set[Order]) -> Array:
        """Missing where `orders` has neither or both orders for a date that needs one."""
        day_first, month_first = (
            np.isin(self._marks, [order.mark for order in orders if order.day_first is wanted])
            for wanted in (True, False)
        )
        days, real = self._days(self._ways[1] & (~self._ways[0] | month_first))
        real &= ~(self.two_ways & (day_first == month_first))
        nanoseconds = _integers(pc.utf8_rpad(self._parts["fraction"], 9, "0"))
        fine = (nanoseconds % 1000).any() and np.isin(self._year[real], _NANOSECOND_YEARS).all()
        unit, fraction = ("ns", nanoseconds) if fine else ("us", nanoseconds // 1000)
        seconds = (self._clock[0] - self._offsets).astype("timedelta64[s]")
        days = np.where(real, days, np.datetime64(0, "D"))
        moments = days + seconds + fraction.astype(f"timedelta64[{unit}]")
        return pa.array(moments, mask=~real).cast(pa.timestamp(unit, self.zone))

    @cached_property
    def _offsets(self) -> Integers:
        hours, minutes = (_integers(self._parts[name]) for name in ("zone_hours", "zone_minutes"))
        seconds = (hours * 60 + minutes) * 60
        return np.where(fits(self._parts["east"], "-"), -seconds, seconds)

    @property
    def zone(self) -> str | None:
        """The one offset that all have, so that their days stay as written; else UTC."""
        offsets = np.unique(self._offsets[self.zoned]).tolist()
        if len(offsets) != 1 or not offsets[0]:
            return "UTC" if offsets else None
        hours, minutes = divmod(abs(offsets[0]) // 60, 60)
        return f"{'-' if offsets[0] < 0 else '+'}{hours:02}:{minutes:02}"
