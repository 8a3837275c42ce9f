"""What a call spells out: the names of columns, and its numbers, dates and texts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from sqlglot import exp

from nbagent.core.errors import ToolError
from nbagent.core.grounding import stated_numbers
from nbagent.core.params import CHART_NAME, COLUMN_NAME, EXPRESSION, NEW_NAME
from nbagent.core.save_wording import TABLE_FILE
from nbagent.core.script import DoneCall, leaves
from nbagent.core.workspace import RESULT_NAME
from nbagent.tables import query
from nbagent.tools.catalog import catalog

DATE = re.compile(r"(?<!\d)((?:19|2\d)\d\d)[-/](\d\d?)(?:[-/]\d\d?(?:[ T]\d\d:[\d:.+]+)?)?(?!\d)")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_DATE_PART = re.compile(r"year|quarter|month|week|day|extract|date_?part|strftime", re.IGNORECASE)


@dataclass(frozen=True)
class Number:
    size: Decimal
    # It stands where a count of rows would: under a total, or in a call that reads no table.
    could_be_a_count: bool = False
    is_part_of_a_date: bool = False
    is_compared: bool = False


@dataclass
class Terms:
    is_query: bool
    # Squashed, as the repair of a misspelled column has them.
    names: set[str] = field(default_factory=set)
    numbers: list[Number] = field(default_factory=list)
    dates: list[re.Match[str]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


def terms_of(call: DoneCall, frames: Mapping[str, Any]) -> Terms:
    if call.name == "sql" and isinstance(text := call.args.get("query"), str):
        with suppress(ToolError):
            return _add_query(Terms(True), query.read_query(text, query.names_in(frames))[1], call)
    terms = Terms(is_query=False)
    for leaf in _values(call, terms, frames):
        if isinstance(leaf, str) and leaf.lower() not in map(str.lower, call.tables):
            terms.names |= {query.squashed(leaf), query.squashed(leaf.partition(".")[2])}
            terms.texts.append(TABLE_FILE.sub("", leaf))  # a suffix is no datum
            terms.dates += DATE.finditer(leaf)
            numbers = stated_numbers(DATE.sub(" ", RESULT_NAME.sub(" ", leaf)))
        else:
            numbers = [Decimal(str(leaf))] if type(leaf) in (int, float) else []
        terms.numbers += [Number(abs(n), not call.tables) for n in numbers if n.is_finite()]
    return terms


def _values(call: DoneCall, terms: Terms, frames: Mapping[str, Any]) -> Iterator[Any]:
    """The arguments that may be data. Those that name columns, or are SQL, go into `terms`."""
    built_in = {tool.name: tool for tool in catalog()} if not call.tools[call.name] else {}
    schemas = built_in[call.name].parameters["properties"] if call.name in built_in else {}
    for name, value in call.args.items():
        schema = str(schemas.get(name))
        if EXPRESSION in schema or (call.name, name) == ("database_query", "query"):
            for text in leaves(value):
                with suppress(ToolError):
                    whole = f"SELECT {text}" if EXPRESSION in schema else str(text)
                    _add_query(terms, query.read_query(whole, query.names_in(frames))[1], call)
                    terms.is_query = True
        elif COLUMN_NAME in schema:
            terms.names |= {query.squashed(str(leaf)) for leaf in leaves(value)}
        elif not any(mark in schema for mark in ("'enum'", NEW_NAME, CHART_NAME)):
            yield from leaves(value)


def _add_query(terms: Terms, tree: exp.Expr, call: DoneCall) -> Terms:
    terms.names |= {query.squashed(name) for name in _column_names(tree)}
    for literal in tree.find_all(exp.Literal):
        parent, text = literal.parent, literal.name
        if isinstance(parent, exp.Ordered | exp.Group) or literal.arg_key == "decimals":
            continue
        if literal.is_string and not _PLAIN_NUMBER.fullmatch(text):
            terms.texts.append(text)
            terms.dates += DATE.finditer(text)
            continue
        division = literal.find_ancestor(exp.Div)
        under_a_total = (
            division is not None
            and any(node is literal for node in division.expression.walk())
            and bool(division.this.find(exp.AggFunc))
        )
        dated = isinstance(parent, exp.Predicate) and bool(_DATE_PART.search(parent.sql("duckdb")))
        with suppress(ArithmeticError):
            number = Number(
                abs(Decimal(text)),
                could_be_a_count=under_a_total or not call.tables,
                is_part_of_a_date=dated,
                is_compared=isinstance(parent, exp.Predicate),
            )
            terms.numbers.append(number)
    return terms


def _column_names(tree: exp.Expr) -> Iterator[str]:
    for name in tree.find_all(exp.Identifier):
        replaces = name.parent and isinstance(name.parent.parent, exp.Star)
        defines = isinstance(name.parent, exp.Table | exp.TableAlias | exp.Alias) and not replaces
        if not defines and name.arg_key != "table":
            yield name.name
