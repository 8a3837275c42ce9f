"""“By month”, where the query groups by each day or by no date at all."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.intent import Slip
from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft, unaliased
from nbagent.tables.names import identifier

_BY_PERIOD = re.compile(
    r"(?i)\b(?:(?<!sorted )(?<!ordered )by|per|(?:for|in) each) "
    r"(?:(?!(?:the|last|this|next|of) )\w+ )?(year|quarter|month|week)\b(?![ -]end)"
    r"|\b(year|quarter|month|week)ly\b(?!.*\b(?:by|per|each)\b)"
)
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


def missing_periods(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    found, columns = _period(draft), draft.columns_in(select)
    dates = [column.name for column in columns if column.values.dtype.kind == "M"]
    if found and len(dates) == 1 and dates[0].lower() not in draft.used and select.find(exp.Group):
        yield Slip(
            f"The prompt says “{found[0]}”, and the query does not look at {dates[0]}.",
            f"Group by DATE_TRUNC('{found[1]}', {identifier(dates[0])}).",
        )
