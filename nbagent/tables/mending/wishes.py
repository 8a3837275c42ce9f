"""Words of the prompt that settle one detail of a query."""

import re

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft, name_node
from nbagent.tables.query import squashed

_PLACES = {"second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "fifth": 5}
_NTH = re.compile(rf"(?i)\b({'|'.join(_PLACES)})[ -](?:most|least|best|worst|\w{{2,}}est)\b")
_SEVERAL = re.compile(r"(?i)\b(?:and|to|top|two|three|[2-5])\b")
_SUPERLATIVE = re.compile(r"(?i)\b[a-z]{3,}est (\w+)")
_WITH_IDS = re.compile(
    r"(?i)\bids?(?:,| and) (?:the )?(?:\w+ )?names?\b|\bnames?(?:,| and) (?:the )?ids?\b"
)
_IN_DAYS = re.compile(r"(?i)\bdays (?:\w+ )?(?:between|from)\b|\b(?:how many|number of|in) days\b")
_PERCENTILE = re.compile(r"(?i)\b(\d\d?)(?:st|nd|rd|th)?[ -]percentile|\bp(\d\d)\b")
_QUARTILES = {25: "lower|first|1st|bottom", 75: "upper|third|3rd|top"}
_NARROWS = re.compile(r"(?i)(?:(?:now|keep|show|only|just) )+(?:the ones|those)\b")
_WHICH = re.compile(
    r"(?i)\b(?:which|the) (\w+) (?:that|who|with|ha[sd]|is|was)\b.*\b(?:\w{3,}est|most|least)\b"
)


def mend_details(draft: Draft) -> None:
    select, prompt = draft.tree, draft.prompt
    is_asked = re.search(r"(?i)\bvariance\b", prompt) and not re.search(
        r"(?i)dev|\bst?d|spread", prompt
    )
    if is_asked and not any("variance" in use.name.lower() for use in select.find_all(exp.Column)):
        is_squared = select.find(exp.Variance, exp.VariancePop, exp.Pow, exp.Mul)
        for call in [] if is_squared else list(select.find_all(exp.Stddev, exp.StddevSamp)):
            call.replace(exp.Variance(this=call.this))
            draft.note("Took the variance, and not the standard deviation.")
    limit, nth = select.args.get("limit"), _NTH.search(prompt)
    if (
        isinstance(limit, exp.Limit)
        and nth
        and not (select.args.get("offset") or _SEVERAL.search(prompt))
    ):
        place = _PLACES[nth[1].lower()]
        if limit.expression.name == str(place):
            limit.set("expression", exp.Literal.number(1))
            select.set("offset", exp.Offset(expression=exp.Literal.number(place - 1)))
            draft.note(f"Kept only the {nth[0]}.")
    for part in select.expressions if _IN_DAYS.search(prompt) else ():
        if isinstance(gap := part.unalias(), exp.Sub) and _is_of_times(draft, gap):
            gap.replace(exp.DateDiff(this=gap.this, expression=gap.expression, unit=exp.var("DAY")))
            draft.note("Gave the difference as a number of days.")


def _has_a_quantile(draft: Draft) -> bool:
    return bool(
        re.search(r"(?i)(?:quantile|percentile|ntile|percent_rank)\w*\(", draft.tree.sql("duckdb"))
    )


def mend_percentiles(draft: Draft) -> None:
    """A small model knows no percentile but the median."""
    asked = {int(one or other) for one, other in _PERCENTILE.findall(draft.prompt)}
    asked |= {
        share
        for share, words in _QUARTILES.items()
        if re.search(rf"(?i)\b(?:{words})[ -]quartile", draft.prompt)
    }
    if len(asked) != 1 or "quartiles" in draft.prompt.lower():
        return
    if "median" in draft.words or any(f"p{n}" in draft.used for n in asked):
        return
    if len(re.findall(r"\d(?:st|nd|rd|th)\b", draft.prompt)) > 1 or _has_a_quantile(draft):
        return
    share = asked.pop()
    for call in list(draft.tree.find_all(exp.Median)) if share != 50 else ():
        level = exp.Literal.number(share / 100)
        call.replace(exp.Anonymous(this="QUANTILE_CONT", expressions=[call.this, level]))
        draft.note(f"Took percentile {share}, and not the median.")


def _is_of_times(draft: Draft, gap: exp.Sub) -> bool:
    sides = [s.this if isinstance(s, exp.Min | exp.Max) else s for s in (gap.left, gap.right)]
    return all((found := draft.stored(s)) and found[1].values.dtype.kind == "M" for s in sides)


def add_the_ids(draft: Draft) -> None:
    """Asked for ids and names, a model often gives only the names."""
    select = draft.tree
    if not (isinstance(select, exp.Select) and _WITH_IDS.search(draft.prompt)) or select.is_star:
        return
    shown = [use for part in select.expressions if isinstance(use := part.unalias(), exp.Column)]
    names = [use for use in shown if stems("name") <= stems(use.name)]
    if len(names) != 1 or any("id" in stems(use.name) for use in shown):
        return
    for alias, table in draft.owners(names[0]):
        key = draft.first_column(table)
        if "id" in stems(key.name) and key.values.is_unique:
            use = exp.Column(this=name_node(key.name), table=name_node(alias))
            select.append("expressions", use)
            if (group := select.args.get("group")) and group.expressions:
                group.append("expressions", use.copy())
            draft.note(f"Added {key.name}, which the prompt asks for.")


def show_the_tested(draft: Draft) -> None:
    """Told to keep only some of its groups, a model leaves out their totals."""
    select = draft.tree
    having = select.args.get("having")
    if not (isinstance(select, exp.Select) and having and _NARROWS.match(draft.prompt)):
        return
    totals = list(having.find_all(exp.AggFunc))
    if len(totals) == 1 and not any(part.find(exp.AggFunc) for part in select.expressions):
        select.append("expressions", exp.alias_(totals[0], totals[0].key))
        draft.note(f"Kept {totals[0].sql('duckdb')} in the result.")


def name_the_extremes(draft: Draft) -> None:
    """ "The tallest tower in each city" asks which tower, and MAX gives only its height."""
    select, said = draft.tree, _WHICH.search(draft.prompt) or _SUPERLATIVE.search(draft.prompt)
    if not (isinstance(select, exp.Select) and said and select.args.get("group")):
        return
    totals = [call for part in select.expressions for call in part.find_all(exp.AggFunc)]
    tables = list(draft.sources(select).values())
    if len(totals) != 1 or len(tables) != 1 or not isinstance(totals[0], exp.Min | exp.Max):
        return
    if not (stored := draft.stored(totals[0].this)) or not stems(said[1]) <= stems(stored[0]):
        return
    columns, names = draft.columns(stored[0]), draft.namesakes(stored[0], "name")
    key = (
        columns[squashed(names[0])]
        if names and stems("name") <= draft.words
        else draft.first_column(stored[0])
    )
    is_shown = any(use.name.lower() == key.name.lower() for use in select.find_all(exp.Column))
    if not is_shown and key.values.map(repr).is_unique:
        kind = exp.ArgMax if isinstance(totals[0], exp.Max) else exp.ArgMin
        which = kind(this=exp.Column(this=name_node(key.name)), expression=totals[0].this.copy())
        select.append("expressions", exp.Alias(this=which, alias=name_node(key.name)))
        draft.note(f"Added the {key.name} of each such row.")
