"""Ask the model, run its calls, and go round until it answers."""

from dataclasses import dataclass, field, replace

from nbagent.core.calls import Status
from nbagent.core.errors import Cancelled
from nbagent.core.events import StepStarted
from nbagent.core.frames import is_frame
from nbagent.core.intent import missing_statistic
from nbagent.core.model import Model, Request, Step
from nbagent.core.pipeline import Pipeline
from nbagent.core.results import StopReason, Usage
from nbagent.core.saving import Saves
from nbagent.core.summary import summarize

_MOST_FAILED_STEPS_IN_A_ROW = 3


@dataclass
class Loop:
    """Adds steps to the request's last turn."""

    model: Model
    pipeline: Pipeline
    request: Request
    max_steps: int
    text: str = ""
    usage: Usage = field(default_factory=Usage)

    def run(self) -> StopReason:
        try:
            return self._steps()
        except Cancelled:
            return "cancelled"

    def _steps(self) -> StopReason:
        pipeline, request, turn = self.pipeline, self.request, self.request.turns[-1]
        failures = 0
        for number in range(1, self.max_steps + 1):
            pipeline.emit(StepStarted(number))
            reply = self.model._reply(request, pipeline.emit, pipeline.cancel)
            self.usage += reply.usage
            self.text = reply.text
            if reply.cut_short or not reply.calls:
                turn.steps.append(Step(reply.text))
                return reply.cut_short or "answer"
            repeats = sum(step.calls == reply.calls for step in turn.steps)
            if repeats > 1:
                return "repeating"
            results = [pipeline.call(call) for call in reply.calls]
            *outputs, last = map(summarize, results)
            owed, reminder = self._owed(request) if is_frame(results[-1].value) else (None, "")
            turn.steps.append(Step(reply.text, reply.calls, (*outputs, last + reminder)))
            if pipeline.cancel.is_set():
                raise Cancelled
            failures = failures + 1 if all(r.status is not Status.OK for r in results) else 0
            # A model that is stuck will stay so, unless it is made to answer.
            stuck = repeats or pipeline.given_up or failures >= _MOST_FAILED_STEPS_IN_A_ROW
            brief = is_frame(results[-1].value)
            request = replace(
                request, may_call=not stuck, brief=brief, owed=None if stuck else owed
            )
        return "max_steps"

    def _owed(self, request: Request) -> tuple[str | None, str]:
        """Small models pick the wrong statistic, and forget the second half of "… and save it"."""
        turn, results = request.turns[-1], self.pipeline.results
        if request.owed != "sql" and (slip := missing_statistic(turn, results)):
            return "sql", f"\n{slip} Write a corrected query."
        if any(tool.name == "write_table" for tool in request.tools):
            for name in Saves(turn.prompt, results, self.pipeline.tools).unwritten():
                if name.lower().endswith(".csv"):
                    return "write_table", f"\n{name} is not saved yet."
        return None, ""
