"""Calling a tool or reading a table from a program's own code, as exported code does."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from nbagent.agent import Agent
from nbagent.core.access import Access
from nbagent.core.calls import Status
from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.wording import one_line
from nbagent.testing import ScriptedModel
from nbagent.tools.catalog import ToolChoice

if TYPE_CHECKING:
    import pandas as pd


def call_tool(
    name: str,
    args: Mapping[str, Any] | None = None,
    *,
    frames: Mapping[str, Any] | None = None,
    tools: Iterable[ToolChoice] | None = None,
    access: Access | None = None,
) -> Any:
    """Run one tool and give its value. A failure raises, and doubts are Python warnings.

    The call is your own, so nobody is asked to approve it. `access` still bounds it. `tools` has
    the tool if it is not built in, and any that it calls.
    """
    chosen = [name] if tools is None else tools
    agent = Agent(ScriptedModel([]), tools=chosen, access=access)
    agent._rules = replace(agent._rules, granted=lambda call: "caller")
    result = agent.call(name, args, frames)
    if result.status is not Status.OK:
        raise NbagentError(f"{name} ended as {result.status}: {one_line(result.error)}")
    for doubt in result.warnings:
        warnings.warn(doubt, stacklevel=2)
    return result.value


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
) -> "pd.DataFrame":
    """Read CSV, Excel, Parquet or JSON as people save it: a file, a folder or a glob.

    Doubts are Python warnings, each naming the argument that settles it. The call is your own, so
    no `Access` bounds it.
    """
    from nbagent.tables.reading import request, table

    texts = [as_text] if isinstance(as_text, str) else list(as_text)
    options = request.Options(sheet, dayfirst, decimal, header_row, separator, encoding, texts)
    try:
        read = table.read_table(Path(path).expanduser().absolute(), options)
    except ToolError as error:
        raise NbagentError(one_line(error)) from None
    for doubt in read.doubts:
        warnings.warn(doubt, stacklevel=2)
    return read.frame
