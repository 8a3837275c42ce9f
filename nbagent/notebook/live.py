"""The trace as widgets, with Approve and Deny. It turns into plain HTML when the cell ends."""

import time
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle

from nbagent.core import events
from nbagent.core.calls import ToolCall
from nbagent.notebook import as_html
from nbagent.notebook.pump import Pump
from nbagent.notebook.views import View, typed_answer

_SECONDS_BETWEEN_REDRAWS = 0.08
_SECONDS_TO_APPEAR = 5


class LiveView(View):
    attended = True

    def __init__(self, kernel: Any) -> None:
        super().__init__()
        self._kernel = kernel
        self._entries, self._tail = ipywidgets.HTML(), ipywidgets.HTML()
        # From 0, the front end counts its views of the box: the only sign that widgets work.
        self._box = ipywidgets.VBox([self._entries, self._tail], _view_count=0)
        self._drawn_at = 0.0
        self._buttons_work = True
        self._handle: Any = DisplayHandle()
        self._handle.display(self._box._repr_mimebundle_() | {"text/plain": "Working…"}, raw=True)

    def on_event(self, event: events.Event) -> None:
        before = self.trace.progress
        super().on_event(event)
        if isinstance(event, events.Progress):
            frequent = before is not None and before.label == event.label
        else:
            frequent = isinstance(event, events.TextDelta | events.CallDelta)
        if frequent and time.monotonic() - self._drawn_at < _SECONDS_BETWEEN_REDRAWS:
            return
        if not frequent:
            self._entries.value = as_html.entries_html(self.trace)
        self._tail.value = as_html.tail_html(self.trace)
        self._drawn_at = time.monotonic()

    def ask(self, call: ToolCall) -> bool | None:
        entry = self.trace.current_call
        entry.waiting = True
        self._entries.value = as_html.entries_html(self.trace)
        answer = self._clicked(call) if self._buttons_work else None
        if answer is None:
            self._buttons_work = False
            self._handle.update(self._saved_form(), raw=True)
            answer = typed_answer(call)
        entry.waiting = False
        self._entries.value = as_html.entries_html(self.trace)
        return answer

    def _clicked(self, call: ToolCall) -> bool | None:
        """None if no click can get through."""
        if not (pump := Pump.of(self._kernel)):
            return None
        clicks: list[bool] = []
        approve = ipywidgets.Button(description="Approve", button_style="success")
        deny = ipywidgets.Button(description="Deny")
        approve.on_click(lambda _: clicks.append(True))
        deny.on_click(lambda _: clicks.append(False))
        question = ipywidgets.HTML(as_html.question_html(call))
        card = ipywidgets.VBox([question, ipywidgets.HBox([approve, deny])])
        deadline = time.monotonic() + _SECONDS_TO_APPEAR
        try:
            self._box.children = (self._entries, card)
            pump.run_until(
                lambda: bool(clicks or self._box._view_count) or time.monotonic() > deadline
            )
            if self._box._view_count:
                pump.run_until(lambda: bool(clicks))
        finally:
            self._box.children = (self._entries, self._tail)
        return clicks[0] if clicks else None

    def close(self) -> None:
        self.trace.end()
        self._handle.update(self._saved_form(), raw=True)
        # Emptied and not closed: a late message to a closed widget prints an error in some cell.
        self._box.children = ()
        self._entries.value = self._tail.value = ""
