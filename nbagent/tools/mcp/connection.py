"""One connection to a server, from its start to its end. All of it runs on the private loop."""

import asyncio
import math
from typing import Any

import anyio
import mcp
from mcp.shared.dispatcher import ProgressFnT
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, shorten
from nbagent.tools.mcp.target import Command, Target
from nbagent.tools.mcp.transports import Http, Stdio

_MOST_PAGES = 1000
_MOST_TOOLS = 5000
_SECONDS_TO_SHOW_LIFE = 3
_GONE = (ConnectionClosedError, SessionNotFoundError)


class Connection:
    def __init__(self, target: Target, seconds: float) -> None:
        self.listed: list[mcp.Tool] = []
        self._label = target.label
        self._transport = Stdio(target) if isinstance(target, Command) else Http(target)
        self._client = mcp.Client(self._transport.open(), cache=None, validate_tool_results=False)
        self._failure = ""
        # A call was given up, and the server may be stuck in it.
        self._suspect = False
        self._ready, self._settled = False, asyncio.Event()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + seconds)
        # The client must be entered and left by one task.
        self._holder = asyncio.create_task(self._hold(seconds))

    async def _hold(self, seconds: float) -> None:
        try:
            with self._scope:
                async with self._client:
                    self.listed = await self._every_page()
                    self._scope.deadline, self._ready = math.inf, True
                    self._settled.set()
                    await anyio.sleep_forever()
            late = anyio.current_time() >= self._scope.deadline
            self._failure = f"No answer in {seconds:g} s" if late else "It was closed"
        except Exception as error:
            self._failure = _cause(error)
        finally:
            self._settled.set()

    async def _every_page(self) -> list[mcp.Tool]:
        listed: list[mcp.Tool] = []
        cursors: list[str | None] = [None]
        while len(cursors) <= _MOST_PAGES and cursors[-1] not in cursors[:-1]:
            page = await self._client.list_tools(cursor=cursors[-1])
            listed += page.tools
            if len(listed) > _MOST_TOOLS:
                raise ValueError(f"It lists over {_MOST_TOOLS:,} tools")
            if not page.next_cursor:
                return listed
            cursors.append(page.next_cursor)
        raise ValueError(f"Its list of tools had not ended after {len(cursors) - 1:,} pages")

    @property
    def starting(self) -> bool:
        return not (self._settled.is_set() or self._scope.cancel_called)

    async def wait_until_ready(self) -> None:
        await self._settled.wait()
        if not self._ready:
            raise self._error(f"Cannot connect to the {self._label}", self._failure)

    async def responds(self) -> bool:
        """Asked before a call, since a call that meets a dead server cannot be sent again."""
        if self._holder.done() or self._scope.cancel_called:
            return False
        with anyio.move_on_after(_SECONDS_TO_SHOW_LIFE if self._suspect else None):
            self._suspect = True  # until it answers
            try:
                await self._client.list_tools()
            except Exception:
                return False
            self._suspect = False
            return True
        return False

    async def call(
        self, name: str, arguments: dict[str, Any], on_progress: ProgressFnT
    ) -> mcp.types.CallToolResult:
        try:
            return await self._client.call_tool(name, arguments, progress_callback=on_progress)
        except asyncio.CancelledError:
            self._suspect = True
            raise
        except _GONE as error:
            await self.end()
            what = f"The {self._label} stopped during the call, which may or may not have been done"
            raise self._error(what, _cause(error)) from None
        except mcp.MCPError as error:
            raise self._error(f"The {self._label} gave an error", _cause(error)) from None
        except Exception as error:
            what = f"The {self._label} gave no usable result, though the call may have been done"
            raise self._error(what, _cause(error)) from None

    def stop(self) -> None:
        self._scope.cancel()

    async def end(self) -> None:
        self.stop()
        await asyncio.shield(self._holder)

    def _error(self, what: str, cause: str) -> ToolError:
        return ToolError(f"{what}: {cause.rstrip('.')}. {self._transport.evidence()}".rstrip())


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        return _cause(error.__cause__)
    return shorten(one_line(error), 300) or type(error).__name__
