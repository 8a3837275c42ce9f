"""Private event loops, on which coroutines run while the kernel's own loop is blocked."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from nbagent.core.errors import NbagentError

T = TypeVar("T")

# Users' coroutines have their own loop, since one that blocks would hold up all others.
_THREAD_NAMES = {False: "nbagent-async", True: "nbagent-async-tools"}
_POLL_SECONDS = 0.02
_SECONDS_TO_UNWIND = 2
_starting = threading.Lock()
_loops: dict[bool, asyncio.AbstractEventLoop] = {}


def private_loop(*, users: bool = False) -> asyncio.AbstractEventLoop:
    with _starting:
        if users not in _loops:
            loop = _loops[users] = asyncio.new_event_loop()
            threading.Thread(
                target=loop.run_forever, name=_THREAD_NAMES[users], daemon=True
            ).start()
        return _loops[users]


def outcome_of(future: "Future[T]") -> "T | Awaitable[T]":
    """Something to await inside a coroutine; anywhere else, the result itself."""
    try:
        return asyncio.wrap_future(future, loop=asyncio.get_running_loop())
    except RuntimeError:
        return future.result()


def run(awaitable: Awaitable[T], meanwhile: Callable[[], None], *, users: bool = False) -> T:
    """Wait for it, calling `meanwhile` often. Whatever that raises cancels the work."""
    if threading.current_thread().name == _THREAD_NAMES[users]:  # the loop would wait for itself
        if asyncio.iscoroutine(awaitable):
            awaitable.close()
        raise NbagentError("In a coroutine, use `await context.call(…)` or `asyncio.to_thread`.")
    loop, ended = private_loop(users=users), threading.Event()
    outcome: Future[T] = Future()
    tasks: list[asyncio.Task[Any]] = []

    async def watched() -> None:
        try:
            outcome.set_result(await awaitable)
        except asyncio.CancelledError:
            outcome.set_exception(RuntimeError("the coroutine was cancelled"))
        except BaseException as error:  # a SystemExit would end the loop's thread
            outcome.set_exception(error)
        ended.set()

    loop.call_soon_threadsafe(lambda: tasks.append(loop.create_task(watched())))
    try:
        while not ended.wait(_POLL_SECONDS):
            meanwhile()
    finally:
        if not ended.is_set():
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())
            if not ended.wait(_SECONDS_TO_UNWIND) and users and _loops.get(users) is loop:
                del _loops[users]
    return outcome.result()
