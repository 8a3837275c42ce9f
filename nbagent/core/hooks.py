"""Calling the user's approver and hooks."""

import inspect
import threading
from collections.abc import Callable, Iterable
from typing import Any

from nbagent.core.errors import Cancelled, NbagentError


def as_hooks(label: str, hooks: Any) -> tuple[Callable[[Any], object], ...]:
    every = tuple(hooks) if isinstance(hooks, Iterable) else () if hooks is None else (hooks,)
    for hook in every:
        if not callable(hook):
            raise NbagentError(f"{label} takes functions, and {hook!r} is not one.")
    return every


def run_hook(hook: Callable[[Any], object], subject: object, cancel: threading.Event) -> object:
    """Whatever goes wrong in it is raised as an Exception, `sys.exit()` too."""
    try:
        return _answer(hook, subject, cancel)
    except (Exception, Cancelled, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise RuntimeError(repr(error)) from error


def _answer(hook: Callable[[Any], object], subject: object, cancel: threading.Event) -> object:
    """A coroutine is run too: left unawaited, a guard would let everything through."""
    answer = hook(subject)
    if not inspect.isawaitable(answer):
        return answer
    from nbagent.core import event_loop

    def meanwhile() -> None:
        if cancel.is_set():
            raise Cancelled

    return event_loop.run(answer, meanwhile, users=True)
