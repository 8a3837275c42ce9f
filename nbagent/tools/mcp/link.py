"""A lasting link to a server, which connects again when it must. It blocks its caller."""

import asyncio
import queue
import time
import weakref
from typing import Any

import mcp

from nbagent.core import event_loop
from nbagent.core.context import ToolContext
from nbagent.core.errors import NbagentError, TimedOut, ToolError
from nbagent.tools.mcp.connection import Connection
from nbagent.tools.mcp.target import Target


def _stop(loop: asyncio.AbstractEventLoop, connections: list[Connection]) -> None:
    for connection in connections:
        loop.call_soon_threadsafe(connection.stop)


class Link:
    """The MCPServer and its tools hold it. When the last of them goes, the server ends."""

    def __init__(self, target: Target, timeout: float) -> None:
        self.target, self.timeout = target, timeout
        # At most one, in a list that the finalizer can hold without holding the link.
        self._current: list[Connection] = []
        self._connecting = asyncio.Lock()
        self._closed = False
        self._restarted = False
        weakref.finalize(self, _stop, event_loop.private_loop(), self._current)

    def listed(self) -> list[mcp.Tool]:
        try:
            return event_loop.run(self._connected(), lambda: None).listed
        except ToolError as error:
            raise NbagentError(str(error)) from None
        except KeyboardInterrupt:
            _stop(event_loop.private_loop(), self._current)
            raise
        finally:
            self._restarted = False  # no tool has run, so nothing was lost

    def call(
        self, name: str, arguments: dict[str, Any], context: ToolContext | None
    ) -> mcp.types.CallToolResult:
        """Sends the call once at most. There is no context when a Tool is called directly."""
        reports: queue.SimpleQueue[tuple[str, float | None]] = queue.SimpleQueue()
        started, sent = time.monotonic(), False

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            reports.put((message or name, progress / total if total else None))

        async def perform() -> mcp.types.CallToolResult:
            nonlocal sent
            connection = await self._connected()
            sent = True
            return await connection.call(name, arguments, on_progress)

        def meanwhile() -> None:
            if context:
                context.check()
                if news := [reports.get() for _ in range(reports.qsize())]:
                    context.progress(*news[-1])
            elif time.monotonic() - started > self.timeout:
                raise TimedOut

        try:
            result = event_loop.run(perform(), meanwhile)
        except TimedOut:
            fate = "It may still do what was asked." if sent else "The call was not sent."
            waited = f"{time.monotonic() - started:.1f} s"
            kind = TimedOut if context else TimeoutError
            raise kind(f"The {self.target.label} did not answer in {waited}. {fate}") from None
        if context and self._restarted:
            self._restarted = False
            context.warn(
                f"The {self.target.label} had stopped, and was connected again. "
                "It may have lost what it held from earlier calls."
            )
        return result

    def close(self) -> None:
        async def end() -> None:
            self._closed = True
            for connection in self._current:
                await connection.end()

        event_loop.run(end(), lambda: None)

    async def _connected(self) -> Connection:
        async with self._connecting:
            for earlier in self._current:
                if not earlier.starting and not await earlier.responds():
                    await earlier.end()
                    self._current.clear()
                    self._restarted = True
            if self._closed:
                raise ToolError(f"The {self.target.label} is closed.")
            if not self._current:
                self._current.append(Connection(self.target, self.timeout))
            await self._current[0].wait_until_ready()
            return self._current[0]
