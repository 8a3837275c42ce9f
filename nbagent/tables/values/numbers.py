"""Numbers written with separators, currency signs, percent signs or an accountant's minus."""

import re
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.tables.values.arrays import Array, Mask, fits, groups, mask, where, without

DecimalMark = Literal[".", ","]

# A float holds this many digits, and so does a spreadsheet. A longer integer is an identifier.
MOST_DIGITS = 15
_PARTS = r"(?P<before>\D*?)(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][+-]?\d{1,3})?)(?P<after>\D*)"
_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW"
_UNIT = re.compile(rf"[A-Z]{{0,2}}[$€£¥₹₩₽₺₪₫฿₦₱]|%|\b(?:{_CODES}|kr|Fr|zł|Kč|Ft)\b\.?(?!#)")
# None is a scale, as k, m and T may be.
MEASURE = (
    "(?:t|(?i:kg|g|lbs?|oz|tonnes?|km|cm|mm|mi|ft|ml|l|kwh?|h|hrs?|hours?|mins?|minutes?|days?"
    "|pcs|units?))"
)
_SAME_UNIT = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_SAME_UNIT |= {"hr": "h", "hour": "h", "minute": "min", "tonne": "t"}
_SIGNS = {"#": 1, "+#": 1, "-#": -1, "#-": -1, "(#)": -1}


def _grammar(decimal: str, thousands: str) -> str:
    grouped = (rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+" for mark in (thousands, " ", "'’"))
    lakhs = [r"[1-9]\d?(?:,\d\d)+,\d{3}"] * (thousands == ",")
    whole = "|".join([*grouped, *lakhs, r"\d+"])
    # 12E3 is more often a code than a number.
    exponent = rf"\d*[{decimal}]\d+[eE][+-]?\d+|\d+(?:e[+-]?|E[+-])\d+"
    return rf"(?:{whole})(?:[{decimal}]\d+)?|[{decimal}]\d+|{exponent}"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def _sign_and_unit(shape: str, has_measures: bool) -> tuple[int, str]:
    """Of what surrounds the digits, with # in their place. The sign is 0 if it is no number."""
    unit = _UNIT.search(shape)
    if has_measures and not unit and (measure := re.fullmatch(rf"(.?#) ?({MEASURE})\.?", shape)):
        name = measure[2].lower().removesuffix("s")
        return _sign_and_unit(measure[1], False)[0], _SAME_UNIT.get(name, name)
    rest = _UNIT.sub("", shape, count=1).replace(" ", "").replace("−", "-").replace("–", "-")
    return _SIGNS.get(rest, 0), _SAME_UNIT.get(unit[0], unit[0]) if unit else ""


class Numbers:
    """Tidied texts, taken apart. Any of them may be no number."""

    def __init__(self, texts: Array, has_measures: bool = False) -> None:
        """Unasked, 12 kg stays text: nothing else would say that the column is in kilograms."""
        parts = groups(texts, _PARTS)
        self._digits = parts["digits"]
        around = pc.binary_join_element_wise(parts["before"], parts["after"], "#")
        shapes = around.fill_null("").dictionary_encode()
        known = [_sign_and_unit(shape, has_measures) for shape in shapes.dictionary.to_pylist()]
        places = shapes.indices.to_numpy()
        self._signs = np.array([sign for sign, _ in known], dtype=np.int64)[places]
        self._units = np.array([unit for _, unit in known], dtype="U8")[places]
        self.texts = texts
        self.fitting = {
            mark: fits(self._digits, grammar) & (self._signs != 0)
            for mark, grammar in _GRAMMARS.items()
        }

    @cached_property
    def readable(self) -> Mask:
        return np.asarray(self.fitting["."] | self.fitting[","])

    @cached_property
    def proven(self) -> set[DecimalMark]:
        """Each decimal mark that some text cannot do without."""
        marks: tuple[DecimalMark, ...] = (".", ",")
        return {
            m for m, other in (marks, marks[::-1]) if (self.readable & ~self.fitting[other]).any()
        }

    @property
    def two_ways(self) -> Mask:
        """Such as 1,234."""
        marked = mask(pc.match_substring_regex(self._digits, "[.,]"))
        return np.asarray(self.fitting["."] & self.fitting[","] & marked)

    @property
    def identifiers(self) -> Mask:
        """Those that would not be the same as numbers: 007, a card's number, a phone's."""
        long = rf"\d{{{MOST_DIGITS + 1},}}"
        return self.readable & (
            fits(self._digits, rf"0\d+|{long}") | fits(self.texts, r"\+[\d ]{9,}")
        )

    @property
    def units(self) -> list[str]:
        """An amount may go without its currency's sign, but 5 beside 5% or 5 h is unclear."""
        zero = fits(self._digits, "[0.,]+")
        found = set(np.unique(self._units[self.readable & ~zero]).tolist())
        is_money = not any(re.fullmatch(f"%|pc|{MEASURE}", unit) for unit in found)
        return sorted(found - {""} if is_money else found)

    def read(self, decimal: DecimalMark) -> Array:
        """A text that fits only the other mark is read by that one. 12% is 0.12."""
        pointed = without(self._digits, "[, '’]")
        comma = pc.replace_substring(without(self._digits, "[. '’]"), ",", ".")
        by_point = self.fitting["."] if decimal == "." else ~self.fitting[","]
        plain = where(self.readable, pc.if_else(pa.array(by_point), pointed, comma))
        percent = self._units == "%"
        if percent.any():
            # Shifted as text, since dividing by 100 can round to another float.
            scaled = pc.binary_join_element_wise(plain, "e-2", "")
            plain = pc.if_else(pa.array(percent), scaled, plain)
            plain = where(~fits(plain, "(?i).*e.*e.*"), plain)
        whole = (fits(plain, r"\d{1,18}") | ~self.readable).all()
        return pc.multiply(plain.cast(pa.int64() if whole else pa.float64()), pa.array(self._signs))
