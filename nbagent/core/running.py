"""Running a tool's function within its time limit."""

import inspect
import queue
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any

from nbagent.core.context import Errand, ToolContext
from nbagent.core.errors import TimedOut
from nbagent.core.frames import is_lazy
from nbagent.core.glimpse import glimpse
from nbagent.core.secret import Secret
from nbagent.core.secret_arguments import secrets_in_result
from nbagent.core.tool import Tool

_SECONDS_BETWEEN_ALARMS = 0.05


def run_tool(tool: Tool, arguments: dict[str, Any], context: ToolContext) -> Any:
    if name := tool._signature.context_parameter:
        arguments = {**arguments, name: context}
    can_alarm = (
        hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    )
    if context._deadline is not None and can_alarm and not tool._traits.cooperative:
        value = _under_alarm(lambda: tool._function(**arguments), context._deadline, context)
    else:
        value = tool._function(**arguments)
    if inspect.isawaitable(value):
        value = awaited(value, context)
    if is_lazy(value):
        glimpse(value)  # so that a table that cannot be read fails here, as its call
    context._pipeline.secrets |= secrets_in_result(value, tool._signature.result_schema)
    return Secret(value) if tool._signature.gives_secret and isinstance(value, str) else value


def awaited(awaitable: Awaitable[Any], context: ToolContext) -> Any:
    from nbagent.core import event_loop

    errands: queue.SimpleQueue[Errand] = queue.SimpleQueue()

    def meanwhile() -> None:
        context.check()
        while not errands.empty():
            perform, future = errands.get()
            if future.set_running_or_notify_cancel():
                future.set_result(perform())

    context._errands = errands
    loop = event_loop.private_loop(users=True)
    try:
        return event_loop.run(awaitable, meanwhile, users=True)
    except TimedOut:
        if event_loop.private_loop(users=True) is loop:
            raise
        raise TimedOut(
            "It ran out of time, and cannot be stopped since it blocks without awaiting. "
            "It may still take effect."
        ) from None


def _under_alarm(function: Callable[[], Any], deadline: float, context: ToolContext) -> Any:
    """Stops it as an interrupt would. A thread could only be abandoned, and might still write."""
    armed = True

    def ring(number: int, frame: object) -> None:
        nonlocal armed
        if armed and context._overdue and not context._visits:
            armed = False
            raise TimedOut

    started, delay = time.monotonic(), max(deadline - context._pipeline.clock(), 1e-3)
    handler = signal.signal(signal.SIGALRM, ring)
    left, interval = signal.setitimer(signal.ITIMER_REAL, delay, _SECONDS_BETWEEN_ALARMS)
    try:
        try:
            return function()
        finally:
            armed = False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)
        if left:  # somebody else's timer
            left = max(left - (time.monotonic() - started), 1e-3)
            signal.setitimer(signal.ITIMER_REAL, left, interval)
