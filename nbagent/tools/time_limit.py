"""Holding a request or a program to the timeout of Access."""

from collections.abc import Iterator
from contextlib import contextmanager

from nbagent.core.context import ToolContext
from nbagent.core.errors import TimedOut

# The tool's own limit, so that it is the timeout of Access that decides.
LONGEST_SECONDS = 24 * 3600


@contextmanager
def access_timeout(subject: str, context: ToolContext) -> Iterator[None]:
    """Inside it, `context.check()` raises once the time is up."""
    outer, seconds = context._deadline, context._bounds.timeout
    own = context._pipeline.clock() + seconds
    context._deadline = min(own, outer or own)
    try:
        yield
    except TimedOut:
        if context._deadline != own:
            raise
        raise TimedOut(
            f"{subject} was stopped unfinished after the {seconds:g} s of Access(timeout=…)."
        ) from None
    finally:
        context._deadline = outer
