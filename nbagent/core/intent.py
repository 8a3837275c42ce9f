"""Noticing that the queries lack something that the prompt plainly asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nbagent.core.calls import ToolResult
from nbagent.core.model import Turn

# The words for a statistic, its function, and every spelling in SQL that can give it.
_STATISTICS = (
    (r"average|avg|(?:^|the )mean", "AVG", r"(?:avg|mean)\s*\(|/"),
    (r"median", "MEDIAN", r"(?:median|quantile|percentile)\w*\s*\("),
    (
        r"percentile|quartiles?",
        "QUANTILE_CONT(column, fraction)",
        r"(?:median|quantile|percent|ntile|cume)",
    ),
    (r"variance", "VARIANCE", r"var\w*\s*\(|-"),
    (r"standard deviation", "STDDEV", r"(?:std\w*|sqrt)\s*\("),
)
_AGGREGATE = re.compile(r"(?i)\b(?:sum|count|min|max|avg|median|std\w*)\s*\(|\bOFFSET \d")
_GIVEN_UP = re.compile(
    r"(?i)\b(?:swap|replace|change|instead of|rather than|not) (?:the |an? )?\w+"
)
_GROUPING = re.compile(
    r"\bGROUP BY\s+(.+?)\s*(?:\b(?:ORDER|HAVING|LIMIT)\b|[;)\n]|$)", re.IGNORECASE
)
_SAME = re.compile(
    r"(?:(?:now|do|and|the|but|ok|okay|please|that|it),? )*"
    r"(same|again|repeat|redo|(?:what|how) about|(?:only|just) (?:for|in)|for(?= .+ only\W*$)"
    r"|leav(?:e|ing) out|exclud(?:e|ing)|without)\b",
    re.IGNORECASE,
)
_UNGROUPS = re.compile(
    r"\b(?:overall|total|(?:al)?together|combined|whole|all|group\w*|split)\b", re.IGNORECASE
)
RELATIVE_PERIOD = re.compile(
    r"\b(?:(?:last|this|next|previous|prior|past|current|trailing) (?:\w+ )?"
    r"(?:day|week(?:end)?|month|quarter|year)s?(?! (?:of|in) (?:the|our|each|every)\b)"
    r"|yesterday|today|tomorrow|ago|(?:year|month|quarter)[ -]to[ -]date|[ymq]td)\b",
    re.IGNORECASE,
)
_ADDS_A_COLUMN = re.compile(
    r"(?i)\b(?:add(?! up)|append|(?<!the )new|extra|extend|derive|create|give (?!me|us)\w+ an?)\b"
    r"(?: (?!(?:table|dataframe|frame|of|in|from|the)\b)\S+){0,5} col(?:umn)?s?\b|^add \w+_\w+ to "
    r"|\b(?:add|put|append|attach) (?:\S+ ){1,5}(?:on|onto|to) (?:\S+ ){1,3}"
    r"as (?!well)\w+\b(?![./])"
)
FORMULA = re.compile(
    r"(?i)[\w)] ?[*×÷] ?[\w(]| [x/+] "
    r"|\b(?:divided by|multiplied|times the|minus|plus \d)"
)
_HAS_OTHER_ROWS = re.compile(
    r"(?i)\b(?:total|sum|average|avg|mean|count|number of)\b.*\b(?:by|per|each)\b|\b(?:only|just)\b"
    r"|^(?!add|create|new|give|append|derive|extend)\w+(?: \w+)? (?:by|per) "
)
_FIXED_YEAR = re.compile(r"'((?:19|20)\d\d)[-/']|=\s*((?:19|20)\d\d)\b")


@dataclass(frozen=True)
class Slip:
    text: str
    # What to tell the model, once, before it becomes a warning. With none, it is not sent back.
    advice: str = ""
    # How its next query is to start.
    opening: str = ""


def opening_for(turns: Sequence[Turn], is_for_sql: bool) -> str:
    """Asked to add a column, a small model lists some of the others, or starts on ALTER."""
    prompt = turns[-1].prompt
    is_of_a_table = len(turns) == 1 or any(name in prompt for name in turns[-1].inputs)
    adds = is_of_a_table and _ADDS_A_COLUMN.search(prompt) and not _HAS_OTHER_ROWS.search(prompt)
    has_a_formula = FORMULA.search(prompt) or re.search(r"\w less (?!than)", prompt)
    return "SELECT *," if adds and (is_for_sql or has_a_formula) else ""


def slip(turns: Sequence[Turn], results: Sequence[ToolResult]) -> Slip | None:
    computed = [result for result in results if result.ref]
    queries = " ".join(str(result.args.get("query", "")) for result in computed)
    if computed and (
        fixed := _fixed_period(turns[-1].prompt, str(computed[-1].args.get("query", "")))
    ):
        return fixed
    # Another tool may have computed it, and an earlier result may hold it.
    if not computed or any(r.name != "sql" for r in computed) or "result_" in queries:
        return None
    lacking = _AGGREGATE.search(queries) and _missing_statistic(turns[-1], queries)
    return lacking or _lost_grouping(turns, queries)


def _fixed_period(prompt: str, query: str) -> Slip | None:
    years = ["".join(groups) for groups in _FIXED_YEAR.findall(query)]
    period = RELATIVE_PERIOD.search(prompt)
    if period and any(year not in prompt for year in years):
        return Slip(
            f"The prompt says “{period[0]}”, and the query has a fixed date and not CURRENT_DATE.",
            "Use CURRENT_DATE.",
        )
    return None


def _lost_grouping(turns: Sequence[Turn], queries: str) -> Slip | None:
    prompt = turns[-1].prompt
    same = _SAME.match(prompt)
    if not same or _UNGROUPS.search(prompt) or _GROUPING.search(queries):
        return None
    calls = [call for turn in turns[-2:-1] for step in turn.steps for call in step.calls]
    earlier = [str(call.args.get("query")) for call in calls if call.name == "sql"]
    if earlier and (grouping := _GROUPING.search(earlier[-1])):
        text = (
            f"The prompt says “{same[1].lower()}”, and the query has lost GROUP BY {grouping[1]}."
        )
        return Slip(text, f"Keep GROUP BY {grouping[1]}.")
    return None


def _missing_statistic(turn: Turn, queries: str) -> Slip | None:
    described, prompt = " ".join(turn.inputs.values()), _GIVEN_UP.sub("", turn.prompt)
    for words, function, spellings in _STATISTICS:
        asked = re.search(rf"\b(?:{words})\b", prompt, re.IGNORECASE)
        stored = re.search(f"{words}|{re.escape(function)}", described, re.IGNORECASE)
        if asked and not stored and not re.search(spellings, queries, re.IGNORECASE):
            text = f"The prompt says “{asked[0]}”, and the query has no {function}."
            return Slip(text, f"Use {function}.")
    return None
