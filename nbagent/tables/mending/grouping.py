"""Columns beside an aggregate, which SQLite lets pass and a model therefore writes."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import listing
from nbagent.tables.mending.draft import Draft, is_an_alias, unaliased, uses_in
from nbagent.tables.query import squashed

Place = tuple[str, str]

_TIDIES = (
    exp.Lower,
    exp.Upper,
    exp.Trim,
    exp.Coalesce,
    exp.Case,
    exp.Replace,
    exp.TimestampTrunc,
    exp.DateTrunc,
    exp.Year,
    exp.Month,
)
_OF_ONE_ROW = re.compile(r"(?i)\b(?:wh(?:ich|o)|(?:with|in|of|has|had) the) .*(?:est|most|least)\b")
_OF_EACH = re.compile(r"(?i)\b(?:each|every|per|by|different|all)\b")


def aggregates_in(select: exp.Select, part: exp.Expr) -> Iterator[exp.AggFunc]:
    for call in part.find_all(exp.AggFunc):
        around = call.parent
        while isinstance(around, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
            around = around.parent
        if call.parent_select is select and not isinstance(around, exp.Window):
            yield call


def _bare(select: exp.Select) -> list[exp.Column]:
    return [part.unalias() for part in select.expressions if isinstance(part.unalias(), exp.Column)]


def _place(draft: Draft, use: exp.Expr) -> Place | None:
    owners = draft.owners(use) if isinstance(use, exp.Column) else []
    return (owners[0][1], squashed(use.name)) if owners else None


def _determined(draft: Draft, keys: set[Place], tables: set[str]) -> set[str]:
    """The tables of which each group has one row."""
    found = {t for t, name in keys if draft.columns(t)[name].values.dropna().map(repr).is_unique}
    found = {table for table in found if draft.seen(table).is_whole}
    for _ in tables if len(tables) > 1 else ():
        found |= {
            link.target
            for link in draft.links
            if link.table in tables
            and (link.table in found or (link.table, squashed(link.column)) in keys)
        }
    return found


def _complete_the_groups(draft: Draft, select: exp.Select, group: exp.Group) -> None:
    if not group.expressions or not all(isinstance(key, exp.Column) for key in group.expressions):
        return
    named = {part.alias.lower(): part.unalias() for part in select.expressions}
    keys = {
        place
        for key in group.expressions
        if (place := _place(draft, named[key.name.lower()] if is_an_alias(key, select) else key))
    }
    loose = {place: use for use in _bare(select) if (place := _place(draft, use))}
    loose = {place: use for place, use in loose.items() if place not in keys}
    tables = {str(table) for table in draft.sources(select).values()}
    if loose and {table for table, _ in loose} <= _determined(draft, keys, tables):
        group.set("expressions", [*group.expressions, *(use.copy() for use in loose.values())])
        draft.note(f"Grouped by {listing(use.name for use in loose.values())} too.")


def _add_the_groups(draft: Draft, select: exp.Select) -> None:
    bare = _bare(select)
    totals = [call for part in select.expressions for call in aggregates_in(select, part)]
    later = [select.args.get(clause) for clause in ("order", "having")]
    if not bare or select.is_star or any(is_an_alias(use, select) for use in bare):
        return
    # Beside MIN or MAX alone, it may mean the row that holds it.
    is_extreme = totals and all(isinstance(call, exp.Min | exp.Max) for call in totals)
    if not is_extreme and (totals or any([*aggregates_in(select, c)] for c in later if c)):
        select.set("group", exp.Group(expressions=[use.copy() for use in bare]))
        draft.note(f"Grouped by {listing(use.name for use in bare)}.")
    elif (
        len(totals) == 1 and _OF_ONE_ROW.search(draft.prompt) and not _OF_EACH.search(draft.prompt)
    ):
        total = totals[0]
        extreme = exp.EQ(
            this=total.this.copy(), expression=exp.Window(this=total.copy(), over="OVER")
        )
        select.set("qualify", exp.Qualify(this=extreme))
        draft.note(f"Kept the rows that have the {total.sql('duckdb')}.")
        total.replace(total.this)


def mend_hidden_keys(draft: Draft) -> None:
    """After `LOWER(town) AS town`, GROUP BY town still means the column as it is stored."""
    for select in draft.selects():
        group = select.args.get("group")
        for key in group.expressions if group and not select.args.get("having") else ():
            if not isinstance(key, exp.Column) or key.table or not draft.owners(key):
                continue
            meant = unaliased(key, select)
            names = {use.name.lower() for use in meant.find_all(exp.Column)}
            # A part of a text or a rounded number may be only for show.
            is_tidied = meant.find(*_TIDIES) and not meant.find(exp.AggFunc, exp.Window)
            is_qualified = any(u.table and u.name == key.name for u in uses_in(select))
            if names == {key.name.lower()} and is_tidied and not is_qualified:
                key.replace(meant.copy())
                draft.note(f"Grouped by {key.name} as it is shown, and not as it is stored.")


def mend_groups(draft: Draft) -> None:
    for select in draft.selects():
        if not all(draft.owners(use) or is_an_alias(use, select) for use in uses_in(select)):
            continue
        if group := select.args.get("group"):
            _complete_the_groups(draft, select, group)
        else:
            _add_the_groups(draft, select)
