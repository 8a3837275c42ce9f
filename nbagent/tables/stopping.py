"""Work inside an engine, which has to be told to stop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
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
