"""Texts as the type that a user asks for. Each that cannot be one gets a reason.

A column is read twice, since one batch's 31/01 or 80,25 settles another's.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.tables.values.arrays import Array, Mask, fits, mask, tidied, where, without
from nbagent.tables.values.dates import Dates, Order
from nbagent.tables.values.numbers import MOST_DIGITS, DecimalMark, Numbers
from nbagent.tables.values.typed import DAY_NUMBERS, DAY_ZERO, FALSE, TRUE

Target = Literal["number", "integer", "date", "boolean"]

_YES, _NO = (
    f"{TRUE}|(?i:y|yes|t|ja|oui|s[ií]|1(?:\\.0)?)",
    f"{FALSE}|(?i:n|no|f|nein|non|0(?:\\.0)?)",
)


def _distinct(values: Array) -> tuple[Array, Array]:
    encoded = values.cast(pa.string()).dictionary_encode()
    return tidied(encoded.dictionary), encoded.indices


def _dates(texts: Array) -> Dates:
    """20250331 and a spreadsheet's 45747 are dates too, once a date is asked for."""
    digits = without(texts, r"\.0$")
    compact = pc.replace_substring_regex(digits, r"^([12]\d{3})(\d\d)(\d\d)$", r"\1-\2-\3")
    days = where(fits(digits, r"\d{5}"), digits).cast(pa.int64()).fill_null(0).to_numpy()
    counted = (days > DAY_NUMBERS[0]) & (days < DAY_NUMBERS[1])
    spelled = pa.array(np.datetime64(DAY_ZERO) + days.astype("timedelta64[D]")).cast(pa.string())
    plain = pc.if_else(pa.array(fits(digits, r"\d{8}")), compact, texts)
    return Dates(pc.if_else(pa.array(counted), spelled, plain))


def findings(to: Target, values: Array) -> set[str]:
    texts = _distinct(values)[0]
    if to == "date":
        dates = _dates(texts)
        found = {f"order {order.mark}{int(order.day_first)}" for order in dates.proven}
        found |= {f"zone {dates.zone}"} if dates.zone else set()
        return found | ({"century"} if dates.doubtful_century.any() else set())
    if to == "boolean":
        return set()
    numbers = Numbers(texts, has_measures=True)
    found = {f"mark {mark}" for mark in numbers.proven} | {f"unit {u}" for u in numbers.units}
    found |= {"comma"} if (numbers.two_ways & fits(texts, ".*,.*")).any() else set()
    return found | ({"zeros"} if fits(texts, r"0\d+").any() else set())


@dataclass(frozen=True)
class Conversion:
    to: Target
    # None where the column has both, so that 1,234 cannot be read.
    decimal: DecimalMark | None = None
    orders: frozenset[Order] = frozenset()
    zone: str | None = None

    @property
    def type(self) -> Any:
        kinds = {"number": pa.float64(), "integer": pa.int64(), "boolean": pa.bool_()}
        return kinds.get(self.to, pa.timestamp("us", self.zone))

    def __call__(self, values: Array) -> list[Array]:
        """The new values, and the reasons."""
        texts, places = _distinct(values)
        read = {"date": self._as_dates, "boolean": self._as_truths}.get(self.to, self._as_numbers)
        new, faults = read(texts)
        blank = fits(texts, "|NaN|nan")
        reasons = np.select([blank, *faults.values()], ["", *faults], "")
        fine = (reasons == "") & ~blank
        new = where(fine, new).cast(self.type, safe=False)
        return [new.take(places), where(reasons != "", pa.array(reasons, pa.string())).take(places)]

    @staticmethod
    def _as_truths(texts: Array) -> tuple[Array, dict[str, Mask]]:
        return pa.array(fits(texts, _YES), pa.bool_()), {
            "is not yes or no": ~fits(texts, f"{_YES}|{_NO}")
        }

    def _as_dates(self, texts: Array) -> tuple[Array, dict[str, Mask]]:
        dates = _dates(texts)
        moments = dates.read(set(self.orders))
        return moments, {
            "is not a date": ~dates.readable,
            "may have the day or the month first (give dayfirst)": mask(moments.is_null()),
            "has no time zone, unlike the others": ~dates.zoned & bool(self.zone),
        }

    def _as_numbers(self, texts: Array) -> tuple[Array, dict[str, Mask]]:
        numbers = Numbers(texts, has_measures=True)
        floats = numbers.read(self.decimal or ".").cast(pa.float64(), safe=False)
        faults = {
            "is not a number": ~mask(pc.is_finite(floats)),
            "may have a decimal or thousands (give decimal)": numbers.two_ways & (not self.decimal),
        }
        large = mask(pc.greater_equal(pc.abs(floats), float(10**MOST_DIGITS)))
        if self.to == "number":
            return floats, faults | {"has too many digits": large & ~fits(texts, "(?i).*e.*")}
        exact = fits(texts, r"-?\d{1,18}")
        faults["is not a whole number"] = mask(pc.not_equal(floats, pc.floor(floats)))
        faults["has too many digits"] = large & ~exact
        wholes = where(~large, floats).cast(pa.int64(), safe=False)
        return pc.coalesce(where(exact, texts).cast(pa.int64()), wholes), faults
