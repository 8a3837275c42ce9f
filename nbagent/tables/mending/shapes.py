"""Signs that a query's result has another shape than the prompt asks for."""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.intent import Slip
from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft, uses_in
from nbagent.tables.mending.grouping import aggregates_in
from nbagent.tables.mending.ranking import named_after_each, unpicked_best
from nbagent.tables.mending.shares import SHARE_ADVICE
from nbagent.tables.names import identifier

_HOW_MANY = re.compile(r"(?i)\W*(?:how many|count (?!of)|what is the number of)\b")
_OF_EACH = re.compile(r"(?i)\b(?:each|every|per|by|and|list|show|which|who|different)\b|,|\?.")
_COUNTS = re.compile(r"(?i)\bcounts? (?:by|per|of)\b")
_COUNTED = re.compile(r"(?i)\b(?:how many|number of|total|of all|most|fewest) (\w+)")
_TOO_MANY_FOR_CHANCE = 10
_A_COUNT = stems("count n qty")
_SHARE = re.compile(
    r"(?i)(?<!\d)(?<!\d )(?:%|\b(?:percent(?:age)?|share|proportion|fraction)s?) of\b"
)
_LAST_OF_EACH = re.compile(r"(?i)\bkeep (?:only |just )?the (?:last|latest|first|newest|most rec)")
_NONE_OF = re.compile(
    r"(?i)\b(?:without|with no|ha(?:s|ve|d) no|never (?:had|made)|(?:not|n['’]t) ha(?:ve|d))"
    r" (?:an?y? )?(\w+(?: \w+)?)"
)
_LEAVES_OUT = re.compile(
    r"(?i)\b(?:skip|ignor|exclud|drop|omit|remov|leav\w+ out)\w* (?:\w+ ){1,3}$"
)
_NEGATES = re.compile(r"\b(?:NOT|ANTI|EXCEPT|EXCLUDE|IS NULL|LEFT JOIN)\b|<|= 0")
_A_COLUMN = re.compile(r"(?i)^the |[ _](?:columns?|fields?|ids?|names?)$")
_NAMES_OF = re.compile(r"(?i)\bnames? (?:and \w+ )?of (?:(?:the|all|each|every|those) )*(\w+)")


def _missing_groups(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    is_one_row = not select.find(exp.Group, exp.Window, exp.Div, exp.Distinct) and all(
        part.find(exp.AggFunc) for part in select.expressions
    )
    # Matched only with another table's list, it is neither one value nor a part of the measure.
    uses = (use for use in uses_in(select) if not (use.parent and use.parent.args.get("query")))
    used = {use.name.lower() for use in uses}
    for phrase, column in named_after_each(draft, select) if is_one_row else ():
        if column.lower() not in used:
            name = identifier(column)
            text = f"The prompt says “{phrase}”, and the query has no GROUP BY {name}."
            yield Slip(text, f"Group by {name}.", f"SELECT {name},")


def _missing_best(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    if found := unpicked_best(draft, select):
        phrase, name = found[0], identifier(found[1])
        yield Slip(
            f"The prompt asks for the best of “{phrase}”, and the query picks none.",
            f"Use DISTINCT ON ({name}), and ORDER BY {name} and then the measure.",
            f"SELECT DISTINCT ON ({name}) {name},",
        )


def _lost_columns(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    group = select.args.get("group")
    if group and _LAST_OF_EACH.search(draft.prompt) and not select.is_star:
        keys = ", ".join(key.sql("duckdb") for key in group.expressions)
        yield Slip(
            "The prompt asks for whole rows, and the query gives only some columns.",
            "Use DISTINCT ON with ORDER BY, and no GROUP BY.",
            f"SELECT DISTINCT ON ({keys}) * FROM",
        )


def _missing_count(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    stored = stems(" ".join(column.name for column in draft.columns_in(select)))
    counts = _COUNTS.search(draft.prompt)
    if counts and "count" not in stored and not select.find(exp.Count):
        yield Slip(f"The prompt says “{counts[0]}”, and the query has no COUNT.", "Use COUNT(*).")
    if not _HOW_MANY.match(draft.prompt) or _OF_EACH.search(draft.prompt):
        return
    if select.args.get("having"):
        text = "The prompt asks how many, and the query gives a row for each."
        yield Slip(text, "Count the rows of a subquery.", "SELECT COUNT(*) FROM (SELECT")
    elif select.is_star:
        text = "The prompt asks how many, and the query lists them."
        yield Slip(text, "Use COUNT(*).", "SELECT COUNT(")


def _counted_rows(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    """Asked for the total of stops, a model may count the rows though there is a stop_count."""
    if not select.find(exp.Count) or select.find(exp.Sum, exp.Avg, exp.Distinct):
        return
    counted, columns = stems(" ".join(_COUNTED.findall(draft.prompt))), draft.columns_in(select)
    for column in columns:
        things = stems(column.name) - _A_COUNT
        is_a_count = things < stems(column.name) and column.values.dtype.kind in "iuf"
        others = [*draft.frames, *(other.name for other in columns if other is not column)]
        is_asked = things and things <= counted - stems(" ".join(others))
        if is_a_count and is_asked and column.name.lower() not in draft.used:
            yield Slip(
                f"The query counts rows, and does not look at {column.name}.",
                f"Use SUM({identifier(column.name)}).",
            )


def _counts_of_one(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    """Asked to count what the tables lack, a model counts each row once."""
    group, totals = select.args.get("group"), list(select.find_all(exp.AggFunc))
    if not group or select.args.get("joins") or select.args.get("having") or len(totals) != 1:
        return
    for table, key in filter(None, map(draft.stored, group.expressions)):
        is_its_id = key.name == draft.first_column(table).name
        is_its_id |= len(key.values) >= _TOO_MANY_FOR_CHANCE
        if is_its_id and isinstance(totals[0], exp.Count) and key.values.map(repr).is_unique:
            yield Slip(f"Each {key.name} is in one row of {table}, so no count is over 1.")


def _missing_share(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    share = _SHARE.search(draft.prompt)
    is_stored = any(re.search("(?i)%|pct|percent|share", name) for name in draft.used)
    if share and select.find(exp.AggFunc) and not (select.find(exp.Div, exp.Avg) or is_stored):
        yield Slip(
            "The prompt asks for a share, and the query divides by nothing.",
            SHARE_ADVICE,
        )


def _missing_names(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    asked = _NAMES_OF.search(draft.prompt)
    shown = " ".join(use.name for part in select.expressions for use in part.find_all(exp.Column))
    if not asked or select.is_star or draft.is_open(select) or stems("name") & stems(shown):
        return
    for table in (table for table in draft.own_tables if stems(table) == stems(asked[1])):
        for name in draft.namesakes(table, "name"):
            yield Slip(
                f"The prompt says “{asked[0]}”, and the query does not give {name}.",
                f"Select {identifier(table)}.{identifier(name)}.",
            )


def _missing_negation(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    said, query = _NONE_OF.search(draft.prompt), draft.tree.sql("duckdb")
    named = [t for t in draft.own_tables if said and stems(t) <= stems(said[1]) | {"of"}]
    others = [t for t in draft.sources(select).values() if t not in named]
    if not said or _A_COLUMN.search(said[1]) or _LEAVES_OUT.search(draft.prompt[: said.start()]):
        return
    if named and others and not _NEGATES.search(query):
        yield Slip(
            f"The prompt says “{said[0]}”, and the query leaves nothing out.",
            f"Use NOT IN with a subquery of {identifier(named[0])}.",
        )


def _nested_totals(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    calls = (call for part in draft.selects() for call in aggregates_in(part, part))
    if any(isinstance(c, exp.Min | exp.Max) and isinstance(c.this, exp.AggFunc) for c in calls):
        yield Slip(
            "The query has one aggregate inside another.",
            "Use GROUP BY, ORDER BY and LIMIT 1, with no subquery.",
        )


SHAPE_CHECKS = (
    _nested_totals,
    _missing_groups,
    _missing_best,
    _lost_columns,
    _missing_count,
    _missing_share,
    _missing_names,
    _missing_negation,
    _counted_rows,
    _counts_of_one,
)
