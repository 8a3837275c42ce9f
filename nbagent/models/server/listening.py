"""Following one streamed answer: showing it as it comes, and ending it at its limits."""

from dataclasses import dataclass, field
from typing import Literal

from nbagent.core.calls import ToolCall
from nbagent.core.events import CallDelta, Listener, StepStarted, TextDelta, ThoughtDelta
from nbagent.core.model import Reply, Request
from nbagent.core.results import Usage
from nbagent.models.sampling import is_looping
from nbagent.models.server.chunks import Answer, Chunk
from nbagent.models.server.forms import server_names
from nbagent.models.server.reading import UNTHINK, CallReader, decode_call, split_thought

THOUGHT_TOKENS = 2048
# Text past this is too long, however the server counts and whatever it was asked.
_MOST_CHARACTERS_A_TOKEN = 16
_SLACK_CHARACTERS = 2000


@dataclass
class _Strand:
    """Text that grows. A server sends at least a token at a time, so pieces undercount tokens."""

    text: str = ""
    pieces: int = 0

    def grow(self, text: str) -> str:
        news, self.text = text[len(self.text) :], text
        self.pieces += bool(news)
        return news


@dataclass
class Listening:
    request: Request
    emit: Listener
    native: bool
    # Whether the server was allowed more than max_tokens, for reasoning.
    extended: bool
    answer: Answer = field(default_factory=Answer)
    thought: _Strand = field(default_factory=_Strand)
    _prose: _Strand = field(default_factory=_Strand)
    _calls: _Strand = field(default_factory=_Strand)
    _written_calls: str = ""

    def __post_init__(self) -> None:
        self._reader = CallReader(self.request.tools, fences=not self.native)
        # A lone </think> ends reasoning, unless the model may be quoting it from the data.
        self._opened = UNTHINK not in repr(self.request.turns)

    def hear(self, chunk: Chunk, *, done: bool = False) -> None:
        answer = self.answer
        answer.add(chunk)
        inline, text = split_thought(answer.content, done=done, opened=self._opened)
        is_data = self.request.shape is not None
        prose, self._written_calls = (text, "") if is_data else self._reader.split(text, done=done)
        calls = self._written_calls + "".join(f"{c.name} {c.arguments}" for c in answer.calls)
        if not prose.startswith(self._prose.text) or len(calls) < len(self._calls.text):
            self.restart()  # what looked like the reply was reasoning
        if (news := self.thought.grow(answer.reasoning + inline)) and self.request.think:
            self.emit(ThoughtDelta(news))
        if news := self._prose.grow(prose):
            self.emit(TextDelta(news))
        if news := self._calls.grow(calls):
            self.emit(CallDelta(news))

    def restart(self) -> None:
        """Void what was shown of the reply."""
        if self._prose.text or self._calls.text:
            self.emit(StepStarted(len(self.request.turns[-1].steps) + 1))
        self._prose, self._calls = _Strand(), _Strand()

    @property
    def only_thought(self) -> bool:
        return bool(self.thought.text.strip()) and not (self._prose.text or self._calls.text)

    @property
    def overrun(self) -> Literal["max_tokens", "repeating"] | None:
        prose, calls, thought = self._prose, self._calls, self.thought
        limit = self.request.max_tokens
        if (
            self.answer.finish == "length"
            or (self.extended and prose.pieces + calls.pieces > limit)
            or (self.only_thought and thought.pieces > THOUGHT_TOKENS)
            or len(self.answer.content) + len(self.answer.reasoning) + len(calls.text)
            > _SLACK_CHARACTERS + _MOST_CHARACTERS_A_TOKEN * (limit + THOUGHT_TOKENS)
        ):
            return "max_tokens"
        return (
            "repeating" if not self.answer.finish and is_looping(prose.text, calls.text) else None
        )

    @property
    def usage(self) -> Usage:
        pieces = self.thought.pieces + self._prose.pieces + self._calls.pieces
        return self.answer.usage or Usage(generated_tokens=pieces)

    def reply(self) -> Reply:
        prose = self._prose.text.strip()
        if overrun := self.overrun:
            return Reply(prose, (), self.usage, overrun)
        calls = self._all_calls()
        if calls and not self.request.may_call:
            return Reply(prose, (), self.usage, "repeating")
        return Reply(prose, calls, self.usage)

    def _all_calls(self) -> tuple[ToolCall, ...]:
        own = {theirs: ours for ours, theirs in server_names(self.request.tools).items()}
        calls = [
            decode_call(call.name, call.arguments, f"{call.name} {call.arguments}")
            for call in self.answer.calls
        ] or self._reader.parse(self._written_calls)
        return tuple(ToolCall(own.get(call.name, call.name), call.args) for call in calls)
