"""Asking a server for a reply, and learning from its refusals what it accepts."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pydantic import ValidationError

from nbagent.core.errors import NbagentError
from nbagent.core.events import Listener, Progress
from nbagent.core.model import Reply, Request, Turn
from nbagent.core.secret import masked
from nbagent.core.wording import listing, one_line, shorten
from nbagent.models import history
from nbagent.models.hardware import chosen_context
from nbagent.models.notices import say_once
from nbagent.models.server.address import CHAT, Server
from nbagent.models.server.chunks import Chunk
from nbagent.models.server.forms import Json, native_form, prompt_form
from nbagent.models.server.listening import THOUGHT_TOKENS, Listening
from nbagent.models.server.reading import malformed
from nbagent.models.server.transport import END, ServerRefusedError, Transport
from nbagent.models.wire.base import Message
from nbagent.models.wire.schemas import dumps

_CHARACTERS_A_TOKEN = 3
_KEPT_WHEN_TOO_LONG = 0.75
_LONGEST_NOTES = 4000
_OPTIONAL_FIELDS = ("chat_template_kwargs", "stream_options", "temperature", "tool_choice")
# Statuses at which the request itself may be at fault.
_ABOUT_THE_REQUEST = (200, 400, 404, 413, 422, 500, 501)
_TOO_LONG = re.compile(
    r"context[ _](?:size|length|window)|maximum (?:context|model length)|too many tokens"
    r"|(?:prompt|input) is too (?:long|large)|reduce the length",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"\btool|function.?call", re.IGNORECASE)
_UNPARSED_CALL = re.compile(
    r"(?:failed to parse|error parsing) (?:tool call|input at)|failed to call a function",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Habits:
    """What a server accepts, as far as is known."""

    model: str | None
    native: bool | None
    refused_fields: frozenset[str] = frozenset()
    limit_field: str = "max_tokens"
    most_characters: int | None = None
    reasons: bool = False


@cache
def server_model(server: Server) -> "ServerModel":
    return ServerModel(server)


class ServerModel:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._transport = Transport(server)
        # Kept only once a request has gone through, so that a passing fault teaches nothing.
        self._habits: _Habits | None = None

    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        say_once(self._server.disclosure, emit)
        emit(Progress(f"Waiting for {self._server.origin}"))
        first, reply = self._ask(request, emit, cancel)
        if reply.cut_short and first.only_thought:
            # Reasoning cannot be closed from outside. So it is handed back, with thinking off.
            *earlier, turn = request.turns
            notes = f"Your thoughts so far:\n{first.thought.text[-_LONGEST_NOTES:]}\n\nReply now."
            turn = Turn(f"{turn.prompt}\n\n{notes}", turn.inputs, turn.steps)
            _, last = self._ask(replace(request, turns=(*earlier, turn), think=False), emit, cancel)
            return replace(last, usage=reply.usage + last.usage)
        if request.think and self._habits and not self._habits.reasons:
            say_once(f"{self._server.id} shows no reasoning, so it answers plainly.", emit)
        return reply

    def _ask(
        self, request: Request, emit: Listener, cancel: threading.Event
    ) -> tuple[Listening, Reply]:
        habits = self._habits or self._discover(cancel)
        while True:
            body = self._body(request, habits)
            extended = body[habits.limit_field] > request.max_tokens
            heard = Listening(request, emit, "tools" in body, extended)
            try:
                self._listen(body, heard, cancel)
            except ServerRefusedError as refusal:
                heard.restart()
                if "tools" in body and _UNPARSED_CALL.search(refusal.complaint):
                    return heard, Reply("", (malformed(refusal.complaint),), heard.usage)
                if not (adapted := _adapted(habits, body, refusal)):
                    raise
                habits = adapted
                continue
            self._habits = replace(
                habits,
                native="tools" in body or habits.native,
                reasons=habits.reasons or bool(heard.thought.text.strip()),
            )
            return heard, heard.reply()

    def _discover(self, cancel: threading.Event) -> _Habits:
        server = self._server
        model, native = server.model, {"native": True, "prompt": False}.get(server.calls or "")
        if model and native is not None:
            return _Habits(model, native)
        listed = self._look_up(f"{server.path}/models", cancel).get("data")
        entries = [e for e in listed if isinstance(e, dict)] if isinstance(listed, list) else []
        names = [entry["id"] for entry in entries if isinstance(entry.get("id"), str)]
        if not model and len(names) > 1:
            raise NbagentError(
                f"{server.origin} has several models: {one_line(listing(names))}. "
                "End the URL with #model=NAME."
            )
        # llama.cpp accepts tools even where the model's template drops them, but it will say so.
        if native is None and any(entry.get("owned_by") == "llamacpp" for entry in entries):
            properties = self._look_up(f"{server.path.removesuffix('/v1')}/props", cancel)
            if isinstance(able := properties.get("chat_template_caps"), dict):
                native = bool(able.get("supports_tools") and able.get("supports_tool_calls"))
        return _Habits(model or next(iter(names), None), native)

    def _look_up(self, path: str, cancel: threading.Event) -> Json:
        """Empty where the server has no such page."""
        with (
            contextlib.suppress(ServerRefusedError, ValueError, RecursionError),
            contextlib.closing(self._transport.payloads(path, None, cancel)) as payloads,
        ):
            if isinstance(found := json.loads(next(payloads, "")), dict):
                return found
        return {}

    def _body(self, request: Request, habits: _Habits) -> Json:
        allowance = request.max_tokens + THOUGHT_TOKENS * (request.think or habits.reasons)
        body: dict[str, Any] = {
            **({"model": habits.model} if habits.model else {}),
            **self._conversation(request, habits),
            habits.limit_field: allowance,
            "temperature": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            "chat_template_kwargs": {"enable_thinking": request.think},
        }
        return {key: value for key, value in body.items() if key not in habits.refused_fields}

    def _conversation(self, request: Request, habits: _Habits) -> Json:
        form = native_form if request.tools and habits.native is not False else prompt_form

        def laid_out(messages: list[Message]) -> Json:
            return form(request, [*history.as_messages(request.lessons), *messages])

        limits = [habits.most_characters]
        if context := chosen_context():
            limits.append((context - min(request.max_tokens, context // 4)) * _CHARACTERS_A_TOKEN)
        if (limit := min(filter(None, limits), default=None)) is None:
            return laid_out(history.as_messages(request.turns, request.instructions))
        if _size(laid_out([])) > limit * history.MOST_FOR_THE_PREFIX:
            request = replace(request, lessons=())
        try:
            return laid_out(history.fit(request, limit, lambda kept: _size(laid_out(kept))))
        except NbagentError:
            self._habits = None  # the server may be restarted with more room
            raise NbagentError(
                f"The prompt, instructions and tools do not fit the context of {self._server.id}. "
                "Shorten them, lower max_tokens, or give the server a larger context."
            ) from None

    def _listen(self, body: Json, heard: Listening, cancel: threading.Event) -> None:
        origin, answer, payload = self._server.origin, heard.answer, ""
        payloads = self._transport.payloads(self._server.path + CHAT, body, cancel)
        with contextlib.closing(payloads):
            for payload in payloads:
                if payload.strip() == END:
                    answer.finish = answer.finish or "stop"
                    break
                heard.hear(self._chunk(payload))
                # After its last word, a server still sends the usage.
                if heard.overrun and not answer.finish:
                    return
        if not answer.finish:
            raise NbagentError(f"The reply from {origin} broke off before its end. Run again.")
        if not answer.has_choice:
            raise NbagentError(f"{origin} sent no chat completion. Check the URL.")
        if answer.finish in ("content_filter", "error", "abort"):
            raise NbagentError(f"{origin} ended its reply early ({answer.finish}). Run again.")
        heard.hear(Chunk(), done=True)

    def _chunk(self, payload: str) -> Chunk:
        try:
            chunk = Chunk.model_validate_json(payload)
        except ValidationError:
            start = shorten(one_line(masked(payload)), 80) or "nothing"
            raise NbagentError(
                f"{self._server.origin} sent something other than a chat completion in JSON "
                f"({start}). Check the URL."
            ) from None
        if chunk.error:
            raise ServerRefusedError(self._server.origin, 200, payload)
        return chunk


def _size(body: Json) -> int:
    return len(dumps([body["messages"], body.get("tools")]))


def _adapted(habits: _Habits, body: Json, refusal: ServerRefusedError) -> _Habits | None:
    """Habits that might avoid this refusal. Each asks for less, so trying again comes to an end."""
    complaint = refusal.complaint
    if refusal.status not in _ABOUT_THE_REQUEST:
        return None
    if refusal.status == 413 or _TOO_LONG.search(complaint):
        return replace(habits, most_characters=int(_size(body) * _KEPT_WHEN_TOO_LONG))
    if "max_tokens" in body and "max_completion_tokens" in complaint:
        return replace(habits, limit_field="max_completion_tokens")
    if named := {field for field in _OPTIONAL_FIELDS if field in body and field in complaint}:
        return replace(habits, refused_fields=habits.refused_fields | named)
    if "tools" in body and habits.native is None and _NO_TOOLS.search(complaint):
        return replace(habits, native=False)
    return None
