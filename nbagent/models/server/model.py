"""Asking a server for a reply."""

import contextlib
import re
import threading
from dataclasses import replace
from functools import cache

from pydantic import ValidationError

from nbagent.core.errors import NbagentError
from nbagent.core.events import Listener, Progress
from nbagent.core.model import Reply, Request
from nbagent.core.wording import one_line, shorten
from nbagent.models import history
from nbagent.models.hardware import chosen_context
from nbagent.models.notices import say_once
from nbagent.models.server.address import CHAT, Server
from nbagent.models.server.chunks import Chunk
from nbagent.models.server.forms import Json, native_form, prompt_form, size
from nbagent.models.server.habits import Habits, discover
from nbagent.models.server.listening import THOUGHT_TOKENS, Listening
from nbagent.models.server.reading import malformed
from nbagent.models.server.transport import END, ServerRefusedError, Transport
from nbagent.models.wire.base import Message

_CHARACTERS_A_TOKEN = 3
_LONGEST_NOTES = 4000
_UNPARSED_CALL = re.compile(
    r"(?:failed to parse|error parsing) (?:tool call|input at)|failed to call a function",
    re.IGNORECASE,
)


@cache
def server_model(server: Server) -> "ServerModel":
    return ServerModel(server)


def _response_format(shape: object) -> Json:
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}


class ServerModel:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._transport = Transport(server)
        self._habits: Habits | None = None

    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        say_once(self._server.disclosure, emit)
        emit(Progress(f"Waiting for {self._server.origin}"))
        first, reply = self._ask(request, emit, cancel)
        *earlier, turn = request.turns
        if first.only_thought:
            # Reasoning cannot be closed from outside. So it is handed back, with thinking off.
            notes = f"Your thoughts so far:\n{first.thought.text[-_LONGEST_NOTES:]}\n\nReply now."
            turn = replace(turn, prompt=f"{turn.prompt}\n\n{notes}")
            _, last = self._ask(replace(request, turns=(*earlier, turn), think=False), emit, cancel)
            reply = replace(last, usage=reply.usage + last.usage)
        if not (reply.text or reply.calls or reply.cut_short or turn.steps):
            raise NbagentError(f"{self._server.id} sent an empty reply. Reword the prompt.")
        if request.think and self._habits and not self._habits.reasons:
            say_once(f"{self._server.id} shows no reasoning, so there is none to see.", emit)
        return reply

    def _ask(
        self, request: Request, emit: Listener, cancel: threading.Event
    ) -> tuple[Listening, Reply]:
        try:
            habits = self._habits or discover(self._server, self._transport, cancel)
            return self._negotiate(request, habits, emit, cancel)
        except NbagentError:
            self._habits = None  # it may come back with another model, or with more room
            raise

    def _negotiate(
        self, request: Request, habits: Habits, emit: Listener, cancel: threading.Event
    ) -> tuple[Listening, Reply]:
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
                if not (adapted := habits.avoiding(refusal, body)):
                    raise
                habits = adapted
                continue
            # llama.cpp takes a prompt that all but fills its context, and cuts the reply.
            prompt = heard.usage.prompt_tokens + heard.usage.cached_tokens
            if heard.overrun and habits.context and prompt > history.room(request, habits.context):
                heard.restart()
                habits = habits.shorter_than(body)
                continue
            self._habits = replace(
                habits,
                native="tools" in body or habits.native,
                reasons=habits.reasons or bool(heard.thought.text.strip()),
            )
            return heard, heard.reply()

    def _body(self, request: Request, habits: Habits) -> Json:
        allowance = request.max_tokens + THOUGHT_TOKENS * (request.think or habits.reasons)
        body: Json = {
            **({"model": habits.model} if habits.model else {}),
            **self._conversation(request, habits),
            habits.limit_field: allowance,
            "temperature": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            "chat_template_kwargs": {"enable_thinking": request.think},
            **({"response_format": _response_format(request.shape)} if request.shape else {}),
            **({"reasoning_effort": "medium"} if request.think else {}),
        }
        return {key: value for key, value in body.items() if key not in habits.refused_fields}

    def _conversation(self, request: Request, habits: Habits) -> Json:
        form = native_form if request.tools and habits.native is not False else prompt_form

        def laid_out(messages: list[Message]) -> Json:
            return form(request, [*history.as_messages(request.lessons), *messages])

        limits = [habits.most_characters]
        if context := chosen_context():
            limits.append(history.room(request, context) * _CHARACTERS_A_TOKEN)
        if (limit := min(filter(None, limits), default=None)) is None:
            return laid_out(history.as_messages(request.turns, request.instructions))
        if size(laid_out([])) > limit * history.MOST_FOR_THE_PREFIX:
            request = replace(request, lessons=())
        try:
            return laid_out(history.fit(request, limit, lambda kept: size(laid_out(kept))))
        except NbagentError:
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
            start = shorten(one_line(payload), 80) or "nothing"
            raise NbagentError(
                f"{self._server.origin} sent something other than a chat completion in JSON "
                f"({start}). Check the URL."
            ) from None
        if chunk.error:
            raise ServerRefusedError(self._server.origin, 200, payload)
        return chunk
