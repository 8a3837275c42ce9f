"""Tables from files, and files from tables."""

from pathlib import Path
from typing import Any, Literal

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.params import Frame, ReadPath, WritePath
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.core.wording import plural
from nbagent.tools.builtin import LONG_SECONDS, builtin


def _planned_write(frame: Frame, path: Path, sheet: str | None) -> str:
    from nbagent.tables.writing.table_file import planned_write

    return planned_write(frame, path, sheet)


def _before_and_after(frame: Frame, path: Path, sheet: str | None) -> str:
    from nbagent.tables.writing.table_file import before_and_after

    return before_and_after(frame, path)


@builtin(
    "table",
    Traits(
        {"frame": "trips", "path": "trips.csv"}, effect=_planned_write, detail=_before_and_after
    ),
    side_effect=SideEffect.LOCAL_WRITE,
    timeout=LONG_SECONDS,
)
def write_table(
    frame: Frame, path: WritePath, context: ToolContext, sheet: str | None = None
) -> str:
    """Save a table as a CSV, xlsx, Parquet or JSON file."""
    from nbagent.tables.writing import table_file

    rows = table_file.write_table(frame, path, sheet, context)
    if any(path.parent == read or path.match(str(read)) for read in context._pipeline.stacked):
        context.warn(
            f"{path.name} is among the files that were stacked, so a rerun would read it too."
        )
    place = "" if sheet is None else f"the sheet {sheet} of "
    return f"Wrote {plural(rows, 'row')} to {place}{display_path(path)}."


@builtin(
    "table",
    Traits({"path": "data/trips.csv"}, outside=True, on_cue=True),
    side_effect=SideEffect.LOCAL_READ,
    timeout=LONG_SECONDS,
)
def read_table(
    path: ReadPath,
    context: ToolContext,
    sheet: str | None = None,
    dayfirst: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    as_text: list[str] | None = None,
    lazy: bool = False,
) -> Any:
    """Read a CSV, Excel, Parquet or JSON file, or stack all the files of a folder or glob."""
    from nbagent.tables.reading import request, sources, table

    options = request.Options(
        sheet, dayfirst, decimal, header_row, separator, encoding, as_text or (), lazy
    )
    files = sources.sources_of(path, context._bounds.readable())
    read = table.read_table(files, options, context.check)
    context._pipeline.stacked += [path] * files.many
    context._warnings += read.doubts
    context._notes += read.notes
    return read.frame
