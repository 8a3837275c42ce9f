"""Ask your DataFrames questions in a notebook, on a local language model."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from nbagent import events, testing
    from nbagent.agent import Agent
    from nbagent.core.access import Access
    from nbagent.core.calls import Deny, ToolCall, ToolResult
    from nbagent.core.context import ToolContext
    from nbagent.core.errors import NbagentError, ToolError
    from nbagent.core.params import ReadPath, Url, WritePath
    from nbagent.core.policy import Policy
    from nbagent.core.rate_limit import RateLimit
    from nbagent.core.results import RunResult
    from nbagent.core.risk import Risk, SideEffect
    from nbagent.core.secret import Secret
    from nbagent.core.tool import Tool, tool
    from nbagent.direct import call_tool, read_table
    from nbagent.tools.catalog import catalog
    from nbagent.tools.mcp import MCPServer

__all__ = [
    "Access",
    "Agent",
    "Deny",
    "MCPServer",
    "NbagentError",
    "Policy",
    "RateLimit",
    "ReadPath",
    "Risk",
    "RunResult",
    "Secret",
    "SideEffect",
    "Tool",
    "ToolCall",
    "ToolContext",
    "ToolError",
    "ToolResult",
    "Url",
    "WritePath",
    "call_tool",
    "catalog",
    "events",
    "read_table",
    "testing",
    "tool",
]

_HOMES = {
    "agent": ["Agent"],
    "core.access": ["Access"],
    "core.calls": ["Deny", "ToolCall", "ToolResult"],
    "core.context": ["ToolContext"],
    "core.errors": ["NbagentError", "ToolError"],
    "core.params": ["ReadPath", "Url", "WritePath"],
    "core.policy": ["Policy"],
    "core.rate_limit": ["RateLimit"],
    "core.results": ["RunResult"],
    "core.risk": ["Risk", "SideEffect"],
    "core.secret": ["Secret"],
    "core.tool": ["Tool", "tool"],
    "direct": ["call_tool", "read_table"],
    "tools.catalog": ["catalog"],
    "tools.mcp": ["MCPServer"],
}


def __getattr__(name: str) -> object:
    # On first use, so that `%load_ext nbagent` does not wait for pydantic.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"nbagent.{module}"), name)
    if name in __all__:
        return import_module(f"nbagent.{name}")
    raise AttributeError(f"module 'nbagent' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *globals()]


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Called by `%load_ext nbagent`."""
    from nbagent.notebook.extension import install

    install(shell)
