"""Numbers stored as text, such as $1,200.50: when stripping the symbols is right, and when not."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from nbagent.tables.names import identifier
from nbagent.tables.values.numbers import MEASURE

_SIGN = "[$€£¥₹]"
_CODE = "(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD|kr)"
_PLAIN = re.compile(
    rf"\s*(?:{_SIGN}|{_CODE})?\s*-?{_SIGN}?(?!0\d)(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?"
    rf"\s*(?:%|{_SIGN}|{_CODE}|{MEASURE})?\s*"
)
# A decimal comma, an accountant's negative, a minus that is no hyphen, or a scale.
_MISREAD = r"\d,(?:\d{1,2}|\d{4,})(?:\D|$)|\d\.\d{3},|^\W*\(.*\d.*\)|[−–]|\d\s?(?:[kKmM]|bn)\b"


def is_plain_number(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text))


def units_of(numbers: Iterable[str]) -> set[str]:
    """In lower case and the singular."""
    return {re.sub(r"[\d\s.,+-]", "", text).lower().removesuffix("s") for text in numbers} - {""}


def holds_plain_numbers(values: pd.Series[Any]) -> bool:
    first = values.head(1000).dropna().head(50).tolist()
    return bool(first) and all(isinstance(text, str) and is_plain_number(text) for text in first)


def as_number(column: str) -> str:
    return f"regexp_replace({identifier(column)}, '[^0-9.-]', '', 'g')::DOUBLE"


def misread_example(values: pd.Series[Any]) -> str | None:
    """A value that would become another number if only its digits and points were kept."""
    if values.dtype.kind not in "OU":
        return None
    texts = values.dropna().astype(str)
    misread = texts[texts.str.contains(_MISREAD)]
    return misread.iloc[0] if len(misread) else None
