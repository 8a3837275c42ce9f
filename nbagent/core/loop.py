"""Ask the model, run its calls, and go round until it answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from nbagent.core.agenda import Agenda, Due
from nbagent.core.asking import Asking
from nbagent.core.calls import STRICT, Status, ToolCall, ToolResult, was_only_shown, was_refused
from nbagent.core.closing import closing, is_one_request, table_told, wants_only_a_table
from nbagent.core.errors import Cancelled
from nbagent.core.events import Notice, StepStarted
from nbagent.core.frames import is_chart, is_frame
from nbagent.core.intent import Slip, opening_for, slip
from nbagent.core.model import DECLINES, Model, Reply, Request, Step
from nbagent.core.pipeline import Pipeline
from nbagent.core.referring import Wording
from nbagent.core.results import StopReason, Usage
from nbagent.core.save_wording import TABLE_FILE, is_plain_save
from nbagent.core.saving import Saves
from nbagent.core.searching import SEARCH, Search
from nbagent.core.secret import masked
from nbagent.core.summary import summarize
from nbagent.core.wording import listing, shorten

_MOST_FAILED_STEPS_IN_A_ROW = 3
# Below this, SmolLM3's query is several times likelier to be wrong.
_LEAST_SURENESS = 0.02
_IS_NO_SELECT = re.compile(
    r"\s*(?!SELECT|WITH|FROM|PIVOT|UNPIVOT)\S|.*\bINTO\b", re.IGNORECASE | re.DOTALL
)


def _told(results: Sequence[ToolResult], is_stuck: bool, is_all: bool) -> str:
    if is_all:
        return " ".join([*results[-1].notes, table_told(results[-1].value)])
    if len(results) != 1 or (result := results[0]).name != "sql":
        return ""
    if is_frame(result.value):
        return table_told(result.value)
    # Where a column is missing, the model may yet say what the data lacks.
    return "No query worked." * (is_stuck and "no column" not in str(result.error))


@dataclass
class Loop:
    """Adds steps to the request's last turn."""

    model: Model
    pipeline: Pipeline
    request: Request
    max_steps: int
    wording: Wording
    agenda: Agenda = field(default_factory=Agenda)
    search: Search | None = None
    text: str = ""
    usage: Usage = field(default_factory=Usage)
    # The last step was sent back, to correct its query.
    _was_reminded: bool = False
    # How many queries that ran were sent back.
    _sent_back: int = 0
    # The text was made from the results, and not by the model.
    is_composed: bool = False
    # The results of queries that the model gave a low probability.
    _unsure: set[str | None] = field(default_factory=set)

    def run(self) -> StopReason:
        try:
            return self._steps()
        except Cancelled:
            return "cancelled"

    @property
    def prose(self) -> str:
        """The model's own words, which have to be checked."""
        return self.text

    @property
    def gave_up(self) -> bool:
        """Whether the run has no value, whatever it computed."""
        calls = self.pipeline.results
        # After a refusal, "cannot answer" is about the refused call and not about the data.
        refused = calls and (was_refused(calls[-1]) or was_only_shown(calls[-1]))
        return bool(DECLINES.match(self.text)) and not refused

    @property
    def answer(self) -> ToolResult | None:
        """The call that gave the run's value."""
        calls, tools = self.pipeline.direct_results, self.pipeline.tools
        computed = [call for call in calls if call.ref and not is_chart(call.value)]
        # A look is the value only when it is all that was asked for.
        answers = [call for call in computed if not tools[call.name]._traits.look]
        if not answers and all(call.status is Status.OK for call in calls):
            answers = computed
        return answers[-1] if answers and not self.gave_up else None

    @property
    def parting(self) -> ToolResult | None:
        """The call whose further tables go with the value: the last that has any."""
        calls = [call for call in self.pipeline.direct_results if call.ref and call.further]
        return calls[-1] if calls and self.answer else None

    @property
    def overrules_prompt(self) -> bool:
        """Whether a person wrote the calls, so that they are not held against the prompt."""
        return False

    def slip(self, *next_results: ToolResult) -> Slip | None:
        results = [*self.pipeline.direct_results, *next_results]
        if self.overrules_prompt:
            return None
        return slip(self.request.turns, results) or self.finding(results)

    def finding(self, results: Sequence[ToolResult]) -> Slip | None:
        """Only of a prompt that one query answers: of several, each has a part of it."""
        computed = [result for result in results if result.ref]
        if not computed or any(result.name != "sql" for result in computed):
            return None
        query = computed[-1].args.get("query")
        is_whole = len(computed) == 1 or self._sent_back == len(computed) - 1
        if not (isinstance(query, str) and is_whole and not self.agenda.items):
            return None
        return self.agenda.check(query, self.pipeline.workspace)

    @property
    def doubts(self) -> Iterator[str]:
        if found := self.slip():
            yield found.text
        elif (answer := self.answer) and answer.ref in self._unsure:
            yield "The model was unsure of its query. Check that it asks what you meant."
        yield from self.agenda.doubts

    def _steps(self) -> StopReason:
        pipeline, request, turn = self.pipeline, self.request, self.request.turns[-1]
        if self._can_save and is_plain_save(
            self.wording.with_files_named, pipeline.workspace.frames
        ):
            request = replace(request, owed="write_table")
        if due := self.agenda.due(pipeline.workspace):
            turn.guide = "\n".join(filter(None, [turn.guide, due.guide]))
            request = replace(
                request, owed=due.tool, owed_arguments=due.arguments, rivals=due.rivals
            )
        is_plain = not request.instructions and wants_only_a_table(self.wording.prompt)
        request = replace(request, is_single=self._is_single)
        if self._is_for_built_ins and not request.owed:
            request = replace(request, opening=opening_for(request.turns, request.is_single))
        is_one_step = is_plain and any(item.is_all for item in self.agenda.items)
        is_one_step &= is_one_request(self.wording.prompt)
        asking = Asking(self._ask, pipeline, self.wording, self.agenda, self.slip)
        failures, asked = 0, list[tuple[ToolCall, ...]]()
        for number in range(1, self.max_steps + 1):
            if pipeline.assignment and not pipeline.allowance.take():
                break
            reply = asking.reply(request, number)
            self._was_reminded |= asking.was_advised and number == 1
            self.is_composed = reply.text == request.answer
            self.text = masked(reply.text)
            if reply.cut_short or not reply.calls:
                turn.steps.append(Step(self.text))
                return reply.cut_short or "answer"
            repeats = asked.count(reply.calls)
            asked.append(reply.calls)
            if repeats > 1:
                return "repeating"
            if self.search and (looks := [c for c in reply.calls if c.name == SEARCH.name]):
                request = self._with_more_tools(request, looks[0], self.search)
                continue
            results = list(self._calling(asking.meant(reply, pipeline.emit)))
            is_unsure = reply.sureness is not None and reply.sureness < _LEAST_SURENESS
            if is_unsure and [result.name for result in results] == ["sql"]:
                self._unsure.add(results[0].ref)
            owed, reminder, due = self._next(results)
            *outputs, last = (summarize(self.agenda.as_told(result)) for result in results)
            end = closing(self.wording.prompt, () if owed else self.agenda.finished(results))
            # From the results: with secrets masked, and with an approver's edits.
            calls = tuple(ToolCall(result.name, result.args) for result in results)
            guide = due.guide if due else end.guide
            turn.steps.append(Step(masked(reply.text), calls, (*outputs, last + reminder), guide))
            self._stop_if_due()
            failures = failures + 1 if all(r.status is not Status.OK for r in results) else 0
            # A model that is stuck will stay so, unless it is made to answer.
            stuck = repeats or pipeline.given_up or failures >= _MOST_FAILED_STEPS_IN_A_ROW
            is_all = is_one_step and not self.agenda.items and is_frame(results[-1].value)
            told = _told(results, bool(stuck), is_all) if is_plain and not owed else ""
            request = replace(
                self._with_results(request, results),
                may_call=not stuck,
                brief=is_frame(results[-1].value) or end.is_brief,
                answer=end.answer or told,
                is_single=request.is_single or is_all,
                owed=None if stuck else owed,
                owed_arguments=due.arguments if due else {},
                rivals=due.rivals if due else {},
                opening="",
            )
        return "max_steps"

    def _ask(self, request: Request, number: int) -> Reply:
        pipeline = self.pipeline
        pipeline.emit(StepStarted(number))
        reply = self.model._reply(request, pipeline.emit, pipeline.cancel)
        self.usage += reply.usage
        return reply

    @property
    def _is_for_built_ins(self) -> bool:
        """Any tool of the user's may be meant, whatever the prompt says."""
        are_built_in = all(tool._traits.example is not None for tool in self.pipeline.offered)
        return are_built_in and bool(self.pipeline.workspace.frames)

    @property
    def _is_single(self) -> bool:
        """Whether one query can be all that is wanted."""
        is_led = self.request.turns[-1].guide or self.agenda.items
        return self._is_for_built_ins and is_one_request(self.wording.prompt) and not is_led

    def _with_results(self, request: Request, results: Sequence[ToolResult]) -> Request:
        """A pasted block that is a table by now is of no more use, nor a tool that is spent."""
        tabled = {name for result in results if is_frame(result.value) for name in result._reads}
        kept = (n for n in request.references if n not in tabled or n not in self.wording.pasted)
        values = (r.ref for r in results if r.ref and not (is_frame(r.value) or is_chart(r.value)))
        tools = tuple(t for t in request.tools if t.listed or t.name not in self.agenda.spent)
        return replace(request, tools=tools, references=(*kept, *values))

    def _with_more_tools(self, request: Request, call: ToolCall, search: Search) -> Request:
        """Any other call of that reply was written without knowing them, and is dropped."""
        job = masked(" ".join(map(str, call.args.values())) if isinstance(call.args, dict) else "")
        found, known = search(job), {tool.name for tool in request.tools}
        names = listing(tool.name for tool in found.tools)
        self.pipeline.emit(Notice(f"Looked for tools to “{shorten(job, 80)}”, and found {names}."))
        sent = ToolCall(SEARCH.name, {"job": job})
        request.turns[-1].steps.append(Step(self.text, (sent,), (found.text,)))
        new = (tool for tool in found.tools if tool.name not in known)
        return replace(request, tools=(*request.tools, *new))

    def _calling(self, calls: Sequence[ToolCall]) -> Iterator[ToolResult]:
        pipeline, failure = self.pipeline, None
        for call in calls:
            tool = pipeline.tools.get(call.name)
            guarded = pipeline.rules.strict and tool and not tool.read_only
            # These would be warnings at the end, too late to stop a write.
            if guarded and (doubt := failure or next(self.doubts, None)):
                yield pipeline.refuse(call, Status.CANCELLED, f"{STRICT} {doubt}")
                continue
            yield (result := pipeline.call(call))
            failure = failure or (None if was_only_shown(result) else result.error)

    def _stop_if_due(self) -> None:
        pipeline = self.pipeline
        warned = any(result.warnings or was_refused(result) for result in pipeline.results)
        if pipeline.cancel.is_set() or (pipeline.rules.strict and warned):
            raise Cancelled

    @property
    def _can_save(self) -> bool:
        return any(tool.name == "write_table" for tool in self.request.tools)

    def _next(self, results: list[ToolResult]) -> tuple[str | None, str, Due | None]:
        """A faulty query is mended before the agenda goes on."""
        owed, reminder = self._owed()
        self._was_reminded = owed == "sql"
        if self._was_reminded:
            return owed, reminder, None
        self.agenda.note(results)
        if due := self.agenda.due(self.pipeline.workspace):
            return due.tool, "", due
        return (None, "", None) if self.agenda.is_given_up else (owed, reminder, None)

    def _owed(self) -> tuple[str | None, str]:
        """The call that is plainly due, with a reminder: small models forget half a request."""
        results, retried = self.pipeline.direct_results, self._was_reminded
        last = results[-1]
        saves = Saves(self.wording.with_files_named, self.pipeline.results)
        files = [name for name in saves.unwritten() if self._can_save and TABLE_FILE.search(name)]
        if is_frame(last.value):
            slipped = None if retried else self.slip()
            mendable = f"{slipped.text} {slipped.advice}" if slipped and slipped.advice else None
            if not retried and (found := self.agenda.skipped(last) or mendable):
                self._sent_back += 1
                return "sql", f"\n{found} Write a corrected query."
            if not retried and last.name == "sql" and (due := self.wording.due(results)):
                names = " and ".join(f"${name}" for name in due)
                return "sql", f"\nThe query must have {names} in it. Write a corrected query."
            if files:
                return "write_table", f"\n{files[0]} is not saved yet."
        elif (
            not retried
            and (last.name, last.status) == ("sql", Status.ERROR)
            and _IS_NO_SELECT.match(str(last.args.get("query")))
        ):
            return "sql", "\nSQL cannot save. First SELECT the rows to be saved." * bool(files)
        return None, ""
