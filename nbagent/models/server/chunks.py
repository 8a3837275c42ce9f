"""What a server sends, and gathering it into one answer."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from nbagent.core.results import Usage


class _Function(BaseModel):
    name: str | None = None
    arguments: Any = None


class _CallPiece(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Part(BaseModel):
    text: str = ""


class _Delta(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_CallPiece] | None = None


class _Choice(BaseModel):
    delta: _Delta | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Figures(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None


class Chunk(BaseModel):
    """An event of a stream, or a whole plain answer."""

    choices: list[_Choice] | None = None
    usage: _Figures | None = None
    error: Any = None


@dataclass
class NativeCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""


@dataclass
class Answer:
    content: str = ""
    reasoning: str = ""
    calls: list[NativeCall] = field(default_factory=list)
    finish: str | None = None
    usage: Usage | None = None
    has_choice: bool = False

    def add(self, chunk: Chunk) -> None:
        if figures := chunk.usage:
            cached = (figures.prompt_tokens_details or _PromptDetails()).cached_tokens or 0
            evaluated = max((figures.prompt_tokens or 0) - cached, 0)
            self.usage = Usage(evaluated, cached, figures.completion_tokens or 0)
        for choice in (chunk.choices or [])[:1]:
            self.has_choice, self.finish = True, choice.finish_reason or self.finish
            delta = choice.delta or _Delta()
            text = delta.content or delta.refusal or ""
            self.content += text if isinstance(text, str) else "".join(p.text for p in text)
            self.reasoning += delta.reasoning_content or delta.reasoning or ""
            for piece in delta.tool_calls or ():
                self._add_to_call(piece)

    def _add_to_call(self, piece: _CallPiece) -> None:
        function = piece.function or _Function()
        call = next((call for call in reversed(self.calls) if call.index == piece.index), None)
        # Some servers give every call the same index, or none.
        another = call and function.name and (piece.index is None or piece.id != call.id)
        if call is None or (another and call.name and (piece.id or piece.index is None)):
            self.calls.append(call := NativeCall(piece.index, piece.id))
        call.name = call.name or function.name or ""
        if (arguments := function.arguments) is not None:
            call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
