"""Ask your DataFrames questions in a notebook, on a local language model."""

from typing import TYPE_CHECKING

from nbagent import events, testing
from nbagent.agent import Agent
from nbagent.core.access import Access
from nbagent.core.calls import Deny, ToolCall, ToolResult
from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.params import ReadPath, WritePath
from nbagent.core.policy import Policy
from nbagent.core.results import RunResult
from nbagent.core.risk import Risk, SideEffect
from nbagent.core.tool import Tool, tool
from nbagent.tools.catalog import catalog

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__all__ = [
    "Access",
    "Agent",
    "Deny",
    "NbagentError",
    "Policy",
    "ReadPath",
    "Risk",
    "RunResult",
    "SideEffect",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolResult",
    "WritePath",
    "catalog",
    "events",
    "testing",
    "tool",
]


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Called by `%load_ext nbagent`."""
    from nbagent.notebook.extension import install

    install(shell)
