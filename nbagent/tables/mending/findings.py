"""Signs that a query answers another question, with advice that a small model can follow."""

import calendar
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from sqlglot import exp

from nbagent.core.intent import Slip
from nbagent.core.wording import listing, shorten, stems
from nbagent.tables.mending.draft import Draft
from nbagent.tables.mending.homing import matches_of, unmatched_lists
from nbagent.tables.mending.periods import missing_periods
from nbagent.tables.mending.shapes import SHAPE_CHECKS
from nbagent.tables.mending.shares import whole_shares
from nbagent.tables.mending.spellings import IN_ANY_SPELLING, is_excluded
from nbagent.tables.mending.stand_ins import another_measure, another_subject, passed_over_measure
from nbagent.tables.mending.values import plain_spelling, sought_texts, texts_of
from nbagent.tables.mentions import phrases_in
from nbagent.tables.names import identifier, literal

_MOST_COMPARED, _FEW = 5000, 12
_MONTHS = {name.lower(): n for n, name in enumerate(calendar.month_name) if name}
_PERIOD = re.compile(
    r"(?i)(?<!\bas )(?<!start )(?<!end )(?<!beginning )(?<!\d(?:st|nd|rd|th) )"
    rf"\b(?:in|for|during|of) (?:(?P<month>{'|'.join(_MONTHS)})|q(?P<quarter>[1-4]))\b"
    r"(?: (?P<year>\d{4}))?(?! \d|,? (?:and|or|to|through|vs)\b)"
)
_OF_A_PERIOD = re.compile(r"(?i)month|quarter|between|like|strftime|<.*>|>.*<")


def _absent_values(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    for text, table, column in sought_texts(draft):
        stored = texts_of(column)
        if not stored or text.name in stored or text.find_ancestor(exp.Case):
            continue
        spellings = {plain_spelling(value): value for value in stored[:_MOST_COMPARED]}
        near = [spellings[v] for v in get_close_matches(plain_spelling(text.name), spellings, 3)]
        is_made_up = plain_spelling(text.name) not in plain_spelling(draft.prompt)
        choices = listing(literal(shorten(value, 40)) for value in near or sorted(stored))
        # Sent back for a value that the user typed, a model would take some other.
        is_mendable = near or (is_made_up and len(stored) <= _FEW)
        yield Slip(
            f"No row of {table} has {literal(shorten(text.name, 40))} in {column.name}.",
            f"{identifier(column.name)} has {choices}." if is_mendable else "",
        )


def _unused_values(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    query, schema = plain_spelling(draft.tree.sql("duckdb")), draft.schema_words
    phrases = {phrase for phrase in phrases_in(draft.prompt) if stems(phrase) - schema}
    said = {
        column.name: values
        for column in draft.columns_in(select)
        if (values := [value for value in texts_of(column) if plain_spelling(value) in phrases])
    }
    tests = {name: "NOT IN " * is_excluded(own[0], draft.prompt) for name, own in said.items()}
    filters = (
        f"{identifier(name)} {tests[name]}({listing(map(literal, own))})"
        for name, own in said.items()
    )
    advice = f"Filter on {' and '.join(filters)}."
    for name, (value, *_) in said.items():
        if name.lower() not in draft.used and plain_spelling(value) not in query:
            yield Slip(f"The prompt says “{value}”, and the query does not look at {name}.", advice)


def _unrelated_lists(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    for sought, (table, listed) in unmatched_lists(draft):
        keys = matches_of(draft, *sought)
        if keys and (table, listed.name) not in keys:
            choices = listing(f"{identifier(home)}.{identifier(name)}" for home, name in keys)
            yield Slip(
                f"No {sought[1].name} is in {table}.{listed.name}.",
                f"Match {identifier(sought[1].name)} with {choices}.",
            )


def _exact_spelling(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    said = IN_ANY_SPELLING.search(draft.prompt)
    if said and not select.find(exp.Lower, exp.Upper, exp.ILike):
        text = f"The prompt says “{said[0]}”, and the query compares texts as they are."
        yield Slip(text, "Use LOWER(TRIM(…)).")


def _missing_period(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    dates, period = draft.dates_in(select), _PERIOD.search(draft.prompt)
    dates = [name for name in dates if name.lower() in draft.used] or dates
    if not period or len(dates) != 1 or stems(period[0][3:]) & stems(" ".join(draft.used)):
        return
    query, date = draft.tree.sql("duckdb"), identifier(dates[0])
    part, number = "QUARTER", period["quarter"]
    if period["month"]:
        part, number = "MONTH", _MONTHS[period["month"].lower()]
    is_open_ended = re.search(r"(?i)^[^<]*MONTH\([^)]*\) >[^<]*$", query)
    if is_open_ended or not _OF_A_PERIOD.search(query):
        year = f"YEAR({date}) = {period['year']} AND " * bool(period["year"])
        yield Slip(
            f"The prompt says “{period[0]}”, and the query does not keep to that.",
            f"Use {year}{part}({date}) = {number}.",
        )


_CHECKS: tuple[Callable[[Draft, exp.Select], Iterator[Slip]], ...] = (
    _absent_values,
    _unused_values,
    _unrelated_lists,
    _missing_period,
    missing_periods,
    whole_shares,
    *SHAPE_CHECKS,
    _exact_spelling,
    passed_over_measure,
    another_measure,
    another_subject,
)


def findings(draft: Draft) -> Iterator[Slip]:
    if isinstance(select := draft.tree, exp.Select) and select.args.get("from_"):
        for check in _CHECKS:
            yield from check(draft, select)
