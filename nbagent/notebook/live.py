"""The trace as widgets, with Approve and Deny. It turns into plain HTML when the cell ends."""

import time
from collections.abc import Callable
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle, display

from nbagent.core import events
from nbagent.notebook import as_html
from nbagent.notebook.pump import Pump
from nbagent.notebook.question import ALLOW_FOR_NOW, Answer, Question
from nbagent.notebook.views import View, saved_form, typed_answer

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
            frequent = isinstance(event, events.TextDelta | events.CallDelta | events.ThoughtDelta)
        # A tool over a column makes thousands of calls.
        if isinstance(event, events.CallStarted | events.CallFinished):
            frequent = bool(self.trace.running and self.trace.running[0].unshown)
        if frequent and time.monotonic() - self._drawn_at < _SECONDS_BETWEEN_REDRAWS:
            return
        if not frequent:
            self._entries.value = as_html.entries_html(self.trace)
        self._tail.value = as_html.tail_html(self.trace)
        self._drawn_at = time.monotonic()

    def ask(self, question: Question) -> Answer | None:
        entry = self.trace.running[-1]
        entry.waiting = True
        self._entries.value = as_html.entries_html(self.trace)
        answer = self._clicked(question) if self._buttons_work else None
        if answer is None:
            self._buttons_work = False
            self._handle.update(saved_form(self.trace), raw=True)
            answer = typed_answer(question)
        entry.waiting = False
        self._entries.value = as_html.entries_html(self.trace)
        return answer

    def _clicked(self, question: Question) -> Answer | None:
        """None if no click can get through."""
        if not (pump := Pump.of(self._kernel)):
            return None
        clicks: list[Answer] = []
        card = _card(question, clicks.append)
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
        first, *others = self._saved_outputs()
        self._handle.update(first, raw=True)
        for output in others:
            display(output, raw=True)
        # Emptied and not closed: a late message to a closed widget prints an error in some cell.
        self._box.children = ()
        self._entries.value = self._tail.value = ""


def _card(question: Question, give: Callable[[Answer], None]) -> ipywidgets.VBox:
    approve = ipywidgets.Button(description="Approve", button_style="success")
    deny = ipywidgets.Button(description="Deny")
    reason = ipywidgets.Text(placeholder="Reason for Deny (optional)")
    approve.on_click(lambda _: give(Answer(True)))
    deny.on_click(lambda _: give(Answer(False, reason=reason.value.strip())))
    controls = [approve, deny, reason]
    if question.offers_standing:
        allow = ipywidgets.Button(description=ALLOW_FOR_NOW, layout={"width": "auto"})
        allow.on_click(lambda _: give(Answer(True, standing=True)))
        controls.append(allow)
    row = ipywidgets.HBox(controls, layout={"flex_flow": "row wrap"})
    return ipywidgets.VBox([ipywidgets.HTML(as_html.question_html(question)), row])
