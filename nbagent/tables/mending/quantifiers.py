"""“Both” and “none”, which a small model tests on each joined row, where they are about many."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.links import Link
from nbagent.tables.mending.draft import Draft, name_node, uses_in
from nbagent.tables.query import conditions_of

_BOTH = re.compile(r"(?i)\bboth\b.+\band\b.+")
_SHARED = re.compile(r"(?i)\b(?:both|shared?|in common|as well as)\b")
# As against "orders that are not paid", which is about one row.
_NONE = re.compile(
    r"(?i)\b(?:never|without|with no|ha(?:s|ve|d) no)\b|\b(?:do|does|did|has|have) ?n[o'’]t"
    r"|\bexcept (?:for )?(?:those|the ones|\w+ (?:who|that|which|with))\b"
)


def _tables(draft: Draft, select: exp.Select, *parts: exp.Expr) -> set[str]:
    uses = (use for part in parts for use in uses_in(select, part))
    return {owners[0][1] for use in uses if (owners := draft.owners(use))}


def _subject(draft: Draft, select: exp.Select, test: exp.Expr) -> Link | None:
    """How the tested rows refer to the table that is shown, if each of its rows has many."""
    shown, tested = _tables(draft, select, *select.expressions), _tables(draft, select, test)
    joined = set(draft.sources(select).values())
    if len(shown) != 1 or not tested or shown & tested or None in joined:
        return None
    onward = {k.target for k in draft.links if k.table in shown}
    links = [k for k in draft.links if k.target in shown and k.table in joined]
    return links[0] if len(links) == 1 and not tested & onward else None


def _each(test: exp.Expr) -> list[exp.Expr]:
    """The equalities of one column that it lists."""
    if isinstance(test, exp.In) and test.expressions:
        return [exp.EQ(this=test.this.copy(), expression=v.copy()) for v in test.expressions]
    parts = list(test.flatten()) if isinstance(test, exp.Connector) else []
    is_one_column = all(isinstance(p, exp.EQ) and p.this == parts[0].this for p in parts)
    return parts if is_one_column else []


def _positive(test: exp.Expr) -> exp.Expr | None:
    if isinstance(test, exp.NEQ):
        return exp.EQ(this=test.this.copy(), expression=test.expression.copy())
    is_listed = isinstance(test, exp.Not) and isinstance(test.this, exp.In | exp.Like | exp.EQ)
    return test.this if is_listed else None


def _memberships(
    draft: Draft, select: exp.Select, test: exp.Expr
) -> Iterator[tuple[exp.Expr, bool]]:
    both, none, parts = _BOTH.search(draft.prompt), _NONE.search(draft.prompt), _each(test)
    if both and len(parts) == 2 and all(stems(p.expression.name) <= stems(both[0]) for p in parts):
        yield from ((part, True) for part in parts)
    elif none and (positive := _positive(test)):
        # "Customers with orders that have not shipped" is about one order.
        before = stems(draft.prompt[: none.start()])
        if not any(stems(name) <= before for name in _tables(draft, select, test)):
            yield positive, False


def mend_quantifiers(draft: Draft) -> None:
    select = draft.tree
    if not isinstance(select, exp.Select) or not (where := select.args.get("where")):
        return
    if not select.args.get("joins") or select.args.get("group") or select.is_star:
        return
    test = where.this.unnest()
    wanted = list(_memberships(draft, select, test))
    order = select.args.get("order")
    if not wanted or not (link := _subject(draft, select, test)):
        return
    if order and _tables(draft, select, order) - {link.target}:
        return
    source = next(t for t in select.find_all(exp.Table) if draft.frame_of(t) == link.target)
    key = exp.Column(this=name_node(link.key), table=name_node(source.alias_or_name))
    rows = exp.Select(expressions=[key.copy()], from_=select.args["from_"].copy())
    rows.set("joins", [join.copy() for join in select.args["joins"]])
    tests = []
    for condition, is_member in wanted:
        member = key.isin(query=rows.where(condition.copy()))
        tests.append(member if is_member else member.not_())
    select.set("from_", exp.From(this=source.copy()))
    select.set("joins", None)
    select.set("where", exp.Where(this=exp.and_(*tests)))
    draft.note(f"Tested each row of {link.target} against all of its rows in {link.table}.")


def _exclude_each_other(one: exp.Expr, other: exp.Expr) -> bool:
    tests = sorted([one, other], key=lambda test: isinstance(test, exp.GT))
    bounds = [test.args.get("expression") for test in tests]
    if one.this != other.this or not all(isinstance(bound, exp.Literal) for bound in bounds):
        return False
    low, high = (test.expression for test in tests)
    if isinstance(one, exp.EQ) and isinstance(other, exp.EQ):
        return bool(low != high)
    is_a_gap = [*map(type, tests)] == [exp.LT, exp.GT] and low.is_number and high.is_number
    return is_a_gap and float(low.name) <= float(high.name)


def mend_contradictions(draft: Draft) -> None:
    """No row is both before and after a year, but a value may be in rows of both kinds."""
    select = draft.tree
    if not isinstance(select, exp.Select) or not _SHARED.search(draft.prompt):
        return
    tests, rest = conditions_of(select.args.get("where")), ("group", "order", "limit")
    is_plain = not (select.is_star or select.find(exp.AggFunc) or any(map(select.args.get, rest)))
    if is_plain and len(tests) == 2 and _exclude_each_other(*tests):
        one, other = (select.where(test.copy(), append=False) for test in tests)
        draft.tree = exp.intersect(one, other)
        draft.note("Took what the two conditions have in common, since no row meets both.")
