"""A share whose filter holds for its total too, so that it is always 100%."""

from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.intent import Slip
from nbagent.tables.mending.draft import Draft
from nbagent.tables.query import conditions_of

SHARE_ADVICE = "Give the percent: 100 * the part / (SELECT the total)."


def _totals(part: exp.Expr) -> list[exp.Expr]:
    return [call for call in part.find_all(exp.Sum, exp.Count) if not call.this.find(exp.AggFunc)]


def _own_totals(select: exp.Select) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Each divisor that is the very total which it divides, with that total."""
    if select.args.get("group") or not select.args.get("where"):
        return
    for share in (share for part in select.expressions for share in part.find_all(exp.Div)):
        whole, totals = share.expression.unnest(), _totals(share.expression)
        is_bare = whole in totals or (isinstance(whole, exp.Window) and whole.this.this in totals)
        is_more = share.find(exp.Select, exp.Filter, exp.Add, exp.Sub)
        if is_bare and totals == list(share.this.find_all(exp.AggFunc)) and not is_more:
            yield whole, totals[0]


def mend_shares(draft: Draft) -> None:
    """Of several conditions, it is unclear which are the part's."""
    select = draft.tree
    if not isinstance(select, exp.Select) or select.args.get("joins"):
        return
    is_clear = len(conditions_of(select.args.get("where"))) == 1
    for whole, total in list(_own_totals(select)) if is_clear else ():
        every = exp.Select(expressions=[total.copy()], from_=select.args["from_"].copy())
        whole.replace(every.subquery())
        draft.note(f"Divided by the {total.sql('duckdb')} of all rows.")


def whole_shares(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    if any(_own_totals(select)):
        yield Slip("The query divides a total by itself.", SHARE_ADVICE)
