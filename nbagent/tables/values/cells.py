"""A column as a file has it, and as it was read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from nbagent.core.wording import shorten
from nbagent.tables.values.arrays import Array, Mask, tidied
from nbagent.tables.values.dates import Dates
from nbagent.tables.values.numbers import DecimalMark, Numbers

# Missing only among numbers, dates or truth values: NA is also Namibia.
MISSING_MARKS = r"(?i)|-+|[–—.?]|n/?a|n\.a\.|#n/a|#nv|nan|nat|null|none|\\n|\p{Sc} ?-|- ?\p{Sc}"
_SAMPLE = 500


@dataclass(frozen=True)
class Cells:
    # Missing where a cell is empty.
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

    def stays_text(self, reason: str) -> None:
        self.doubts.append(f"{self.name} was left as text: {reason}.")


def quote(text: str) -> str:
    return repr(shorten(text, 40))


def sample_of(texts: Array) -> Array:
    present = texts.drop_null()
    return present.take(np.linspace(0, len(present) - 1, min(len(present), _SAMPLE)).astype(int))


def is_value(texts: Array) -> Mask:
    """Whether each is a number or a date, as opposed to a label."""
    tidy = tidied(texts)
    return Numbers(tidy).readable | Dates(tidy).readable


def likely_type(values: Any) -> str:
    """Whether a pandas column of texts mostly holds dates or numbers, and no codes."""
    first = values.head(_SAMPLE).dropna() if values.dtype.kind in "OU" else []
    texts = tidied(pa.array([text for text in first if isinstance(text, str)], pa.string()))
    if len(texts) and Dates(texts).readable.mean() > 0.5:
        return "date"
    numbers = Numbers(texts)
    return (
        "number"
        if len(texts) and numbers.readable.mean() > 0.5 and not numbers.identifiers.any()
        else ""
    )
