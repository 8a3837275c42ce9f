"""Answering a request with a loaded model."""

import codecs
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from nbagent.core.errors import Cancelled
from nbagent.core.events import CallDelta, Listener, Progress, TextDelta
from nbagent.core.model import Reply, Request
from nbagent.core.results import Usage
from nbagent.models import history
from nbagent.models.runtime import Runtime, shared_length
from nbagent.models.sampling import Sampler, is_looping
from nbagent.models.vocabulary import Vocabulary
from nbagent.models.wire import choose_wire
from nbagent.models.wire.base import Markup, Message

_MOST_FOR_THE_PREFIX = 0.7


class Engine:
    def __init__(self, name: str, path: Path, emit: Listener) -> None:
        self.runtime = runtime = Runtime(name, path, emit)
        self.vocabulary = words = Vocabulary(runtime.model)
        self.wire = choose_wire(
            runtime.architecture, runtime.chat_template, words.specials, words.bos, words.eos
        )

    def prompt_tokens(self, request: Request) -> tuple[list[int], int]:
        """The prompt, and how many of its tokens are the same in every conversation."""
        lessons = history.as_messages(request.lessons)

        def encode(messages: list[Message]) -> list[int]:
            return self.vocabulary.encode(self.wire.render(request, [*lessons, *messages]))

        context = self.runtime.plan.context
        limit = context - min(request.max_tokens, context // 4)
        if len(encode([])) > limit * _MOST_FOR_THE_PREFIX:
            lessons = []
        prompt = encode(history.fit(request, limit, lambda messages: len(encode(messages))))
        return prompt, shared_length(prompt, encode([])) if lessons else 0

    def reply(self, request: Request, emit: Listener, stop: Callable[[], bool]) -> Reply:
        runtime, words, wire = self.runtime, self.vocabulary, self.wire
        prompt, stable = self.prompt_tokens(request)
        detours = {
            words.encode([start])[0]: words.encode([Markup(opener)])
            for start, opener in wire.bare_starts(request).items()
        }
        sampler = Sampler(words.for_grammars, wire.grammar(request), words.endings, detours)
        reused = runtime.read_prompt(prompt, stable, emit, stop)
        emit(Progress("Writing"))

        budget = min(request.max_tokens, runtime.plan.context - len(prompt))
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        text, shown, generated = "", ("", ""), 0

        def show(*, done: bool) -> tuple[str, str]:
            parts = wire.split(text, request.tools, done=done)
            for event, part, before in zip((TextDelta, CallDelta), parts, shown, strict=True):
                if len(part) > len(before):
                    emit(event(part[len(before) :]))
            return parts

        cut_short: Literal["max_tokens", "repeating"] | None = None
        while tokens := sampler.pick(runtime.logits()):
            if stop():
                raise Cancelled
            if generated + len(tokens) > budget or is_looping(*shown):
                cut_short = "repeating" if is_looping(*shown) else "max_tokens"
                break
            generated += len(tokens)
            text += decoder.decode(b"".join(map(words.piece, tokens)))
            shown = show(done=False)
            runtime.feed(tokens)

        prose = show(done=True)[0].strip()
        calls = () if cut_short else wire.parse(text, request.tools)
        return Reply(prose, calls, Usage(len(prompt) - reused, reused, generated), cut_short)
