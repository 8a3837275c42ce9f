"""Calling a tool or reading a table from a program's own code, as exported code does."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from nbagent.agent import Agent, WhenAsked
from nbagent.core.access import Access
from nbagent.core.calls import Status
from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.wording import one_line
from nbagent.tools.catalog import ToolChoice


def call_tool(
    name: str,
    args: Mapping[str, Any] | None = None,
    *,
    frames: Mapping[str, Any] | None = None,
    tools: Iterable[ToolChoice] | None = None,
    access: Access | None = None,
    further: bool = False,
) -> Any:
    """Run one tool and give its value. A failure raises, and doubts are Python warnings.

    The call is your own, so nobody is asked to approve it. `access` still bounds it. `tools` has
    the tool if it is not built in, and any that it calls. With `further`, it gives the value and
    then the tool's further tables, as in `good, bad = call_tool("validate_table", …)`.
    """
    chosen = [name] if tools is None else tools
    agent = Agent(WhenAsked(None), tools=chosen, access=access)
    agent._rules = replace(agent._rules, granted=lambda call: "caller")
    result = agent.call(name, args, frames)
    if result.status is not Status.OK:
        raise NbagentError(f"{name} ended as {result.status}: {one_line(result.error)}")
    for doubt in result.warnings:
        warnings.warn(doubt, stacklevel=2)
    return (result.value, *result.further.values()) if further else result.value


def read_table(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    *,
    dayfirst: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    as_text: str | Iterable[str] = (),
    lazy: bool = False,
) -> Any:
    """Read CSV, Excel, Parquet or JSON as people save it: a file, a folder or a glob.

    Doubts are Python warnings, each naming the argument that settles it. The call is your own, so
    no `Access` bounds it. It gives a pandas DataFrame or, if `lazy`, a DuckDB relation over CSV or
    Parquet of any size.
    """
    from nbagent.tables.reading import request, sources, table

    texts = [as_text] if isinstance(as_text, str) else list(as_text)
    options = request.Options(
        sheet, dayfirst, decimal, header_row, separator, encoding, texts, lazy
    )
    try:
        files = sources.sources_of(Path(path).expanduser().absolute())
        read = table.read_table(files, options, lambda: None)
    except ToolError as error:
        raise NbagentError(one_line(error)) from None
    for doubt in read.doubts:
        warnings.warn(doubt, stacklevel=2)
    return read.frame
