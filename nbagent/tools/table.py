"""Tools that work on whole frames."""

import csv
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import Frame, WritePath
from nbagent.core.replacing import planned_verb
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.core.wording import byte_size, plural
from nbagent.tools.builtin import builtin

_WRITE_SECONDS = 3600
_LARGEST_FILE_COUNTED = 50_000_000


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

    return profile(frame, context.check)


def _planned_write(frame: Frame, path: Path) -> str:
    name, verb = display_path(path), planned_verb(path)
    if path.suffix.lower() != ".csv":
        raise ToolError(f"Only CSV can be written, and {name} does not end in .csv.")
    if not len(frame.columns):
        raise ToolError("The table has no columns, so there is nothing to write.")
    return f"{verb} {name}, {plural(len(frame), 'row')}"


def _rows_before_and_after(frame: Frame, path: Path) -> str:
    if not path.exists():
        return ""
    size = path.stat().st_size
    now = byte_size(size)
    if size <= _LARGEST_FILE_COUNTED:
        # Latin-1 takes any bytes, and finds the same rows as UTF-8 would.
        with suppress(OSError, csv.Error), path.open(encoding="latin-1", newline="") as stream:
            now = plural(max(sum(1 for row in csv.reader(stream) if row) - 1, 0), "row")
    return f"{display_path(path)}: {now} now, {plural(len(frame), 'row')} afterwards."


@builtin(
    "table",
    Traits(
        {"frame": "trips", "path": "trips.csv"},
        effect=_planned_write,
        detail=_rows_before_and_after,
    ),
    side_effect=SideEffect.LOCAL_WRITE,
    timeout=_WRITE_SECONDS,
)
def write_table(frame: Frame, path: WritePath, context: ToolContext) -> str:
    """Save a table as a CSV file."""
    from nbagent.tables.csv_file import write_csv

    write_csv(frame, path, context)
    return f"Wrote {plural(len(frame), 'row')} to {display_path(path)}."
