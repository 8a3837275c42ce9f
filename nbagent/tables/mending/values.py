"""A value that is sought in the wrong column, and numbers that are stored as text."""

import re
from collections.abc import Iterator
from itertools import islice

from sqlglot import exp, parse_one

from nbagent.core.wording import one_line, shorten, stems
from nbagent.tables import text_numbers
from nbagent.tables.columns import Column, distinct
from nbagent.tables.links import MOST_TABLES
from nbagent.tables.mending.draft import Draft, is_an_alias, name_node
from nbagent.tables.names import literal

_MOST_DISTINCT = 200_000
_NO_NUMBER = {"", "null", "n/a", "na", "nan", "none"}
_WITH_DECIMAL_COMMAS = {"€", "eur", "kr", "sek", "nok", "dkk", "pln", "czk", "brl"}
_SPREADS = (exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.Variance, exp.VariancePop)
_ADDS_UP = (exp.Sum, exp.Avg, exp.Median, exp.Corr, exp.Mul, exp.Div, *_SPREADS)
_MIXES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Coalesce)


def texts_of(column: Column) -> list[str]:
    """The distinct values, if all are texts and not too many."""
    if column.values.dtype.kind not in "OU":
        return []
    texts = distinct(column.values)
    return texts if len(texts) <= _MOST_DISTINCT and all(isinstance(t, str) for t in texts) else []


def plain_spelling(text: str) -> str:
    return one_line(text).casefold()


def sought_texts(draft: Draft) -> Iterator[tuple[exp.Literal, str, Column]]:
    """Each text that a column is said to equal or not to, with that column and its table."""
    for test in list(draft.tree.find_all(exp.EQ, exp.NEQ, exp.In)):
        if stored := draft.stored(test.this):
            for text in test.expressions if isinstance(test, exp.In) else [test.expression]:
                if isinstance(text, exp.Literal) and text.is_string:
                    yield text, *stored


def _holders(draft: Draft, text: str) -> Iterator[tuple[str, Column, str]]:
    for table in islice(draft.own_tables, MOST_TABLES):
        for column in draft.columns(table).values():
            alike = [value for value in texts_of(column) if plain_spelling(value) == text]
            yield from ((table, column, value) for value in alike)


def mend_places(draft: Draft) -> None:
    """A value of the prompt's that is sought in one column, and stored only in another."""
    for test in list(draft.tree.find_all(exp.EQ, exp.Like, exp.ILike)):
        stored, select = draft.stored(test.this), test.parent_select
        if not (stored and select and test.expression.is_string):
            continue
        column, text = stored[1], plain_spelling(test.expression.name.strip("%"))
        is_number = column.values.dtype.kind in "iuf"
        is_doubtful = is_number or (texts_of(column) and not stems(column.name) <= draft.words)
        if not is_doubtful or not re.search(r"[^\W\d]", text) or not stems(text) <= draft.words:
            continue
        if any(text in plain_spelling(value) for value in texts_of(column)):
            continue
        holders = list(islice(_holders(draft, text), 2))
        # In the same table it may be the opposite, as a loser is of a winner.
        if len(holders) == 1 and (is_number or holders[0][0] != stored[0]):
            table, home, value = holders[0]
            alias = next((a for a, t in draft.sources(select).items() if t == table), table)
            use = exp.Column(this=name_node(home.name), table=name_node(alias))
            test.replace(exp.EQ(this=use, expression=exp.Literal.string(value)))
            draft.note(f"Looked for {literal(shorten(value, 60))} in {home.name}, which has it.")


def _is_a_number(side: exp.Expr) -> bool:
    """A model writes a bound as the column's values are, as in `price > '$30'`."""
    return side.is_number or (side.is_string and text_numbers.is_plain_number(side.name))


def _is_used_as_a_number(use: exp.Column, texts: list[str]) -> bool:
    around = use.parent
    if isinstance(around, _ADDS_UP):
        return True
    others = [side for side in around.iter_expressions() if side is not use] if around else []
    if isinstance(around, _MIXES) and all(map(_is_a_number, others)):
        return True
    # Texts of one length, such as years, sort as their numbers do.
    return isinstance(around, exp.Min | exp.Max | exp.Ordered) and len(set(map(len, texts))) > 1


def _has_one_unit(use: exp.Column, numbers: set[str]) -> bool:
    units = text_numbers.units_of(numbers)
    is_a_rate = "%" in units and isinstance(use.parent, exp.Mul | exp.Div)
    may_be_thousands = bool(units & _WITH_DECIMAL_COMMAS) and any(
        re.search(r"\.\d{3}\b", text) for text in numbers
    )
    return len(units) <= 1 and not (is_a_rate or may_be_thousands)


def mend_numbers(draft: Draft) -> None:
    for use in list(draft.tree.find_all(exp.Column)):
        select, stored = use.parent_select, draft.stored(use)
        if not (select and stored) or is_an_alias(use, select):
            continue
        texts = texts_of(stored[1])
        gaps = [text for text in texts if plain_spelling(text) in _NO_NUMBER]
        numbers = set(texts).difference(gaps)
        if not numbers or not _is_used_as_a_number(use, texts):
            continue
        around = use.parent.iter_expressions() if isinstance(use.parent, _MIXES) else ()
        bounds = [side for side in around if side.is_string]
        numbers |= {bound.name for bound in bounds}
        if all(map(text_numbers.is_plain_number, numbers)) and _has_one_unit(use, numbers):
            for bound in bounds:
                bound.replace(exp.Literal.number(re.sub("[^0-9.-]", "", bound.name)))
            # Stripping leaves nothing of a gap.
            number = f"regexp_replace({use.sql('duckdb')}, '[^0-9.-]', '', 'g')"
            number = f"nullif({number}, '')" if gaps else number
            use.replace(parse_one(f"{number}::DOUBLE", dialect="duckdb"))
            draft.note(f"Read {use.name}, which is text, as numbers.")
