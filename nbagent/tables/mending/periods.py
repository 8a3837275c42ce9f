"""Months, quarters and years: taken from no date, from a made-up one, or where days are meant."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.intent import Slip
from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft, name_node, unaliased
from nbagent.tables.names import identifier

_BY_PERIOD = re.compile(
    r"(?i)\b(?:(?<!sorted )(?<!ordered )by|per|(?:for|in) each) "
    r"(?:(?!(?:the|last|this|next|of) )\w+ )?(year|quarter|month|week)\b(?![ -]end)"
    r"|\b(year|quarter|month|week)ly\b(?!.*\b(?:by|per|each)\b)"
)
_MID_MONTH = re.compile(r"\d{4}-\d\d-(?:0[2-9]|1\d|2[0-7])")
_PARTS = (exp.TimestampTrunc, exp.DateTrunc, exp.Year, exp.Quarter, exp.Month, exp.Extract)
_BY_DAY = stems("day daily date")


def _period(draft: Draft) -> tuple[str, str] | None:
    """The phrase and its period, unless a column is called so."""
    said = list(_BY_PERIOD.finditer(draft.prompt))
    period = (said[0][1] or said[0][2]).lower() if len(said) == 1 else ""
    is_stored = stems(f"{period} {period}ly") & draft.schema_words
    return (said[0][0], period) if period and not is_stored else None


def mend_periods(draft: Draft) -> None:
    select, found = draft.tree, _period(draft)
    if not (isinstance(select, exp.Select) and found and (group := select.args.get("group"))):
        return
    keys = [unaliased(key, select) for key in group.expressions]
    dates = [k for k in keys if (own := draft.stored(k)) and own[1].values.dtype.kind == "M"]
    if len(dates) != 1 or any(
        p.find(exp.Func) and p.find(exp.Column) == dates[0] for p in [*keys, *select.expressions]
    ):
        return
    if draft.words & _BY_DAY or select.find(exp.Window):
        return
    date, order = dates[0].copy(), select.args.get("order")
    start = exp.Anonymous(this="DATE_TRUNC", expressions=[exp.Literal.string(found[1]), date])
    ranks = [rank.this for rank in order.expressions] if order else []
    for part in [*select.expressions, *group.expressions, *ranks]:
        if isinstance(use := part.unalias(), exp.Column) and use.name.lower() == date.name.lower():
            is_unnamed = use is part and part.arg_key == "expressions" and part.parent is select
            use.replace(exp.alias_(start, found[1]) if is_unnamed else start.copy())
    draft.note(f"Grouped {date.name} by {found[1]}.")


def mend_dates(draft: Draft) -> None:
    """The month of a column that neither the tables nor the prompt has is that of the only date."""
    for select in draft.selects():
        dates = draft.dates_in(select)
        for use in draft.strays(select) if len(dates) == 1 and not draft.is_open(select) else ():
            is_made_up = not (draft.homes(use.name) or (stems(use.name) - _BY_DAY) & draft.words)
            if is_made_up and isinstance(use.parent, _PARTS):
                draft.note(f"Read {use.name} as {dates[0]}.")
                use.replace(exp.Column(this=name_node(dates[0])))


def mend_truncated_tests(draft: Draft) -> None:
    """The start of a month is no match for a day in the middle of one."""
    for test in draft.tree.find_all(exp.Between, exp.GT, exp.GTE):
        start, bound = test.this, test.args.get("low") or test.expression
        if not isinstance(start, exp.TimestampTrunc | exp.DateTrunc):
            continue
        is_long = start.text("unit").lower() in ("month", "quarter", "year")
        if is_long and bound.is_string and _MID_MONTH.fullmatch(bound.name):
            draft.note(f"Compared {start.this.sql('duckdb')} by the day.")
            start.set("unit", exp.var("DAY"))


def missing_periods(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    found, dates = _period(draft), draft.dates_in(select)
    if found and len(dates) == 1 and dates[0].lower() not in draft.used and select.find(exp.Group):
        yield Slip(
            f"The prompt says “{found[0]}”, and the query does not look at {dates[0]}.",
            f"Group by DATE_TRUNC('{found[1]}', {identifier(dates[0])}).",
        )
