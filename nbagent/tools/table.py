"""Tools that work on whole frames."""

import os
from pathlib import Path
from typing import Any

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import Frame, WritePath
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.core.wording import plural
from nbagent.tools.builtin import builtin

_WRITE_SECONDS = 3600


@builtin(
    "table",
    Traits({"query": "SELECT city, sum(fare) FROM trips GROUP BY city"}, fence="sql"),
)
def sql(query: str, context: ToolContext) -> Any:
    """Answer a question about the tables with one DuckDB SELECT."""
    from nbagent.tables.engine import run_query

    return run_query(query, context)


@builtin("table", Traits({"frame": "trips"}, look=True))
def profile_table(frame: Frame, context: ToolContext) -> Any:
    """An overview of each column of a table."""
    from nbagent.tables.profile import profile

    return profile(frame, context.check)


def _planned_write(frame: Frame, path: Path) -> str:
    name = display_path(path)
    if path.is_dir():
        raise ToolError(f"{name} is a folder. Give a file name that ends in .csv.")
    if path.suffix.lower() != ".csv":
        raise ToolError(f"Only CSV can be written, and {name} does not end in .csv.")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ToolError(f"{name} is read-only. Choose another name.")
    if not len(frame.columns):
        raise ToolError("The table has no columns, so there is nothing to write.")
    return f"{'overwrite' if path.exists() else 'create'} {name}, {plural(len(frame), 'row')}"


@builtin(
    "table",
    Traits({"frame": "trips", "path": "trips.csv"}, effect=_planned_write),
    side_effect=SideEffect.LOCAL_WRITE,
    timeout=_WRITE_SECONDS,
)
def write_table(frame: Frame, path: WritePath, context: ToolContext) -> str:
    """Save a table as a CSV file."""
    from nbagent.tables.csv_file import write_csv

    try:
        write_csv(frame, path, context)
    except OSError as error:
        raise ToolError(f"{display_path(path)} was not written: {error.strerror}.") from error
    return f"Wrote {plural(len(frame), 'row')} to {display_path(path)}."
