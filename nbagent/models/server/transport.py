"""One HTTP exchange with a server, which can be dropped at any moment."""

import asyncio
import json
import queue
import threading
import time
from collections.abc import AsyncIterator, Callable, Generator, Mapping
from typing import Any
from urllib.parse import parse_qsl

import httpx2

from nbagent.core.errors import Cancelled, NbagentError
from nbagent.core.secret import Secret, masked
from nbagent.core.wording import byte_size, one_line, shorten
from nbagent.models.server.address import Server

SECONDS_TO_CONNECT = 10
# A server on a CPU is silent for minutes while it reads a long prompt.
SECONDS_OF_SILENCE = 600
MOST_BYTES = 32_000_000
END = "[DONE]"
_POLL_SECONDS = 0.05
_LONGEST_COMPLAINT = 4000
# A placeholder such as EMPTY or none, masked for good, would vanish from prompts and data too.
_SHORTEST_REAL_KEY = 12
_FIXES = {
    401: "Set NBAGENT_API_KEY to a key that it accepts.",
    403: "Set NBAGENT_API_KEY to a key that may use this model.",
    404: "Check the URL's path and its #model=NAME.",
    429: "Wait and run again, or check your quota.",
    **dict.fromkeys(range(300, 400), "Redirects are not followed: give the final URL."),
}


class ServerRefusedError(NbagentError):
    """The server answered with an error. The status is 200 for one inside a stream."""

    def __init__(self, origin: str, status: int, body: str) -> None:
        self.status = status
        # Masked before it is cut, or half a key would remain.
        self.complaint = one_line(masked(_message(body)))[:_LONGEST_COMPLAINT]
        outcome = "failed" if status == httpx2.codes.OK else f"answered {status}"
        fix = _FIXES.get(status, "See the server's log, or run again.")
        super().__init__(f"{origin} {outcome} ({shorten(self.complaint, 200) or 'no text'}). {fix}")


def _message(body: str) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    for key in ("error", "message"):
        found = found.get(key, found) if isinstance(found, dict) else found
    return found if isinstance(found, str) else body


class Transport:
    def __init__(self, server: Server) -> None:
        self._server = server
        # A Secret is masked only for as long as something holds it.
        values = (value for _, value in parse_qsl(server.query))
        self._secrets = {Secret(v) for v in values if len(v) >= _SHORTEST_REAL_KEY}

    def payloads(
        self, path: str, body: Mapping[str, Any] | None, cancel: threading.Event
    ) -> Generator[str]:
        """Each event of a stream, or a plain answer and then END. Closing it hangs up."""
        inbox: queue.SimpleQueue[str | Exception | None] = queue.SimpleQueue()
        done, headers = threading.Event(), {"Content-Type": "application/json"}
        if key := self._server.key():
            if len(key) >= _SHORTEST_REAL_KEY:
                self._secrets.add(key)
            headers["Authorization"] = f"Bearer {key}"
        # A blocked read can be abandoned only in an event loop, and the kernel's own is busy.
        exchange = self._until(done, self._exchange(path, headers, body), inbox.put)
        try:
            threading.Thread(target=asyncio.run, args=(exchange,), daemon=True).start()
            heard = time.monotonic()
            while not cancel.is_set():
                try:
                    item = inbox.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    if time.monotonic() - heard < SECONDS_OF_SILENCE:
                        continue
                    raise NbagentError(
                        f"{self._server.origin} sent nothing for {SECONDS_OF_SILENCE} seconds. "
                        "Check the server's load, and run again."
                    ) from None
                if item is None:
                    return
                if isinstance(item, Exception):
                    raise self._explained(item) from None
                yield item
                heard = time.monotonic()
            raise Cancelled
        finally:
            done.set()

    @staticmethod
    async def _until(
        done: threading.Event,
        payloads: AsyncIterator[str],
        deliver: Callable[[str | Exception | None], None],
    ) -> None:
        async def forward() -> None:
            try:
                async for payload in payloads:
                    deliver(payload)
            except Exception as error:
                deliver(error)
            deliver(None)

        # asyncio.run cancels the task on its way out, which closes the connection.
        task = asyncio.create_task(forward())
        while not (task.done() or done.is_set()):
            await asyncio.wait([task], timeout=_POLL_SECONDS)

    async def _exchange(
        self, path: str, headers: Mapping[str, str], body: Mapping[str, Any] | None
    ) -> AsyncIterator[str]:
        server = self._server
        url = f"{server.origin}{path}?{server.query}".removesuffix("?")
        data = body and json.dumps(body, ensure_ascii=False, default=str).encode(errors="replace")
        async with (
            httpx2.AsyncClient(
                auth=server.login,
                timeout=httpx2.Timeout(None, connect=SECONDS_TO_CONNECT),
                follow_redirects=False,
                # Through a proxy, what is meant for this machine would leave it.
                trust_env=not server.is_loopback,
            ) as client,
            client.stream(
                "POST" if data else "GET", url, headers=headers, content=data or None
            ) as response,
        ):
            kind = response.headers.get("content-type", "").lower()
            if response.is_success and kind.startswith("text/event-stream"):
                size = 0
                async for event in httpx2.EventSource(response, max_event_size=MOST_BYTES):
                    size = self._bounded(size + len(event.data))
                    if event.data:
                        yield event.data
                return
            whole = bytearray()
            async for part in response.aiter_bytes():
                whole += part
                self._bounded(len(whole))
            text = whole.decode(errors="replace")
            if not response.is_success:
                raise ServerRefusedError(server.origin, response.status_code, text)
            yield text
            yield END

    def _bounded(self, size: int) -> int:
        if size > MOST_BYTES:
            raise NbagentError(
                f"{self._server.origin} sent more than {byte_size(MOST_BYTES)} for one reply. "
                "Check the URL."
            )
        return size

    def _explained(self, error: Exception) -> NbagentError:
        if isinstance(error, NbagentError):
            return error
        origin = self._server.origin
        cause = shorten(one_line(masked(str(error))), 160) or type(error).__name__
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return NbagentError(
                f"Cannot connect to {origin} ({cause}). Start the server, or correct the URL."
            )
        return NbagentError(f"The exchange with {origin} broke off ({cause}). Run again.")
