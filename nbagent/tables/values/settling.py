"""Settling what can be read two ways, by the column, the user's word and the rest of the file."""

from nbagent.core.wording import listing
from nbagent.tables.values.arrays import Array, first, mask
from nbagent.tables.values.cells import Hints, Typed, quote
from nbagent.tables.values.dates import Dates, Order
from nbagent.tables.values.numbers import DecimalMark, Numbers

_GIVE_DECIMAL = "Give decimal='.' or decimal=','"


def _only(marks: set[DecimalMark]) -> DecimalMark | None:
    return next(iter(marks)) if len(marks) == 1 else None


def settled_numbers(
    numbers: Numbers, column: Typed, hints: Hints, in_file: set[DecimalMark]
) -> Array | None:
    if len(units := numbers.units) > 1:
        column.stays_text(f"it mixes {listing(unit or 'plain numbers' for unit in units)}")
        return None
    known = hints.decimal or _only(numbers.proven) or _only(in_file)
    if known or not numbers.two_ways.any():
        return numbers.read(known or ".")
    example = first(numbers.texts, numbers.two_ways)
    if numbers.proven:
        column.stays_text(
            f"it has decimal points and decimal commas, so {quote(example)} may be thousands or a "
            f"decimal. {_GIVE_DECIMAL}"
        )
        return None
    decimal: DecimalMark = "," if hints.decimal_comma_likely and "," in example else "."
    if "," in example or hints.decimal_comma_likely:
        read, other = ("a decimal", "thousands")[:: 1 if decimal in example else -1]
        column.doubts.append(
            f"In {column.name}, {quote(example)} was read as {read}, and may be {other}. "
            f"{_GIVE_DECIMAL}."
        )
    return numbers.read(decimal)


def _order(mark: str, dates: Dates, hints: Hints, in_file: set[Order]) -> set[Order]:
    """The first source that gives one order. Nobody puts the month first before a point."""
    own, others = ({o for o in orders if o.mark == mark} for orders in (dates.proven, in_file))
    given = set() if hints.dayfirst is None else {Order(mark, hints.dayfirst)}
    usual = {Order(".", True)} if mark == "." and not others else set()
    return next((orders for orders in (own, given, others, usual) if len(orders) == 1), set())


def settled_dates(dates: Dates, column: Typed, hints: Hints, in_file: set[Order]) -> Array | None:
    if 0 < dates.zoned.sum() < dates.readable.sum():
        column.stays_text("only some of its times have a time zone")
        return None
    values = dates.read({order for mark in "/-." for order in _order(mark, dates, hints, in_file)})
    if (unsettled := dates.readable & mask(values.is_null())).any():
        column.stays_text(
            f"{quote(first(dates.texts, unsettled))} may have the day or the month first. "
            "Give dayfirst=True or dayfirst=False"
        )
        return None
    shown = {order.day_first for order in dates.proven}
    if hints.dayfirst is not None and shown == {not hints.dayfirst}:
        column.doubts.append(
            f"{column.name} has dates that do not fit dayfirst={hints.dayfirst}, so all of it was "
            f"read with the {'month' if hints.dayfirst else 'day'} first."
        )
    if dates.doubtful_century.any():
        example = quote(first(dates.texts, dates.doubtful_century))
        column.doubts.append(
            f"{column.name} has years of two digits, as in {example}, read as 1950 to 2049."
        )
    return values
