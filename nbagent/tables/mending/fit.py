"""How well a query fits the prompt's words, for choosing among several. No sign is a fault."""

import math
import re

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft
from nbagent.tables.mending.stand_ins import another_measure
from nbagent.tables.mending.values import plain_spelling

IF_IT_FAILS, _IF_LACKING = 0.001, 0.2
_COUNTING = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = re.compile(r"(?<![\w.-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w%-]|\.\d)")
_ASKS_FOR_IDS = re.compile(r"(?i)\bids\b|\bid(?:,| and| of)")
_MAY_COUNT = re.compile(
    r"(?i)#|\b(?:how|count\w*|number|no\.|nr|num|total|tally|amount|size|distinct|unique|different"
    r"|any|is|are)\b"
)
_SAY_NOTHING = stems("id no name code number type of in the has data ref list")
_TESTS = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.GT, exp.LT, exp.GTE, exp.LTE)


def _said(draft: Draft) -> set[str]:
    return draft.words | stems(draft.earlier)


def _idle_joins(draft: Draft) -> int:
    """Tables that lead to no other, and that the prompt and the other clauses pass over."""
    idle, said = 0, _said(draft)
    for select in draft.selects():
        joins = select.args.get("joins") or []
        uses = (use for use in select.find_all(exp.Column) if not use.find_ancestor(exp.Join))
        read = {table for use in uses for _, table in draft.owners(use)}
        words = stems(" ".join(read))
        for join in joins[::-1]:
            table = draft.frame_of(join.this)
            if table and table not in read and not (stems(table) - words - _SAY_NOTHING) & said:
                idle += 1
            elif join.args.get("on"):
                read |= {t for use in join.find_all(exp.Column) for _, t in draft.owners(use)}
            else:
                break
    return idle


def _unsaid_columns(draft: Draft) -> int:
    shown = {use.name for part in draft.tree.expressions for use in part.find_all(exp.Column)}
    return sum(bool(own := stems(name) - _SAY_NOTHING) and not own & _said(draft) for name in shown)


def _unsaid_values(draft: Draft) -> int:
    said, prompt = _said(draft), plain_spelling(draft.prompt).replace(",", "")
    said |= {"0", "1", *(str(n) for n, word in enumerate(_COUNTING) if stems(word) <= said)}
    # A part of a date is given in other words.
    tests = (
        t for t in draft.tree.find_all(*_TESTS) if isinstance(t.this, exp.Column | exp.AggFunc)
    )
    values = (v for test in tests for v in test.iter_expressions() if isinstance(v, exp.Literal))
    texts = {plain_spelling(value.name.strip("%")) for value in values}
    return sum(not (text in prompt or stems(text) & said) for text in texts)


def _unused_numbers(draft: Draft) -> int:
    query = draft.tree.sql("duckdb")
    return sum(number.replace(",", "") not in query for number in _NUMBER.findall(draft.prompt))


def _unused_names(draft: Draft) -> int:
    """The words that name a table or a column, and that nothing in the query has."""
    columns = (c.name for table in draft.own_tables for c in draft.columns(table).values())
    names = (stems(name) - _SAY_NOTHING for name in (*draft.own_tables, *columns))
    named = {word for words in names if words <= draft.words for word in words}
    read = [node.name for node in draft.tree.find_all(exp.Table, exp.Column, exp.Literal)]
    read += [c.name for s in draft.selects() if s.is_star for c in draft.columns_in(s)]
    return len(named - stems(" ".join(read)))


def _longer_names(draft: Draft) -> int:
    """Asked for the fee, a model may take `lab_fee`, though there is a `fee`."""
    count = 0
    for use in draft.tree.find_all(exp.Column):
        for _, table in draft.owners(use)[:1] if stems(use.name) - _said(draft) else ():
            unused = (
                c.name for c in draft.columns(table).values() if c.name.lower() not in draft.used
            )
            count += stems(use.name) & draft.words in map(stems, unused)
    return min(count, 1)


def _missing_ids(draft: Draft) -> int:
    shown = [use.name for part in draft.tree.expressions for use in part.find_all(exp.Column)]
    is_read = any(name.lower().endswith("id") for name in shown) or draft.tree.is_star
    return bool(_ASKS_FOR_IDS.search(draft.prompt) and not is_read)


def _unasked_count(draft: Draft) -> int:
    shown = [part.unalias() for part in draft.tree.expressions]
    is_one_count = [*map(type, shown)] == [exp.Count] and not draft.tree.args.get("group")
    return is_one_count and not _MAY_COUNT.search(f"{draft.earlier} {draft.prompt}")


def _stand_ins(draft: Draft) -> int:
    return isinstance(draft.tree, exp.Select) and any(another_measure(draft, draft.tree))


def _unsaid_operands(draft: Draft) -> int:
    """Asked for one column's total, a model may multiply it by another."""
    said = _said(draft)
    for product in draft.tree.find_all(exp.Mul):
        names = [stems(side.name) for side in product.flatten() if isinstance(side, exp.Column)]
        if any(name <= said for name in names) and any(not name & said for name in names):
            return 1
    return 0


_FACTORS = {
    _stand_ins: 0.1,
    _unsaid_operands: 0.2,
    _unasked_count: 0.1,
    _longer_names: 0.1,
    _missing_ids: 0.3,
    _idle_joins: 0.2,
    _unsaid_columns: 0.6,
    _unsaid_values: 0.3,
    _unused_numbers: 0.1,
    _unused_names: 0.4,
}


def _asks_for_what_is_lacking(draft: Draft) -> bool:
    names = (stems(use.name) for select in draft.selects() for use in draft.strays(select))
    return any(words and words <= draft.words - draft.schema_words for words in names)


def fit(draft: Draft, can_run: bool) -> float:
    if not can_run:
        # Its error lets the model decline. Any query that runs has put another column in its place.
        return _IF_LACKING if _asks_for_what_is_lacking(draft) else IF_IT_FAILS
    return math.prod(factor ** count(draft) for count, factor in _FACTORS.items())
