"""Calling a tool from a program's own code, as exported code does."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from nbagent.agent import Agent
from nbagent.core.access import Access
from nbagent.core.calls import Status
from nbagent.core.errors import NbagentError
from nbagent.core.wording import one_line
from nbagent.testing import ScriptedModel
from nbagent.tools.catalog import ToolChoice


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
