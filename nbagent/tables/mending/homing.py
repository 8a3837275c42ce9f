"""A query of the wrong table, and a subquery that lists something other than the key."""

from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.columns import Column
from nbagent.tables.links import ROWS_READ, key_values
from nbagent.tables.mending.draft import Draft, is_an_alias, name_node, uses_in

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


def unmatched_lists(draft: Draft) -> Iterator[tuple[exp.Expr, Stored, Stored]]:
    """What a subquery lists, where no value of it is one of those that are sought in it."""
    for test in draft.tree.find_all(exp.In, exp.EQ):
        inner = test.args.get("query") or test.args.get("expression")
        inner = inner.this if isinstance(inner, exp.Subquery) else None
        if not isinstance(inner, exp.Select) or len(inner.expressions) != 1:
            continue
        sought, listed = draft.stored(test.this), draft.stored(inner.expressions[0])
        if not (sought and listed) or inner.args.get("group"):
            continue
        values = [{*key_values(column)} for _, column in (sought, listed)]
        is_whole = max(len(sought[1].values), len(listed[1].values)) <= ROWS_READ
        if all(values) and is_whole and not values[0] & values[1]:
            yield inner.expressions[0], sought, listed


def matches_of(draft: Draft, table: str, column: Column) -> list[tuple[str, str]]:
    """The columns of other tables that it refers to, or that refer to it."""
    ends = [[(link.table, link.column), (link.target, link.key)] for link in draft.links]
    return [
        far for pair in ends for near, far in (pair, pair[::-1]) if near == (table, column.name)
    ]


def mend_listed_keys(draft: Draft) -> None:
    """`port IN (SELECT town FROM ports)`, where port refers to their id."""
    for use, sought, (table, listed) in unmatched_lists(draft):
        keys = [name for home, name in matches_of(draft, *sought) if home == table]
        if len(keys) == 1 and keys[0] != listed.name:
            use.set("this", name_node(keys[0]))
            draft.note(f"Matched {sought[1].name} with {keys[0]}, and not {listed.name}.")
