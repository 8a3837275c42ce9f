"""Showing a cell's trace, and putting a question, where there are no widgets."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from IPython.display import display

from nbagent.core import events
from nbagent.notebook import as_text
from nbagent.notebook.as_html import trace_html
from nbagent.notebook.question import ALLOW_FOR_NOW, Answer, Question
from nbagent.notebook.trace import Trace, chart_of


def typed_answer(question: Question) -> Answer | None:
    choices = "Give a reason after n, if you like."
    if question.offers_standing:
        choices += f" Type always to {ALLOW_FOR_NOW.lower()}."
    try:
        typed = input(f"{choices}\n{as_text.question_text(question)} Approve? [y/n] ").strip()
    except (EOFError, NotImplementedError):
        return None
    if typed.lower() in ("y", "yes", "always"):
        return Answer(True, standing=typed.lower() == "always" and question.offers_standing)
    return Answer(False, reason=re.sub(r"(?i)^no?\b[\s,.:;-]*", "", typed))


def saved_form(trace: Trace) -> dict[str, Any]:
    return {"text/html": trace_html(trace), "text/plain": as_text.trace_text(trace)}


class View:
    """For a kernel with nobody there: the trace is shown once, at the end."""

    attended = False

    def __init__(self) -> None:
        self.trace = Trace()

    def on_event(self, event: events.Event) -> None:
        self.trace.add(event)

    def ask(self, question: Question) -> Answer | None:
        """The person's answer, or None if there is nobody to ask."""
        return None

    def close(self) -> None:
        self.trace.end()
        if self.trace.entries or self.trace.result:
            for output in self._saved_outputs():
                display(output, raw=True)

    def _saved_outputs(self) -> Iterator[dict[str, Any]]:
        """A picture inside HTML would be stripped by viewers such as GitHub's."""
        *parts, last = self.trace.cut_at_charts()
        for part in parts:
            yield saved_form(part)
            chart = chart_of(part.entries[-1])
            yield {"image/png": chart.png, "text/plain": as_text.inert(str(chart))}
        yield saved_form(last)


class TerminalView(View):
    def __init__(self) -> None:
        super().__init__()
        self.attended = bool(sys.stdin and sys.stdin.isatty())
        self._status_width = 0
        self._in_a_line = False

    def on_event(self, event: events.Event) -> None:
        super().on_event(event)
        match event:
            case events.Progress(label, fraction) if sys.stdout.isatty() and not self._in_a_line:
                self._status(f"{label}…" if fraction is None else f"{label} {fraction:.0%}")
            case events.TextDelta(text):
                self._status("")
                print(as_text.inert(text), end="", flush=True)
                self._in_a_line = True
            case events.Notice(text):
                self._line(text)
            case events.CallStarted(call):
                self._line(as_text.call_text(call))
            case events.CallFinished(result):
                self._line(as_text.result_text(result))

    def ask(self, question: Question) -> Answer | None:
        return typed_answer(question) if self.attended else None

    def close(self) -> None:
        self._line("\n".join(as_text.warnings_text(self.trace)))

    def _status(self, text: str) -> None:
        if text or self._status_width:
            print(f"\r{'':{self._status_width}}\r{text}", end="", flush=True)
            self._status_width = len(text)

    def _line(self, text: str) -> None:
        self._status("")
        print("\n" * self._in_a_line + text, end="\n" if text else "", flush=True)
        self._in_a_line = False
