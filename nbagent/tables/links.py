"""Which column refers to which table's rows, found from names and borne out by values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from nbagent.core.glimpse import Glimpse
from nbagent.core.wording import stems
from nbagent.tables.columns import Column, columns_of

MOST_TABLES = 20
_MOST_COLUMNS = 40
ROWS_READ = 20_000
_KEY_NAME = re.compile(r"(?:^|[ _]|[a-z](?=[A-Z]))(?i:id|key|code|no|nr|number|ref|sku)$")
_KEY_WORDS = stems("id key code no nr number ref")
# The share of a column's values that its key must have: with the names to go by, and without.
_IF_NAMED, _IF_UNNAMED = 0.5, 0.8
# Small whole numbers are found in any column, so they must cover most of this many keys.
_LEAST_SERIAL_KEYS, _SERIAL_COVER = 10, 0.7
_SAME_NAME, _NAMES_THE_TABLE, _ONLY_VALUES = 2, 3, 1


@dataclass(frozen=True)
class Link:
    table: str
    column: str
    target: str
    key: str


def key_values(column: Column) -> list[str]:
    """As text, since the same key is a number in one file and a text in the next."""
    values = column.values.head(ROWS_READ).dropna()
    if values.dtype.kind == "f" and (values.astype(float) % 1 == 0).all():
        return [f"{value:.0f}" for value in values.tolist()]
    texts = values.tolist() if values.dtype.kind in "iuOU" else ()
    return [str(text) for text in texts if type(text) in (str, int)]


@dataclass(frozen=True, eq=False)
class _Candidate:
    table: str
    column: Column
    is_first: bool
    is_whole: bool

    @cached_property
    def _texts(self) -> list[str]:
        return key_values(self.column)

    @cached_property
    def values(self) -> set[str]:
        return set(self._texts)

    @cached_property
    def is_unique(self) -> bool:
        return 0 < len(self.values) == len(self._texts)

    @cached_property
    def is_named_as_a_key(self) -> bool:
        return bool(_KEY_NAME.search(self.column.name))

    @cached_property
    def are_numbers(self) -> bool:
        return all(value.isdecimal() for value in self.values)

    @cached_property
    def words(self) -> set[str]:
        return {word for word in stems(self.column.name) - _KEY_WORDS if len(word) > 2}

    def names(self, table: str) -> bool:
        """As `CustID` names `customers`."""
        return any(part.startswith(word) for part, word in product(stems(table), self.words))

    @cached_property
    def is_its_tables_key(self) -> bool:
        if not self.is_named_as_a_key:
            return self.is_first
        return self.is_first or not self.words or self.names(self.table)


def _is_alike(column: _Candidate, key: _Candidate) -> bool:
    if column.words != key.words or stems(column.column.name) != stems(key.column.name):
        return False
    return bool(key.words) and (key.is_named_as_a_key or key.is_first or not key.are_numbers)


def _fits_by_value(column: _Candidate, key: _Candidate) -> bool:
    if len(column.values) < 3 or not (key.is_named_as_a_key or not key.are_numbers):
        return False
    if not key.are_numbers or min(map(len, key.values)) > 2:
        return not column.is_unique or not column.is_its_tables_key
    if column.is_unique:
        # Two halves of one table, such as loan_terms and loan_status.
        is_kin = stems(column.table) & stems(key.table) and column.values == key.values
        return bool(is_kin and column.is_named_as_a_key and not column.words and key.words)
    covered = len(column.values & key.values) / len(key.values)
    is_anothers = column.is_named_as_a_key and key.words
    return len(key.values) >= _LEAST_SERIAL_KEYS and covered >= _SERIAL_COVER and not is_anothers


def _strength(column: _Candidate, key: _Candidate) -> tuple[int, float] | None:
    is_own = column.is_its_tables_key and column.names(column.table) and column.is_unique
    if key.is_its_tables_key and column.names(key.table) and not is_own:
        reason = _NAMES_THE_TABLE
    elif _is_alike(column, key) and not (is_own and not key.names(key.table)):
        reason = _SAME_NAME
    elif key.is_its_tables_key and key.is_whole and key.is_unique and _fits_by_value(column, key):
        reason = _ONLY_VALUES
    else:
        return None
    if not key.is_unique or not column.values:
        return None
    if not key.is_whole:
        return (reason, 0) if key.is_named_as_a_key and column.is_named_as_a_key else None
    found = len(column.values & key.values) / len(column.values)
    return (
        (reason, found) if found >= (_IF_NAMED if reason > _ONLY_VALUES else _IF_UNNAMED) else None
    )


def _are_versions(one: list[_Candidate], other: list[_Candidate]) -> bool:
    own, others = ({c.column.name.lower() for c in side} for side in (one, other))
    return 2 * len(own & others) > max(len(own), len(others), 2)


def _found(tables: Mapping[str, list[_Candidate]]) -> Iterator[tuple[int, Link]]:
    for name, own in tables.items():
        others = (t for n, t in tables.items() if n != name and not _are_versions(own, t))
        keys = [key for other in others for key in other]
        for column in own:
            scores = {key: score for key in keys if (score := _strength(column, key))}
            best = [key for key, score in scores.items() if score == max(scores.values())]
            if len(best) == 1:
                (key,) = best
                yield scores[key][0], Link(name, column.column.name, key.table, key.column.name)


def links_among(tables: Mapping[str, Glimpse]) -> list[Link]:
    """Of the first `MOST_TABLES`. A column that fits two tables equally well refers to neither."""
    candidates = {
        name: [
            _Candidate(name, column, not place, seen.is_whole and len(seen.head) <= ROWS_READ)
            for place, column in enumerate(columns_of(seen.head)[:_MOST_COLUMNS])
        ]
        for name, seen in sorted(list(tables.items())[:MOST_TABLES], key=lambda item: item[0])
    }
    links: list[Link] = []
    joined: dict[frozenset[str], int] = {}
    for reason, link in sorted(_found(candidates), key=lambda found: -found[0]):
        pair = frozenset((link.table, link.target))
        is_mirror = Link(link.target, link.key, link.table, link.column) in links
        if joined.setdefault(pair, reason) == reason and not is_mirror:
            links.append(link)
    return links
