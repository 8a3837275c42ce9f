"""An aggregate in a filter, and the two traps of IN: a missing value, and a key stored as text."""

import re

from sqlglot import exp

from nbagent.tables.links import key_values
from nbagent.tables.mending.draft import Draft, drop_condition
from nbagent.tables.query import conditions_of

_OF_GROUPS = re.compile(r"(?i)\b(?:each|every|per|their|its|own)\b")


def mend_aggregate_filters(draft: Draft) -> None:
    """Beside another condition or a group, it is unclear which rows the aggregate is of."""
    for select in () if _OF_GROUPS.search(draft.prompt) else draft.selects():
        where = select.args.get("where")
        is_simple = not (select.args.get("joins") or select.args.get("group"))
        is_alone = is_simple and where and isinstance(where.this, exp.Predicate)
        if where and is_alone and isinstance(total := where.this.expression, exp.AggFunc):
            inner = exp.Select(expressions=[total.copy()], from_=select.args["from_"].copy())
            total.replace(inner.subquery())
            draft.note(f"Computed {total.sql('duckdb')} in a subquery.")


def mend_group_filters(draft: Draft) -> None:
    """A count is tested in HAVING, and only a LEFT JOIN can give a count of none."""
    for select in draft.selects():
        where, joins = select.args.get("where"), select.args.get("joins") or []
        if not select.args.get("group"):
            continue
        for test in conditions_of(where):
            is_of_groups = isinstance(test.this, exp.Count | exp.Sum | exp.Avg)
            if is_of_groups and isinstance(test, exp.Binary) and test.expression.is_number:
                select.having(test.copy(), copy=False)
                drop_condition(test)
                draft.note(f"Tested {test.this.sql('duckdb')} in HAVING.")
        if len(joins) == 1 and not select.args.get("where"):
            _keep_the_unmatched(draft, select, joins[0])


def _keep_the_unmatched(draft: Draft, select: exp.Select, join: exp.Join) -> None:
    is_inner = not join.side and join.kind in ("", "INNER")
    for test in conditions_of(select.args.get("having")) if is_inner else ():
        is_none = isinstance(test, exp.EQ) and test.expression.name == "0"
        counted = test.this.this if is_none and isinstance(test.this, exp.Count) else None
        owners = draft.owners(counted) if isinstance(counted, exp.Column) else []
        if [alias for alias, _ in owners] == [join.this.alias_or_name.lower()]:
            join.set("kind", None)
            join.set("side", "LEFT")
            draft.note(f"Kept the rows with no match in {owners[0][1]}.")


def mend_memberships(draft: Draft) -> None:
    for test in list(draft.tree.find_all(exp.In)):
        inner = test.args.get("query") and test.args["query"].this
        if not isinstance(inner, exp.Select) or len(inner.expressions) != 1:
            continue
        listed = inner.expressions[0]
        if not (stored := draft.stored(listed)):
            continue
        has_gaps = stored[1].values.hasnans and not inner.find(exp.Is, exp.Limit)
        if isinstance(test.parent, exp.Not) and has_gaps:
            inner.where(listed.is_(exp.Null()).not_(), copy=False)
            draft.note(f"Left out the rows with no {listed.name}, or NOT IN would match nothing.")
        if sought := draft.stored(test.this):
            sides = sorted(
                [(stored[1], listed), (sought[1], test.this)],
                key=lambda side: side[0].values.dtype.kind in "iuf",
            )
            (text, use), (number, _) = sides
            is_mixed = text.values.dtype.kind in "OU" and number.values.dtype.kind in "iuf"
            if is_mixed and all(value.isdecimal() for value in key_values(text)):
                use.replace(exp.cast(use.copy(), "BIGINT"))
                draft.note(f"Read {use.name}, which is text, as numbers.")
