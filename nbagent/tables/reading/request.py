"""What was asked of a read, and what has to be said about it."""

from collections.abc import Collection
from dataclasses import dataclass, field

from nbagent.tables.values.numbers import DecimalMark


@dataclass(frozen=True)
class Options:
    sheet: str | None = None
    dayfirst: bool | None = None
    decimal: DecimalMark | None = None
    # Counted from 1, as an editor or a spreadsheet shows it; 0 if there is none.
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    as_text: Collection[str] = ()
    lazy: bool = False


@dataclass
class Reading:
    """Of one file."""

    options: Options
    doubts: list[str] = field(default_factory=list)
    # What was done that needs no second look.
    notes: list[str] = field(default_factory=list)
