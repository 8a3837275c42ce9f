"""Questions about tables."""

from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.params import Frame
from nbagent.core.tool import Traits
from nbagent.tools.builtin import builtin


@builtin(
    "table",
    Traits({"query": "SELECT city, sum(fare) FROM trips GROUP BY city"}, fence="sql"),
)
def sql(query: str, context: ToolContext) -> Any:
    """Answer a question about the tables with one DuckDB SELECT."""
    from nbagent.tables.running import run_query

    return run_query(query, context)


@builtin("table", Traits({"frame": "trips"}, look=True))
def profile_table(frame: Frame, context: ToolContext) -> Any:
    """An overview of each column of a table."""
    from nbagent.tables.profile import profile

    return profile(frame, context)
