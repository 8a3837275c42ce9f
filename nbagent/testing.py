"""A stand-in for a model, for testing tools and notebooks."""

import threading
from collections import deque
from collections.abc import Iterable, Sequence

from nbagent.core.calls import ToolCall
from nbagent.core.errors import Cancelled, NbagentError
from nbagent.core.events import Listener, TextDelta
from nbagent.core.model import Reply, Request

__all__ = ["ScriptedModel"]


class ScriptedModel:
    """Gives one item a turn: a ToolCall, a list of them, or the text that ends a run."""

    def __init__(self, script: Iterable[str | ToolCall | Sequence[ToolCall]]) -> None:
        self._replies = deque(map(_as_reply, script))

    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        if cancel.is_set():
            raise Cancelled
        if not self._replies:
            raise NbagentError("The ScriptedModel has no items left. End each run with a text.")
        reply = self._replies.popleft()
        if reply.text:
            emit(TextDelta(reply.text))
        return reply


def _as_reply(item: object) -> Reply:
    if isinstance(item, str):
        return Reply(item)
    calls = tuple(item) if isinstance(item, list | tuple) else (item,)
    if not all(isinstance(call, ToolCall) for call in calls):
        raise NbagentError(f"A script holds texts, ToolCalls and lists of ToolCalls, not {item!r}.")
    return Reply("", calls)
