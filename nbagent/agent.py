"""Agent: a model, its tools and its rules, with a conversation."""

import copy
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from nbagent.core.access import Access
from nbagent.core.admission import Attempt
from nbagent.core.audit import audit_file
from nbagent.core.bounds import OWN_FILES
from nbagent.core.calls import Status, ToolResult, call_of
from nbagent.core.context import ToolContext
from nbagent.core.conversation import DEFAULT_RECORDS, Conversation, Entry, results_of
from nbagent.core.delegation import Allowance, Assignment
from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.events import Event, Listener, RunFinished, RunStarted
from nbagent.core.frames import as_frame, is_database, is_shared, labels_of
from nbagent.core.hooks import as_hooks
from nbagent.core.instructions import SYSTEM, WITHOUT_TABLES
from nbagent.core.loop import Loop
from nbagent.core.model import Model, Reply, Request, ToolSpec, Turn
from nbagent.core.pasted import split
from nbagent.core.pending import OpenPipeline, PendingCall, enqueue
from nbagent.core.pipeline import Pipeline
from nbagent.core.policy import Policy
from nbagent.core.referring import Wording
from nbagent.core.replay import Replay
from nbagent.core.results import RunResult, StopReason
from nbagent.core.rules import AfterHook, Approver, BeforeHook, Rules, only_if
from nbagent.core.script import Script
from nbagent.core.secret import masked
from nbagent.core.task import Task
from nbagent.core.tool import Tool
from nbagent.core.verdict import conclude
from nbagent.core.wording import one_line, shorten
from nbagent.core.workspace import Workspace
from nbagent.export import code_for, tool_source
from nbagent.models.local import local_model
from nbagent.tables.inputs import describe_inputs, input_facts
from nbagent.tools.catalog import DEFAULT_PROFILE, ToolChoice, select, with_database_query
from nbagent.tools.lessons import lessons_for
from nbagent.tools.offering import Offer, offer_for

_EARLIER_PROMPTS_SEARCHED = 3


class Agent:
    """Answers prompts by calling tools. The model loads on first use, once in a process."""

    def __init__(
        self,
        model: str | os.PathLike[str] | Model | None = None,
        *,
        name: str | None = None,
        description: str | None = None,
        tools: Iterable[ToolChoice] | None = None,
        instructions: str | None = None,
        policy: Policy | None = None,
        access: Access | None = None,
        approve: Approver | None = None,
        before: Iterable[BeforeHook] = (),
        after: Iterable[AfterHook] = (),
        on_event: Callable[[Event], object] | None = None,
        audit: str | os.PathLike[str] | None = None,
        max_steps: int = 8,
        max_tokens: int = 1024,
    ) -> None:
        for label, limit in (("max_steps", max_steps), ("max_tokens", max_tokens)):
            if not isinstance(limit, int) or limit < 1:
                raise NbagentError(f"{label} must be a whole number from 1 up, not {limit!r}.")
        self.name = name
        self.description = description
        self._model = as_model(model)
        self._names_model = model is not None
        self._tools = select([DEFAULT_PROFILE] if tools is None else tools)
        self._has_default_tools = tools is None
        self._instructions = instructions
        self._rules = Rules(
            policies=only_if("policy", policy, Policy),
            accesses=only_if("access", access, Access),
            audits=() if audit is None else (audit_file(audit),),
            approve=approve,
            before=as_hooks("before", before),
            after=as_hooks("after", after),
        )
        self._listeners = list(as_hooks("on_event", on_event))
        self._pending: list[PendingCall] = []
        # What a deferred call runs in, where that is not this agent as it stands.
        self._reopen: OpenPipeline | None = None
        self._max_steps = max_steps
        self._max_tokens = max_tokens
        self._conversation = Conversation()
        self._last_task = Task("", {}, {})
        self._last_entry: Entry | None = None
        # How the notebook's own code names each tool.
        self._tool_sources: dict[str, str] = {}
        self._records: Path | None = None
        # Whether a tool such as classify_rows may use the model.
        self._tools_may_ask = True
        self._running: list[threading.Event] = []
        self._assignment: Assignment | None = None

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str], **arguments: Any) -> Self:
        """The agent that the file describes. `arguments` replace its values; hooks are added."""
        from nbagent.config import agent_arguments

        file = Path(path).expanduser().resolve()
        try:
            described = agent_arguments(file)
            before = (*as_hooks("before", arguments.get("before")), *described.get("before", ()))
            described |= {**arguments, "before": before}
            agent = cls(**described)
        except NbagentError as error:
            raise NbagentError(f"{os.fspath(path)}: {error}") from error.__cause__
        OWN_FILES.add(file)
        return agent

    @property
    def tools(self) -> list[Tool]:
        return list(self._tools.values())

    @property
    def pending(self) -> list[PendingCall]:
        """The deferred calls, each to be run or dropped."""
        return list(self._pending)

    def add_tools(self, *tools: ToolChoice | Iterable[ToolChoice]) -> None:
        self._tools = select([*self.tools, *tools])

    def run(
        self,
        prompt: str,
        frames: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        *,
        think: bool = False,
        dry_run: bool = False,
        strict: bool = False,
    ) -> RunResult:
        """Continue the conversation. `frames` and `params` stay in use until others are given."""
        last = self._last_task
        frames, shared = (last.frames, {}) if frames is None else _checked_frames(frames)
        given = {**(last.params if params is None else params), **shared}
        if self._has_default_tools and any(map(is_database, given.values())):
            self._tools = with_database_query(self._tools)
        self._last_task = Task(prompt, frames, given)
        task = replace(self._last_task, think=think, dry_run=dry_run, strict=strict)
        return self._perform(replace(task, carried_over=params is None))

    def call(
        self,
        name: str,
        args: Mapping[str, Any] | None = None,
        frames: Mapping[str, Any] | None = None,
    ) -> ToolResult:
        """Run one tool through the same checks as a model's call. Never raises for a failure."""
        last = self._last_task
        call = call_of(name, args)
        try:
            frames, shared = (last.frames, {}) if frames is None else _checked_frames(frames)
        except NbagentError as error:
            with self._pipeline(Workspace({}, {}, {})) as pipeline:
                return pipeline.refuse(call, Status.INVALID, str(error))
        inputs = {**last.params, **shared, **frames}
        workspace = Workspace(inputs, results_of(self._conversation.entries), {})
        with self._pipeline(workspace) as pipeline:
            return pipeline.call(call)

    def reset(self) -> None:
        """Forget the conversation, with its frames and results."""
        self._conversation.entries.clear()
        self._last_task, self._last_entry = Task("", {}, {}), None

    def cancel(self) -> None:
        """Stop the current run, from another thread."""
        for cancel in list(self._running):
            cancel.set()

    def _spawned(self, tools: Mapping[str, Tool], instructions: str) -> "Agent":
        told = "\n".join(filter(None, [self._instructions, instructions]))
        name = f"{self.name}/helper" if self.name else "helper"
        limits: dict[str, Any] = {"max_steps": self._max_steps, "max_tokens": self._max_tokens}
        return Agent(self._model, name=name, tools=tools.values(), instructions=told, **limits)

    def _work_for(self, caller: ToolContext, prompt: str) -> RunResult:
        assignment, above, helper = Assignment(caller), caller._pipeline, copy.copy(self)
        helper._assignment, helper._rules = assignment, assignment.rules(self._rules)
        helper._listeners, helper._records = [*self._listeners, assignment.relay], above.records
        helper._conversation = Conversation()
        helper._conversation.secrets = above.secrets
        if above.model and not self._names_model:
            helper._model = above.model
        rules, workspace = helper._rules, caller._workspace
        task = Task(prompt, workspace.frames, workspace.named_in(prompt), carried_over=True)
        result = helper._perform(replace(task, dry_run=rules.dry_run, strict=rules.strict))
        workspace.reads |= {name for call in result.calls for name in call._reads} & {
            *task.frames,
            *task.params,
        }
        above.usage += result.usage
        return result

    def _perform(self, task: Task) -> RunResult:
        if not isinstance(task.prompt, str) or not task.prompt.strip():
            raise NbagentError("The prompt is empty. Say what you want in plain words.")
        if both := task.frames.keys() & task.params.keys():
            raise NbagentError(f"{min(both)} names both a frame and a parameter. Rename one.")
        earlier = self._conversation.seen_by(task)
        pasted = split(task.prompt, {*task.frames, *task.params, *task.inherited}, self._tools)
        turn = Turn(masked(pasted.shown), _described(task, pasted.words, earlier))
        seen = frozenset(task.frames).union(*(entry.frames_seen for entry in earlier))
        params = {
            n: shorten(masked(repr(v)), 60) for n, v in task.params.items() if not is_database(v)
        }
        script = Script(turn.prompt, task.output, params, further_outputs=task.further_outputs)
        script.pasted = {name: masked(text) for name, text in pasted.texts.items()}
        entry = Entry(
            turn, seen, script, task.key, task.anew, task.params, described=not task.playback
        )
        self._last_entry = entry
        facts = [self._instructions or "", *input_facts(task.frames, task.params)]
        inputs = {**pasted.texts, **task.inherited, **task.params, **task.frames}
        workspace = Workspace(inputs, results_of(earlier), entry.results)

        with self._pipeline(workspace) as pipeline:
            pipeline.rules = replace(pipeline.rules, dry_run=task.dry_run, strict=task.strict)
            wording = Wording(masked(pasted.words), task.params, task.carried_over, pasted.blocks)
            turns = (*(e.turn for e in earlier), turn)
            offer = (
                Offer()
                if task.playback
                else offer_for(turns, wording, pipeline, self._instructions or "")
            )
            turn.guide = offer.guide
            request = self._request(turns, task, offer.tools, pasted.blocks)
            self._emit(RunStarted(masked(task.prompt)))
            parts = (
                self._model,
                pipeline,
                request,
                self._max_steps,
                wording,
                offer.agenda,
                offer.search,
            )
            loop = Replay(*parts, playback=task.playback) if task.playback else Loop(*parts)

            def finished(loop: Loop, stop_reason: StopReason) -> RunResult:
                script.take(loop, [entry.script for entry in earlier], self._tool_source)
                return replace(conclude(loop, stop_reason, facts), _code=partial(code_for, script))

            try:
                stop_reason = loop.run()
            except KeyboardInterrupt:
                self._emit(RunFinished(finished(replace(loop, text=""), "cancelled")))
                raise
            result = finished(loop, stop_reason)
        failed = task.strict and result.warnings and not pipeline.cancel.is_set()
        if result.stop_reason != "cancelled" and not failed:
            self._conversation.record(entry)
        self._emit(RunFinished(result))
        if failed:
            raise NbagentError(f"Strict mode stopped at a warning: {one_line(result.warnings[0])}")
        return result

    def _tool_source(self, name: str) -> str | None:
        return tool_source(self._tools[name], self._tool_sources.get(name))

    def _request(
        self,
        turns: tuple[Turn, ...],
        task: Task,
        tools: tuple[ToolSpec, ...],
        pasted: Iterable[str],
    ) -> Request:
        lessons = lessons_for([tool.name for tool in tools])
        return Request(
            system=WITHOUT_TABLES if tools and not (task.frames or lessons) else SYSTEM,
            instructions=masked(self._instructions or ""),
            tools=tools,
            turns=turns,
            max_tokens=self._max_tokens,
            references=(*{**task.inherited, **task.params}, *pasted),
            think=task.think,
            lessons=lessons,
        )

    @contextmanager
    def _pipeline(self, workspace: Workspace) -> Iterator[Pipeline]:
        above = self._assignment.caller._pipeline if self._assignment else None
        cancel = above.cancel if above else threading.Event()

        def defer(attempt: Attempt) -> None:
            enqueue(self._pending, attempt, self._reopen or self._pipeline)

        self._running.append(cancel)
        try:
            yield Pipeline(
                self._tools,
                self._rules,
                self._records or Path(DEFAULT_RECORDS).absolute(),
                workspace,
                self._emit,
                cancel,
                self._conversation.secrets,
                # Run later, it would be outside the rules of the agent above.
                None if above else defer,
                self,
                self._model if self._tools_may_ask else None,
                self._assignment,
                above.allowance if above else Allowance(),
            )
        finally:
            self._running.remove(cancel)

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            try:
                listener(event)
            except Exception as error:
                warnings.warn(masked(f"on_event raised {error!r}"), RuntimeWarning, stacklevel=2)


def _described(task: Task, words: str, earlier: list[Entry]) -> dict[str, str]:
    if task.playback:  # no model reads this, and describing takes time
        return {name: " ".join(map(str, labels_of(frame))) for name, frame in task.frames.items()}
    topics = [words, *(e.turn.prompt for e in earlier[::-1][:_EARLIER_PROMPTS_SEARCHED])]
    inputs = describe_inputs(task.frames, task.params, topics)
    for name, value in task.params.items():
        if is_database(value):
            from nbagent.databases.describe import describe_database

            inputs[f"${name}"] = describe_database(name, value, topics)
    described = {name: masked(text) for name, text in inputs.items()}
    for entry in earlier:
        if not entry.described:
            entry.turn.inputs = {n: text for n, text in described.items() if n in entry.frames_seen}
            entry.described = True
    return described


def as_model(model: object) -> Model:
    if isinstance(model, Model):
        return model
    if model is None or isinstance(model, str | os.PathLike):
        return local_model(model)
    raise NbagentError(f"A model is an id, path, URL or ScriptedModel, not {type(model).__name__}.")


@dataclass
class WhenAsked:
    """A model that need not exist until something asks it."""

    name: object

    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        return as_model(self.name)._reply(request, emit, cancel)


def _checked_frames(frames: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tables, and the databases and charts."""
    if not isinstance(frames, Mapping):
        raise NbagentError('frames must map names to DataFrames, as in {"orders": orders}.')
    shared = {str(name): value for name, value in frames.items() if is_shared(value)}
    return {
        str(n): _as_table(str(n), value) for n, value in frames.items() if n not in shared
    }, shared


def _as_table(name: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        from nbagent.tables.reading import lazy, request, sources

        try:
            files = sources.sources_of(Path(value).expanduser().absolute())
            return lazy.lazy_table(files, request.Options(lazy=True))
        except ToolError as error:
            raise NbagentError(f"{name}: {one_line(error)}") from None
    if (frame := as_frame(value)) is None:
        raise NbagentError(f"{name} is not a DataFrame or a file. Convert it, or use params.")
    return frame
