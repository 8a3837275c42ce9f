"""Work inside an engine, which has to be told to stop."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from nbagent.core.context import ToolContext

T = TypeVar("T")
_POLL_SECONDS = 0.05


def stoppable(work: Callable[[], T], stop: Callable[[], object], context: ToolContext) -> T:
    """On an interrupt, a cancel or a timeout, `stop` is called until the work has ended."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        try:
            while not wait([running], _POLL_SECONDS).done:
                context.check()
        finally:
            while not running.done():
                stop()
                wait([running], _POLL_SECONDS)
        return running.result()


@contextmanager
def watching(stop: Callable[[], object], context: ToolContext) -> Iterator[None]:
    """For work that has to stay on this thread: `stop` is called on a cancel or a timeout."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_POLL_SECONDS):
            if context.cancelled:
                stop()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Exception:
        context.check()  # the error is only the engine's way to stop
        raise
    finally:
        ended.set()
        watcher.join()
