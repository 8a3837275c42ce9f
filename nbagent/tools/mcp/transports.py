"""The two ways to reach a server. Each keeps the evidence that explains a failure."""

import logging
import os
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio.to_thread
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from nbagent.core.secret import masked
from nbagent.core.wording import byte_size, one_line
from nbagent.tools.mcp import keeper
from nbagent.tools.mcp.target import Command, Endpoint

MOST_BYTES = 64_000_000
_LOG_LINES_KEPT = 200
_LOG_CHARACTERS_SHOWN = 300

# With no handler, Python prints the client's tracebacks into whichever cell is running.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Stdio:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._log: deque[bytes] = deque(maxlen=_LOG_LINES_KEPT)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        argv = self._command.argv
        if os.name == "posix":  # on Windows the client's job object ends the processes
            limits = (str(os.getpid()), str(MOST_BYTES))
            argv = [sys.executable, "-I", "-S", keeper.__file__, *limits, *argv]
        parameters = StdioServerParameters(
            command=argv[0], args=argv[1:], env=self._command.env, cwd=self._command.cwd
        )
        reading, writing = os.pipe()
        reader = threading.Thread(target=self._read_log, args=(reading,), daemon=True)
        reader.start()
        try:
            with open(writing, "w") as errlog:
                async with stdio_client(parameters, errlog) as streams:
                    yield streams
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(reader.join, 1)

    def _read_log(self, descriptor: int) -> None:
        with open(descriptor, "rb") as pipe:
            while line := pipe.readline(2**16):
                self._log.append(line)

    def evidence(self) -> str:
        text = one_line(masked(b"".join(self._log.copy()).decode(errors="replace")))
        cut = "…" if len(text) > _LOG_CHARACTERS_SHOWN else ""
        return text and f"Its last output: {cut}{text[-_LOG_CHARACTERS_SHOWN:]}"


class Http:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._refusal = ""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        async with (
            httpx2.AsyncClient(
                headers=self._endpoint.headers,
                # A call's own time limit governs the wait for its answer.
                timeout=httpx2.Timeout(30, read=None),
                event_hooks={"response": [self._inspect]},
            ) as client,
            streamable_http_client(
                self._endpoint.url,
                http_client=client,
                max_sse_event_size=MOST_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    async def _inspect(self, response: httpx2.Response) -> None:
        if response.request.method != "POST":
            return
        status = f"It answered HTTP {response.status_code} {response.reason_phrase}."
        self._refusal = status if response.is_error else ""
        if int(response.headers.get("content-length", 0)) > MOST_BYTES:
            raise httpx2.ReadError(f"It sent a message of over {byte_size(MOST_BYTES)}")

    def evidence(self) -> str:
        return self._refusal
