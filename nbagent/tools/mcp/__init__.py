"""Tools from MCP servers."""

from nbagent.tools.mcp.server import MCPServer

__all__ = ["MCPServer"]
