"""Running Spark's jobs so that they can be stopped, and fail with one line."""

import re
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, shorten
from nbagent.tables.stopping import stoppable

T = TypeVar("T")


def on_spark(session: Any, work: Callable[[], T], context: ToolContext) -> T:
    tag = f"nbagent-{uuid.uuid4().hex}"
    # Spark Connect has no context, and its session tags every operation itself.
    jobs = getattr(session, "_sc", None) if hasattr(session, "_jsparkSession") else None

    def tagged() -> T:
        (jobs.addJobTag if jobs else session.addTag)(tag)
        return work()

    try:
        return stoppable(
            tagged, lambda: (jobs.cancelJobsWithTag if jobs else session.interruptTag)(tag), context
        )
    except ToolError:
        raise
    except Exception as error:  # from pyspark, py4j or gRPC
        raise ToolError(f"Spark failed: {_cause(str(error))}") from error


def _cause(message: str) -> str:
    if "No module named 'nbagent'" in message:
        return "this tool runs nbagent's code on the executors, so install it there."
    coded = re.findall(r"\[[A-Z_.]{6,}\] ([^\n]+)", message)
    return shorten(one_line((coded[-1] if coded else message).partition("SQLSTATE")[0]), 300)
