"""A query of the wrong table, and a subquery that lists something other than the key."""

from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.columns import Column
from nbagent.tables.links import ROWS_READ, key_values
from nbagent.tables.mending.draft import Draft, is_an_alias, name_node, uses_in
from nbagent.tables.mending.keys import is_mistaken, referent

Stored = tuple[str, Column]


def swap_tables(draft: Draft) -> None:
    """Joined to a table that it has no use for, each row would count once for each match."""
    for select in draft.selects():
        sources = list(draft.sources(select).values())
        if len(sources) != 1 or draft.is_open(select) or not draft.strays(select):
            continue
        uses = [use for use in uses_in(select) if not is_an_alias(use, select)]
        homes = set.intersection(*({*draft.homes(use.name)} for use in uses))
        if not any(map(draft.owners, uses)):
            homes = homes or {*draft.homes(uses[0].name)}
        if len(homes) != 1 or any(s.parent_select is select for s in select.find_all(exp.Star)):
            continue
        table, home = select.args["from_"].this, homes.pop()
        words = stems(str(sources[0]))
        # "The mean age of the drivers of trips" may mean one age for each trip.
        if words <= draft.words - stems(" ".join([home, *(use.name for use in uses)])):
            continue
        if any(use.table for use in select.find_all(exp.Column)):
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
        table.set("this", name_node(home))
        draft.note(f"Read {home}, and not {sources[0]}, which the query has no use for.")


def _lists(draft: Draft) -> Iterator[tuple[exp.Expr, Stored, Stored]]:
    """What each subquery of one column lists, the column that is sought in it, and its own."""
    for test in draft.tree.find_all(exp.In, exp.EQ):
        inner = test.args.get("query") or test.args.get("expression")
        inner = inner.this if isinstance(inner, exp.Subquery) else None
        if not isinstance(inner, exp.Select) or len(inner.expressions) != 1:
            continue
        sought, listed = draft.stored(test.this), draft.stored(inner.expressions[0])
        if sought and listed and not inner.args.get("group"):
            yield inner.expressions[0], sought, listed


def _are_apart(*sides: Stored) -> bool:
    one, other = ({*key_values(column)} for _, column in sides)
    is_whole = all(len(column.values) <= ROWS_READ for _, column in sides)
    return bool(one and other and is_whole and not one & other)


def unmatched_lists(draft: Draft) -> Iterator[list[Stored]]:
    """Where no value that a subquery lists is one of those that are sought in it."""
    return (sides for _, *sides in _lists(draft) if _are_apart(*sides))


def matches_of(draft: Draft, table: str, column: Column) -> list[tuple[str, str]]:
    """The columns of other tables that it refers to, or that refer to it."""
    ends = [[(link.table, link.column), (link.target, link.key)] for link in draft.links]
    return [
        far for pair in ends for near, far in (pair, pair[::-1]) if near == (table, column.name)
    ]


def mend_listed_keys(draft: Draft) -> None:
    """`port IN (SELECT town FROM ports)`, where port refers to their id."""
    for use, sought, (table, listed) in _lists(draft):
        keys = [name for home, name in matches_of(draft, *sought) if home == table]
        # Two tables' ids may both count from 1.
        is_its_own = listed is draft.first_column(table)
        sides = [(sought[0], sought[1].name), (table, listed.name)]
        is_wrong = is_its_own and listed.values.is_unique and is_mistaken(draft, sides)
        if is_wrong and sought[0] == table and referent(draft, table, sought[1].name)[0] != table:
            keys = [sought[1].name]
        is_wrong = is_wrong or _are_apart(sought, (table, listed))
        if is_wrong and len(keys) == 1 and keys[0] != listed.name:
            use.set("this", name_node(keys[0]))
            draft.note(f"Matched {sought[1].name} with {keys[0]}, and not {listed.name}.")
