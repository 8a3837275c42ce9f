"""Whether two columns stand for the same things, so that a query may match them."""

from nbagent.core.wording import stems
from nbagent.tables.links import key_values
from nbagent.tables.mending.draft import Draft
from nbagent.tables.query import squashed

_MOST_UNKNOWN = 0.2


def referent(draft: Draft, table: str, column: str) -> tuple[str, str]:
    for link in draft.links:
        if (link.table, squashed(link.column)) == (table, squashed(column)):
            return link.target, squashed(link.key)
    return table, squashed(column)


def _is_a_second_key(draft: Draft, side: tuple[str, str], key: tuple[str, str]) -> bool:
    """Whether it has the key's values, as `assignee` does, and is not its own table's key."""
    values, known = (key_values(draft.columns(t)[squashed(name)]) for t, name in (side, key))
    is_first = squashed(side[1]) == next(iter(draft.columns(side[0])))
    if referent(draft, *side)[0] != side[0] or (is_first and len(set(values)) == len(values)):
        return False
    return len(set(values) - set(known)) <= _MOST_UNKNOWN * len(set(values))


def is_mistaken(draft: Draft, sides: list[tuple[str, str]]) -> bool:
    """Whether two columns are joined that have nothing to do with each other."""
    one, other = (referent(draft, *side) for side in sides)
    if one == other:
        return False
    first, second = (set(key_values(draft.columns(t)[squashed(name)])) for t, name in sides)
    if not (first and second):
        return False
    are_apart = not first & second and all(draft.seen(table).is_whole for table, _ in sides)
    if not are_apart and all(stems(name) <= draft.words for _, name in sides):
        return False
    keys = {(link.target, squashed(link.key)) for link in draft.links}
    if one in keys and other in keys:
        return True
    if squashed(sides[0][1]) == squashed(sides[1][1]):
        return are_apart
    if one in keys:
        return not _is_a_second_key(draft, sides[1], one)
    return other in keys and not _is_a_second_key(draft, sides[0], other)
