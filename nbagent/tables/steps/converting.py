"""Changing a column's type, with the rows that will not go as rejects."""

from functools import partial
from typing import Any, Literal

import pyarrow as pa

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural, shorten
from nbagent.tables.names import literal, quoted
from nbagent.tables.steps.deriving import derived, surveyed
from nbagent.tables.steps.fields import Field
from nbagent.tables.steps.step import Step
from nbagent.tables.values.converting import Conversion, Target, findings
from nbagent.tables.values.dates import Order
from nbagent.tables.values.numbers import DecimalMark

_VALUE, _REASON = "_nbagent_value", "_nbagent_reason"


def _found(kind: str, every: set[str]) -> list[str]:
    return sorted(item.partition(" ")[2] for item in every if item.startswith(f"{kind} "))


def _for_dates(field: Field, found: set[str], dayfirst: bool | None, step: Step) -> Conversion:
    orders = set()
    for mark in "/-.":
        proven = {order[1] == "1" for order in _found("order", found) if order[0] == mark}
        if dayfirst is not None and proven == {not dayfirst}:
            step.context.warn(
                f"{field.name} has dates that do not fit dayfirst={dayfirst}, so they were all "
                f"read with the {'month' if dayfirst else 'day'} first."
            )
        usual = True if mark == "." and not proven else None
        settled = min(proven) if len(proven) == 1 else usual if dayfirst is None else dayfirst
        orders |= set() if settled is None else {Order(mark, settled)}
    if "century" in found:
        step.context.warn(f"{field.name} has years of two digits, read as 1950 to 2049.")
    zones = _found("zone", found)
    zone = zones[0] if len(zones) == 1 and step.engine.kind == "pandas" else "UTC"
    return Conversion("date", orders=frozenset(orders), zone=zone if zones else None)


def _for_numbers(
    field: Field, to: Target, found: set[str], decimal: DecimalMark | None, step: Step
) -> Conversion:
    if len(units := _found("unit", found)) > 1:
        raise ToolError(
            f"{field.name} mixes {listing(unit or 'plain numbers' for unit in units)}, which one "
            "column of numbers cannot tell apart. Put the unit in a column of its own first."
        )
    marks = ["."] if field.family == "number" else [decimal] if decimal else _found("mark", found)
    if not marks and "comma" in found:
        step.context.warn(
            f"In {field.name}, a comma was read as thousands. Give decimal if it is not."
        )
    if "zeros" in found:
        step.context.warn(f"{field.name} had leading zeros, which a number does not keep.")
    return Conversion(to, None if len(marks) > 1 else "," if marks == [","] else ".")


def convert_column(
    frame: Any,
    column: str,
    to: Target | Literal["text"],
    dayfirst: bool | None,
    decimal: DecimalMark | None,
    keep_rows: bool,
    context: ToolContext,
) -> Any:
    step = Step(context, frame)
    field, reason = step.source.field(column), step.source.free_name("reason")
    if to in ("text", field.family) or (to == "integer" and field.is_whole):
        same = step.result({field.name: field.text} if to == "text" else {})
        return step.finish(same, rejects=step.result({reason: "''"}, "FALSE"))
    if field.family not in ("text", "number"):
        raise ToolError(f"{field.name} is a {field.type} column, and cannot be converted to {to}.")
    found = surveyed(step, field, partial(findings, to))
    if to == "date":
        conversion = _for_dates(field, found, dayfirst, step)
    else:
        conversion = _for_numbers(field, to, found, decimal, step)
    both = Step(
        context, derived(step, field, conversion, {_VALUE: conversion.type, _REASON: pa.string()})
    )
    why, own = f"CAST({quoted(_REASON)} AS VARCHAR)", (_VALUE, _REASON)
    faults = both.engine.fetch(
        f"SELECT {why} AS why, count(*) AS n, min({field.text}) AS example FROM {both.source.sql}"
        f" WHERE {why} IS NOT NULL GROUP BY 1 ORDER BY 1"
    )
    for fault in faults.to_pylist():
        context.warn(
            f"{plural(fault['n'], 'value')} of {field.name} could not be converted, and "
            f"{'became missing' if keep_rows else 'the rows were set aside'}: "
            f"{shorten(fault['example'], 40)!r} {fault['why']}."
        )
    kept = "TRUE" if keep_rows else f"{why} IS NULL"
    return step.finish(
        both.result({field.name: quoted(_VALUE)}, kept, own),
        rejects=both.result(
            {reason: f"{literal(field.name + ' ')} || {why}"}, f"{why} IS NOT NULL", own
        ),
    )
