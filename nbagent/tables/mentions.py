"""The stored values that a prompt speaks of, where a table's description does not show them."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from nbagent.core.glimpse import Glimpse
from nbagent.core.wording import stems
from nbagent.tables.columns import columns_of, distinct
from nbagent.tables.names import identifier, literal

_LONGEST_IN_WORDS, _MOST_WORDS = 6, 100
_MOST_COLUMNS, _ROWS_READ, _MOST_TOLD = 100, 100_000, 4
_FILLERS = stems(
    "the and for not all any are was who how you yes per one two top new old other none many most "
    "total name number with from than that this what which each only first last"
)


def phrases_in(prompt: str) -> set[str]:
    words = list(islice(re.finditer(r"\w+", prompt), _MOST_WORDS))
    spans = (
        prompt[first.start() : last.end()].lower()
        for place, first in enumerate(words)
        for last in words[place : place + _LONGEST_IN_WORDS]
    )
    telling = {s for s in spans if len(s) > 2 and not s.isdecimal() and stems(s) - _FILLERS}
    return telling | {phrase.removesuffix("s") for phrase in telling if len(phrase) > 3}


def stored_values_in(tables: Mapping[str, Glimpse], prompt: str) -> Iterator[tuple[str, str, str]]:
    """Each with its table and column."""
    phrases = phrases_in(prompt)
    texts = (
        (name, column)
        for name, seen in tables.items()
        for column in columns_of(seen.head)
        if column.values.dtype.kind in "OU"
    )
    for name, column in islice(texts, _MOST_COLUMNS):
        for value in distinct(column.values.head(_ROWS_READ)):
            if isinstance(value, str) and value.strip().lower() in phrases:
                yield value, name, column.name


def mentioned_values(tables: Mapping[str, Glimpse], prompt: str, described: str) -> str:
    found = list(islice(stored_values_in(tables, prompt), 100))
    whole = [value.strip().lower() for value, *_ in found]
    lines = [
        f"-- {identifier(table)}.{identifier(column)} has {literal(value)}"
        for value, table, column in sorted(found, key=lambda match: -len(match[0]))
        if literal(value) not in described
        and not any(value.strip().lower() in w != value.strip().lower() for w in whole)
    ]
    return "\n".join(lines[:_MOST_TOLD])
