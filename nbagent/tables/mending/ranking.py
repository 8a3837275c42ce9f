"""ORDER BY and LIMIT: the best of each group, a limit that nobody asked for, months by name."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft, unaliased

_FOR_EACH = re.compile(
    r"(?i)\b(?:(?:each|every|per|different) |(?P<one>\w+) by (?=(?P=one)\b))(?P<name>\w+(?: \w+)?)"
)
_BEST = re.compile(
    r"(?i)\b(?:(?:with|has|had) the (?:most|least|fewest|\w{2,}est)|top(?! \d)|best|worst"
    r"|(?:most|least) (?:common|frequent|popular|used|often)|(?:wh(?:ich|o)\b.*) the (?:most|least)"
    r"|(?!interest|request|invest|harvest)[a-z]{3,}est)\b((?: \w+ing)? ?\w*)"
)
_ONLY_SORTS = re.compile(
    r"(?i)\b(?:first|last|(?:on|at the) (?:top|bottom))\W*$"
    r"|\b(?:sort|order|rank)(?:ed)? (?:by|from)"
)
_WANTS_OTHER_ROWS = re.compile(
    r"(?i)^\W*(?:rank|sort|order)\b|\bstarting with|st (?:\w+ )?(?:first|(?:to|and) (?:the )?\w+st)"
    r"|\b(?:pair|combination)\b|\btop [a-z]+[^\Ws]s (?:per|for|in)\b"
    r"|\b(?:\d\d?|two|three|four|five|ten) (?:\w{2,}st|top)\b|\btop (?:two|three|four|five|ten)\b"
)
_A_NUMBER = re.compile(
    r"(?i)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty"
    r"|hundred|dozen|couple|second|third|fourth|fifth)\b"
)
_A_FEW = re.compile(
    r"(?i)\b(?:top|bottom|few|some|sample|preview|head|first|last|most|least|best|worst|recent"
    r"|handful|several|random|tail|examples?"
    r"|peek|look|glimpse|leading|main|same|those|these|again|now|instead|\w{3,}est)\b"
)
_ALPHABETICAL = re.compile(r"(?i)alphabet|\ba.(?:to.)?z\b")
_NAMES_IN_A_FORMAT = re.compile("%[bBaA]")


def named_after_each(draft: Draft, select: exp.Select) -> Iterator[tuple[str, str]]:
    """A phrase such as "per town", with the column that it names."""
    rows = [stems(str(table)) for table in draft.sources(select).values()][:1]
    names = {column.name: stems(column.name) for column in draft.columns_in(select)}
    group = select.args.get("group")
    keys = {key.name.lower() for key in group.expressions} if group else set()
    for phrase in _FOR_EACH.finditer(draft.prompt):
        said, first = stems(phrase["name"]), stems(phrase["name"].split()[0])
        named = [name for name, words in names.items() if words and words <= said]
        # "Each town" may be the home_town that the query groups by.
        partly = [name for name, words in names.items() if first < words and name.lower() in keys]
        partly = [] if first <= stems(" ".join(draft.frames)) else partly
        for name in named or partly * (len(partly) == 1):
            if names[name] not in rows:
                yield phrase[0], name


def _is_for_each_pair(draft: Draft, group: exp.Expr) -> bool:
    pair = re.search(r"(?i)\b(?:each|every|per) (\w+(?: \w+)? and \w+(?: \w+)?)", draft.prompt)
    return bool(pair and all(stems(key.name) & stems(pair[1]) for key in group.expressions))


def unpicked_best(draft: Draft, select: exp.Select) -> tuple[str, str] | None:
    """The phrase and column of the groups whose best the prompt asks for, if none is picked."""
    group, best = select.args.get("group"), _BEST.search(draft.prompt)
    if not (group and best) or _ONLY_SORTS.search(draft.prompt, best.start()):
        return None
    if _WANTS_OTHER_ROWS.search(draft.prompt) or _is_for_each_pair(draft, group):
        return None
    if select.find(exp.Window, exp.Distinct, exp.Subquery, exp.ArgMax, exp.ArgMin):
        return None
    if select.args.get("limit") and (len(group.expressions) < 2 or _A_NUMBER.search(draft.prompt)):
        return None
    # "The highest fare in each city" is a number, and "the busiest driver" a row.
    measured = stems(" ".join(c.sql() for c in select.find_all(exp.AggFunc)))
    things = stems(" ".join([*draft.frames, *(c.name for c in draft.columns_in(select))]))
    is_a_row = " the " in best[0] or stems(best[1]) & things - measured
    return next(named_after_each(draft, select), None) if is_a_row else None


def pick_the_best(draft: Draft) -> None:
    """Only where the query has sorted by its measure, and so says which way is best."""
    select = draft.tree
    if not isinstance(select, exp.Select) or not (found := unpicked_best(draft, select)):
        return
    keys, order = select.args["group"].expressions, select.args.get("order")
    own = [k for k in keys if isinstance(k, exp.Column) and k.name.lower() == found[1].lower()]
    ranks = order.expressions if order else []
    measures = [rank for rank in ranks if unaliased(rank.this, select).find(exp.AggFunc)]
    if len(keys) == 2 and len(own) == len(measures) == 1:
        select.set("distinct", exp.Distinct(on=exp.Tuple(expressions=[own[0].copy()])))
        select.order_by(own[0].copy(), measures[0], append=False, copy=False, dialect="duckdb")
        select.set("limit", None)
        draft.note(f"Kept the first row of each {found[1]}.")


def drop_unasked_limit(draft: Draft) -> None:
    limit = draft.tree.args.get("limit")
    is_asked = draft.earlier or _A_NUMBER.search(draft.prompt) or _A_FEW.search(draft.prompt)
    rows = limit.expression if isinstance(limit, exp.Limit) else None
    if rows and rows.is_int and int(rows.name) > 1 and not is_asked:
        draft.tree.set("limit", None)
        draft.note("Left out the LIMIT, which nothing asks for.")


def _named_period(part: exp.Expr) -> exp.Expr | None:
    """The date whose month or day it spells out."""
    if isinstance(part, exp.TimeToStr):
        return part.this if _NAMES_IN_A_FORMAT.search(part.args["format"].name) else None
    name = part.name if isinstance(part, exp.Anonymous) else part.key
    is_named = name.lower() in ("monthname", "dayname")
    return next(part.iter_expressions()) if is_named else None


def sort_periods_by_time(draft: Draft) -> None:
    for select in () if _ALPHABETICAL.search(draft.prompt) else draft.selects():
        order = select.args.get("order")
        for rank in order.expressions if order and not select.args.get("distinct") else ():
            part = unaliased(rank.this, select)
            if date := _named_period(part):
                is_a_day = re.search(r"(?i:dayname)|'%[aA]'", part.sql("duckdb"))
                is_cyclic = not re.search("%[yYdm]", part.sql("duckdb"))
                key = date.copy()
                if is_cyclic:
                    key = exp.Anonymous(this="ISODOW" if is_a_day else "MONTH", expressions=[key])
                elif not re.search("%d", part.sql("duckdb")):
                    key = exp.Anonymous(this="LAST_DAY", expressions=[key])
                rank.set("this", exp.Min(this=key) if select.args.get("group") else key)
                draft.note("Sorted by the calendar, and not by the alphabet.")
