"""MCPServer, as its user sees it. The `mcp` package is imported only to connect."""

import gc
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from nbagent.core.errors import NbagentError
from nbagent.tools.mcp.target import target_of

if TYPE_CHECKING:
    from nbagent.core.tool import Tool
    from nbagent.tools.mcp.link import Link


class MCPServer:
    """The tools of an MCP server, to give to an Agent. It connects when they are first needed.

    `target` is a command as a list, which takes `env` and `cwd`, or an http(s) URL, which takes
    `headers`. `prefix` goes before each tool's name. `timeout` is the seconds allowed for
    connecting, and for each call.
    """

    def __init__(
        self,
        target: str | Sequence[str | os.PathLike[str]],
        *,
        headers: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        prefix: str | None = None,
        timeout: float = 60,
    ) -> None:
        if not (isinstance(timeout, int | float) and 0 < timeout < 1e8):
            raise NbagentError(f"An MCP server's timeout must be seconds above 0, not {timeout!r}.")
        prefix = "" if prefix is None else prefix
        if not (isinstance(prefix, str) and re.fullmatch(r"(\w[\w.-]*)?", prefix, re.ASCII)):
            raise NbagentError(f"An MCP server's prefix must be a plain name, not {prefix!r}.")
        self._target = target_of(target, headers, env, cwd)
        self._prefix = f"{prefix}_" if prefix[-1:].isalnum() else prefix
        self._timeout = timeout
        self._link: Link | None = None
        self._tools: list[Tool] | None = None
        self._listing = threading.Lock()
        self._closed = False

    @property
    def tools(self) -> "list[Tool]":
        """What the server offered when it first connected."""
        from nbagent.tools.mcp.link import Link
        from nbagent.tools.mcp.remote_tool import tools_of

        with self._listing:
            if self._closed:
                raise NbagentError(f"The {self._target.label} is closed. Make a new MCPServer.")
            if self._tools is None:
                gc.collect()  # ends the server that a re-run cell replaced, which may hold a lock
                self._link = self._link or Link(self._target, self._timeout)
                self._tools = tools_of(self._link, self._prefix)
            return list(self._tools)

    def close(self) -> None:
        """Disconnect for good, and end the server's processes."""
        self._closed = True
        if self._link:
            self._link.close()

    def __iter__(self) -> "Iterator[Tool]":
        return iter(self.tools)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{self._target.label}{', closed' if self._closed else ''}>"
