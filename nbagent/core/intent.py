"""Noticing that a prompt names one statistic, and the queries compute another."""

import re
from collections.abc import Sequence

from nbagent.core.calls import ToolResult
from nbagent.core.model import Turn

# The words for a statistic, its function, and every spelling in SQL that can give it.
_STATISTICS = (
    (r"average|avg|(?:^|the )mean", "AVG", r"(?:avg|mean)\s*\(|/"),
    (r"median", "MEDIAN", r"(?:median|quantile|percentile)\w*\s*\("),
    (r"variance", "VARIANCE", r"var\w*\s*\(|-"),
    (r"standard deviation", "STDDEV", r"(?:std\w*|sqrt)\s*\("),
)
_AGGREGATE = re.compile(r"\b(?:sum|count|min|max|avg|median|std\w*)\s*\(", re.IGNORECASE)


def missing_statistic(turn: Turn, results: Sequence[ToolResult]) -> str | None:
    computed = [result for result in results if result.ref]
    queries = " ".join(str(result.args.get("query", "")) for result in computed)
    # Another tool may have computed it, and an earlier result may hold it.
    if (
        any(r.name != "sql" for r in computed)
        or not _AGGREGATE.search(queries)
        or "result_" in queries
    ):
        return None
    described = " ".join(turn.inputs.values())
    for words, function, spellings in _STATISTICS:
        asked = re.search(rf"\b(?:{words})\b", turn.prompt, re.IGNORECASE)
        stored = re.search(f"{words}|{function}", described, re.IGNORECASE)
        if asked and not stored and not re.search(spellings, queries, re.IGNORECASE):
            return f"The prompt says “{asked[0]}”, and the query has no {function}."
    return None
