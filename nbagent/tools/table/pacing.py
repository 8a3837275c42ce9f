"""A progress bar for work on many values, with the time that is left."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from nbagent.core.context import ToolContext

T = TypeVar("T")
_SECONDS_BETWEEN_REPORTS = 0.2


def _span(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def paced(items: Sequence[T], verb: str, context: ToolContext) -> Iterator[T]:
    """The first item is left out of the estimate: it may load a model, or wait for approval."""
    second_began = reported = 0.0
    for done, item in enumerate(items):
        context.check()
        now = time.monotonic()
        second_began = now if done == 1 else second_began
        if done < 3 or now - reported >= _SECONDS_BETWEEN_REPORTS:
            label, reported = f"{verb} {done + 1:,} of {len(items):,}", now
            if done > 1:
                label += (
                    f", about {_span((now - second_began) / (done - 1) * (len(items) - done))} left"
                )
            context.progress(label, done / len(items))
        yield item
