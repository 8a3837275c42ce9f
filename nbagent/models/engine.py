"""Answering a request with a loaded model."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nbagent.core.errors import Cancelled
from nbagent.core.events import CallDelta, Listener, Progress, TextDelta
from nbagent.core.model import DECLINE, Reply, Request
from nbagent.core.results import Usage
from nbagent.models import declining, history
from nbagent.models.runtime import Runtime, shared_length
from nbagent.models.sampling import Sampler, is_looping
from nbagent.models.vocabulary import Vocabulary
from nbagent.models.wire import choose_wire
from nbagent.models.wire.base import FENCE, Markup, Message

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
        prompt, stable = self.prompt_tokens(request)
        reused = self.runtime.read_prompt(prompt, stable, emit, stop)
        usage = Usage(len(prompt) - reused, reused)
        emit(Progress("Writing"))
        budget = min(request.max_tokens, self.runtime.plan.context - len(prompt))
        if stable and budget > declining.MOST_TOKENS and self._in_doubt(request):
            opening = self.vocabulary.encode([declining.OPENING])
            answering = replace(request, may_call=False)
            refusal = self._write(answering, opening, declining.MOST_TOKENS, lambda _: None, stop)
            usage += refusal.usage
            if not refusal.cut_short and declining.is_borne_out(refusal.text, request):
                emit(TextDelta(refusal.text))
                return replace(refusal, usage=usage)
            self.runtime.read_prompt(prompt, stable, emit, stop)
        opening = self.vocabulary.encode(self.wire.owed_opening(request))
        reply = self._write(request, opening, budget, emit, stop)
        return replace(reply, usage=usage + reply.usage)

    def _in_doubt(self, request: Request) -> bool:
        """Whether the model is about to write a query, while it leans to declining."""
        threshold, turn, words = self.wire.doubt_threshold, request.turns[-1], self.vocabulary
        if threshold is None or turn.steps or not turn.inputs:
            return False
        logits = self.runtime.logits()
        querying = words.piece(int(logits.argmax())).upper() in (FENCE.encode(), b"SELECT", b"WITH")
        return querying and declining.probability(logits, words.encode([DECLINE])[0]) >= threshold

    def _write(
        self,
        request: Request,
        opening: list[int],
        budget: int,
        emit: Listener,
        stop: Callable[[], bool],
    ) -> Reply:
        runtime, words, wire = self.runtime, self.vocabulary, self.wire
        detours = {
            words.encode([start])[0]: words.encode([Markup(opener)])
            for start, opener in wire.bare_starts(request).items()
        }
        sampler = Sampler(words.for_grammars, wire.grammar(request), words.endings, detours)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        text, shown, generated = "", ("", ""), 0

        def show(*, done: bool) -> tuple[str, str]:
            parts = wire.split(text, request.tools, done=done)
            for event, part, before in zip((TextDelta, CallDelta), parts, shown, strict=True):
                if len(part) > len(before):
                    emit(event(part[len(before) :]))
            return parts

        tokens = sampler.accept(opening) or sampler.pick(runtime.logits())
        while tokens and generated + len(tokens) <= budget and not is_looping(*shown):
            if stop():
                raise Cancelled
            generated += len(tokens)
            text += decoder.decode(b"".join(map(words.piece, tokens)))
            shown = show(done=False)
            runtime.feed(tokens)
            tokens = sampler.pick(runtime.logits())

        prose, usage = show(done=True)[0].strip(), Usage(generated_tokens=generated)
        if tokens:
            return Reply(prose, (), usage, "repeating" if is_looping(*shown) else "max_tokens")
        return Reply(prose, wire.parse(text, request.tools), usage)
