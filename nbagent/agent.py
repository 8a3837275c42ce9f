"""Agent: a model, its tools and its rules, with a conversation."""

import os
import threading
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from nbagent.core.access import Access
from nbagent.core.calls import Status, ToolCall, ToolResult
from nbagent.core.conversation import Conversation, Entry, results_of
from nbagent.core.errors import NbagentError
from nbagent.core.events import Event, RunFinished, RunStarted
from nbagent.core.frames import as_frame
from nbagent.core.instructions import SYSTEM
from nbagent.core.loop import Loop
from nbagent.core.model import Model, Request, ToolSpec, Turn
from nbagent.core.pipeline import Approver, Pipeline
from nbagent.core.policy import Policy, strictest
from nbagent.core.results import RunResult
from nbagent.core.tool import Tool
from nbagent.core.verdict import conclude
from nbagent.core.workspace import Workspace
from nbagent.models.local import local_model
from nbagent.tables.inputs import describe_inputs, input_facts
from nbagent.tools.catalog import DEFAULT_PROFILE, ToolChoice, select
from nbagent.tools.lessons import lessons_for

_EARLIER_PROMPTS_SEARCHED = 3


@dataclass(frozen=True)
class Task:
    """One prompt with its inputs."""

    prompt: str
    frames: Mapping[str, Any]
    params: Mapping[str, Any]
    # The turn with this key is replaced.
    key: Hashable | None = None
    # Hide earlier turns that saw any other frame.
    only_these_frames: bool = False
    anew: bool = False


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
        on_event: Callable[[Event], object] | None = None,
        max_steps: int = 8,
        max_tokens: int = 1024,
    ) -> None:
        for label, limit in (("max_steps", max_steps), ("max_tokens", max_tokens)):
            if not isinstance(limit, int) or limit < 1:
                raise NbagentError(f"{label} must be a whole number from 1 up, not {limit!r}.")
        self.name = name
        self.description = description
        self._model = as_model(model)
        self._tools = select([DEFAULT_PROFILE] if tools is None else tools)
        self._instructions = instructions
        # A notebook adds its own rules to these, and then all of them hold.
        self._policies: tuple[Policy, ...] = (policy,) if policy else ()
        self._accesses: tuple[Access, ...] = (access,) if access else ()
        self._approve = approve
        self._listeners = [on_event] if on_event else []
        self._max_steps = max_steps
        self._max_tokens = max_tokens
        self._conversation = Conversation()
        self._last_task = Task("", {}, {})
        self._running: list[threading.Event] = []

    @property
    def tools(self) -> list[Tool]:
        return list(self._tools.values())

    def add_tools(self, *tools: ToolChoice | Iterable[ToolChoice]) -> None:
        self._tools = select([*self.tools, *tools])

    def run(
        self,
        prompt: str,
        frames: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> RunResult:
        """Continue the conversation. `frames` and `params` stay in use until others are given."""
        last = self._last_task
        frames = last.frames if frames is None else _checked_frames(frames)
        self._last_task = Task(prompt, frames, last.params if params is None else dict(params))
        return self._perform(self._last_task)

    def call(
        self,
        name: str,
        args: Mapping[str, Any] | None = None,
        frames: Mapping[str, Any] | None = None,
    ) -> ToolResult:
        """Run one tool through the same checks as a model's call. Never raises for a failure."""
        last = self._last_task
        call = ToolCall(name, dict(args) if isinstance(args, Mapping) else args or {})
        try:
            frames = last.frames if frames is None else _checked_frames(frames)
        except NbagentError as error:
            return ToolResult(name=name, args=call.args, status=Status.INVALID, error=str(error))
        workspace = Workspace({**last.params, **frames}, results_of(self._conversation.entries), {})
        with self._pipeline(workspace) as pipeline:
            return pipeline.call(call)

    def reset(self) -> None:
        """Forget the conversation, with its frames and results."""
        self._conversation.entries.clear()
        self._last_task = Task("", {}, {})

    def cancel(self) -> None:
        """Stop the current run, from another thread."""
        for cancel in list(self._running):
            cancel.set()

    def _perform(self, task: Task) -> RunResult:
        if not isinstance(task.prompt, str) or not task.prompt.strip():
            raise NbagentError("The prompt is empty. Say what you want in plain words.")
        if both := task.frames.keys() & task.params.keys():
            raise NbagentError(f"{min(both)} names both a frame and a parameter. Rename one.")
        only_frames = task.frames if task.only_these_frames else None
        earlier = [] if task.anew else self._conversation.before(task.key, only_frames)
        topics = [task.prompt, *(e.turn.prompt for e in earlier[::-1][:_EARLIER_PROMPTS_SEARCHED])]
        turn = Turn(task.prompt, describe_inputs(task.frames, task.params, topics))
        seen = frozenset(task.frames).union(*(entry.frames_seen for entry in earlier))
        entry = Entry(turn, seen, task.key, task.anew)
        request = self._request((*(e.turn for e in earlier), turn), task)
        facts = [self._instructions or "", *input_facts(task.frames, task.params)]
        workspace = Workspace({**task.params, **task.frames}, results_of(earlier), entry.results)

        with self._pipeline(workspace) as pipeline:
            self._emit(RunStarted(task.prompt))
            loop = Loop(self._model, pipeline, request, self._max_steps)
            try:
                result = conclude(loop, loop.run(), facts)
            except KeyboardInterrupt:
                self._emit(RunFinished(conclude(replace(loop, text=""), "cancelled", facts)))
                raise
        if result.stop_reason != "cancelled":
            self._conversation.record(entry)
        self._emit(RunFinished(result))
        return result

    def _request(self, turns: tuple[Turn, ...], task: Task) -> Request:
        offered = [t for t in self.tools if strictest(self._policies, t).verdict != "deny"]
        return Request(
            system=SYSTEM,
            instructions=self._instructions or "",
            tools=tuple(
                ToolSpec(tool.name, tool.description, tool.parameters, tool._traits.fence)
                for tool in offered
            ),
            turns=turns,
            max_tokens=self._max_tokens,
            references=tuple(task.params),
            lessons=lessons_for([tool.name for tool in offered]),
        )

    @contextmanager
    def _pipeline(self, workspace: Workspace) -> Iterator[Pipeline]:
        cancel = threading.Event()
        self._running.append(cancel)
        try:
            yield Pipeline(
                self._tools,
                self._policies,
                self._accesses,
                self._approve,
                workspace,
                self._emit,
                cancel,
            )
        finally:
            self._running.remove(cancel)

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            try:
                listener(event)
            except Exception as error:
                warnings.warn(f"on_event raised {error!r}", RuntimeWarning, stacklevel=2)


def as_model(model: object) -> Model:
    if isinstance(model, Model):
        return model
    if model is None or isinstance(model, str | os.PathLike):
        return local_model(model)
    raise NbagentError(f"A model is an id, a path or a ScriptedModel, not {type(model).__name__}.")


def _checked_frames(frames: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(frames, Mapping):
        raise NbagentError('frames must map names to DataFrames, as in {"orders": orders}.')
    checked = {str(name): as_frame(value) for name, value in frames.items()}
    for name, frame in checked.items():
        if frame is None:
            raise NbagentError(f"{name} is not a pandas DataFrame. Convert it, or use params.")
    return checked
