"""A table in the plural, a column under a near name, and a year that is treated as a date."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.columns import Column
from nbagent.tables.links import key_values
from nbagent.tables.mending.draft import Draft, name_node
from nbagent.tables.query import squashed

_COUNTED = re.compile(
    r"(?i)\b(?:how many|number of|count(?: of| the)?) (?:different |distinct )?(\w+)"
)


def mend_tables(draft: Draft) -> None:
    own = {cte.alias.lower() for cte in draft.tree.find_all(exp.CTE)}
    own |= {name.lower() for name in draft.frames}
    for table in draft.tree.find_all(exp.Table):
        if not isinstance(table.this, exp.Identifier) or table.name.lower() in own or table.db:
            continue
        alike = [name for name in draft.frames if stems(name) == stems(table.name)]
        if len(alike) == 1:
            draft.note(f"Read {table.name} as {alike[0]}.")
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this))
            table.set("this", name_node(alike[0]))


def mend_references(draft: Draft) -> None:
    """A model copies `ports(id)` from the REFERENCES in a table's description."""
    for call in list(draft.tree.find_all(exp.Anonymous)):
        select, name = call.parent_select, call.name.lower()
        sources = draft.sources(select) if select else {}
        aliases = [alias for alias, table in sources.items() if str(table).lower() == name]
        if len(aliases) == len(call.expressions) == 1 and isinstance(
            use := call.expressions[0], exp.Column
        ):
            call.replace(exp.Column(this=use.this, table=name_node(aliases[0])))
            draft.note(f"Read {use.name} from {call.name}.")


def _namesakes(draft: Draft, select: exp.Select, use: exp.Column) -> Iterator[tuple[str, str]]:
    for alias, table in draft.sources(select).items():
        if use.table.lower() in ("", alias) and not draft.homes(use.name):
            yield from ((alias, name) for name in draft.namesakes(str(table), use.name))


def _keys(draft: Draft, select: exp.Select, use: exp.Column) -> Iterator[tuple[str, str]]:
    """The columns that refer to the one that a filter compares it with."""
    table, test = draft.sources(select).get(use.table.lower()), use.parent
    if not isinstance(test, exp.EQ):
        return
    other = test.expression if test.this is use else test.this
    is_a_filter = isinstance(test.find_ancestor(exp.Where, exp.Join), exp.Where)
    for _, home in draft.owners(other) if is_a_filter and isinstance(other, exp.Column) else ():
        for link in draft.links:
            if (link.table, link.target, squashed(link.key)) == (table, home, squashed(other.name)):
                yield use.table, link.column


def mend_columns(draft: Draft) -> None:
    for select in draft.selects():
        for use in () if draft.is_open(select) else draft.strays(select):
            meant = [*_keys(draft, select, use)] or [*_namesakes(draft, select, use)]
            if len(meant) == 1:
                alias, name = meant[0]
                draft.note(f"Read {use.name} as {name}.")
                use.replace(exp.Column(this=name_node(name), table=name_node(alias)))


def mend_counted(draft: Draft) -> None:
    """`COUNT(boats.label)`, with no such column, counts boats and calls for no further table."""
    for select in draft.selects():
        for use in () if draft.is_open(select) else draft.strays(select):
            table, call = draft.sources(select).get(use.table.lower()), use.parent
            call = call.parent if isinstance(call, exp.Distinct) else call
            if not table or not isinstance(call, exp.Count) or stems(use.name) <= draft.words:
                continue
            key = draft.first_column(table)
            counted = " ".join(_COUNTED.findall(draft.prompt))
            is_of_rows = stems(table) <= (draft.words if call is use.parent else stems(counted))
            if is_of_rows and key.values.map(repr).is_unique:
                draft.note(f"Counted {table} by {key.name}.")
                use.set("this", name_node(key.name))


def _holds_years(column: Column) -> bool:
    values = set(key_values(column))
    return bool(values) and all(v.isdecimal() and 1500 < int(v) < 2200 for v in values)


def mend_years(draft: Draft) -> None:
    for call in list(draft.tree.find_all(exp.Year, exp.Extract)):
        is_extract = isinstance(call, exp.Extract)
        use = call.expression if is_extract else call.this
        use = use.this if isinstance(use, exp.Cast | exp.TsOrDsToDate) else use
        if (is_extract and call.name.lower() != "year") or not (stored := draft.stored(use)):
            continue
        table, column = stored
        if not _holds_years(column):
            # A number is no date, so the table's own column of years must be meant.
            named = draft.column(table, "year")
            if not (named and column.values.dtype.kind in "iuf" and _holds_years(named)):
                continue
            column = named
        draft.note(f"Took the year from {column.name} as it is.")
        call.replace(exp.Column(this=name_node(column.name), table=use.args.get("table")))
