"""Getting a local model's best first reply, before any call of it runs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from nbagent.core.agenda import Agenda
from nbagent.core.calls import Status, ToolCall, ToolResult
from nbagent.core.events import Listener, Notice
from nbagent.core.intent import Slip
from nbagent.core.model import DECLINES, Reply, Request
from nbagent.core.pipeline import Pipeline
from nbagent.core.referring import Wording
from nbagent.core.secret import masked
from nbagent.core.weighing import weighed

_IF_FAULTY = 0.1
_HOW_MANY = re.compile(r"(?i)\b(?:how many|count|number of)\b(?! (?:\w+ )?(?:columns|tables))")
_FIGURE = re.compile(r"\b\d+\b")


@dataclass
class Asking:
    ask: Callable[[Request, int], Reply]
    pipeline: Pipeline
    wording: Wording
    agenda: Agenda
    # What the run would be warned of, if this were its next result.
    slip: Callable[[ToolResult], Slip | None]
    was_advised: bool = False

    def meant(self, reply: Reply, emit: Listener) -> list[ToolCall]:
        calls = map(self.wording.mended, reply.calls)
        return [self.agenda.mend(call, self.pipeline.workspace, emit) for call in calls]

    def reply(self, request: Request, number: int) -> Reply:
        """Shown its faulty query, a small model writes it again. So it gets only the advice."""
        reply, turn = self.ask(request, number), request.turns[-1]
        if turn.steps or reply.sureness is None:
            return reply
        if not reply.calls and self._states_a_figure(request, reply):
            self.pipeline.emit(Notice("The model gave a number with no query. Asking it again."))
            reply = self.ask(request := replace(request, owed="sql"), number)
        if (found := self._slip_in(reply)) and found.advice:
            self.pipeline.emit(Notice(masked(f"{found.text} Asking the model again.")))
            turn.guide = "\n".join(filter(None, [turn.guide, masked(found.advice)]))
            self.was_advised = True
            request = replace(request, owed="sql", opening=found.opening)
            reply = self.ask(request, number)
        return self._best(reply, replace(request, owed="sql", is_single=True), number)

    def _slip_in(self, reply: Reply) -> Slip | None:
        meant = self.meant(reply, lambda event: None)
        if [call.name for call in meant] != ["sql"]:
            return None
        return self.slip(ToolResult(name="sql", args=meant[0].args, status=Status.OK, ref="next"))

    def _best(self, first: Reply, request: Request, number: int) -> Reply:
        def fit(reply: Reply) -> float:
            query = self.meant(reply, lambda event: None)[0].args["query"]
            found = self._slip_in(reply)
            return self.agenda.fit(query) * (_IF_FAULTY if found and found.advice else 1)

        best, *others = weighed(first, lambda f: self.ask(replace(request, fork=f), number), fit)
        if others:
            self.pipeline.emit(
                Notice(f"The model wavered, so {len(others) + 1} queries were compared.")
            )
        return best

    def _states_a_figure(self, request: Request, reply: Reply) -> bool:
        """Read off a table's description, it could be neither bound to a name nor replayed."""
        can_query = request.is_single and any(tool.name == "sql" for tool in request.tools)
        figures = {*_FIGURE.findall(reply.text)} - {*_FIGURE.findall(self.wording.prompt)}
        is_an_answer = figures and not DECLINES.match(reply.text)
        return bool(can_query and is_an_answer and _HOW_MANY.search(self.wording.prompt))
