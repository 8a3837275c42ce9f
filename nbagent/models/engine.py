"""Answering a request with a loaded model."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nbagent.core.errors import Cancelled
from nbagent.core.events import CallDelta, Listener, Progress, TextDelta, ThoughtDelta
from nbagent.core.instructions import WITHOUT_TABLES
from nbagent.core.model import DECLINE, Fork, Reply, Request, Step, Turn
from nbagent.core.results import Usage
from nbagent.models import declining, history
from nbagent.models.forking import OPENER, Odds
from nbagent.models.prefix_store import keeps_tables
from nbagent.models.runtime import Runtime, shared_length
from nbagent.models.sampling import Sampler, is_looping
from nbagent.models.vocabulary import Vocabulary
from nbagent.models.wire import choose_wire
from nbagent.models.wire.base import FENCE, Markup, Message, Thinking, is_one_block

# Tokens of reasoning a step. Two cores write about seven a second.
_THOUGHT_ON_CPU = 320
_THOUGHT_ON_GPU = 2048
_LEAST_KEPT = 40
_THOUGHT_CUT_OFF = "...\n\nThat is enough thinking. I will reply now.\n"


class Engine:
    def __init__(self, name: str, path: Path, emit: Listener) -> None:
        self.runtime = runtime = Runtime(name, path, emit)
        self.vocabulary = words = Vocabulary(runtime.model)
        self.wire = choose_wire(
            runtime.architecture, runtime.chat_template, words.specials, words.bos, words.eos
        )

    def prompt_tokens(self, request: Request) -> tuple[list[int], list[int]]:
        """The prompt, and where its starts end that other conversations will share."""
        lessons = history.as_messages(request.lessons)

        def encode(messages: list[Message]) -> list[int]:
            return self.vocabulary.encode(self.wire.prompt(request, [*lessons, *messages]))

        limit = history.room(request, self.runtime.plan.context) - self._thought_budget(request)
        if len(encode([])) > limit * history.MOST_FOR_THE_PREFIX:
            lessons = []
        prompt = encode(history.fit(request, limit, lambda messages: len(encode(messages))))
        if not lessons:
            return prompt, []
        fixed = shared_length(prompt, encode([]))
        described = shared_length(prompt, encode([history.tables_alone(request)]))
        is_worth_keeping = described - fixed >= _LEAST_KEPT and keeps_tables()
        return prompt, [fixed, described] if is_worth_keeping else [fixed]

    def reply(self, request: Request, emit: Listener, stop: Callable[[], bool]) -> Reply:
        if request.answer and request.is_single:
            emit(TextDelta(request.answer))
            return Reply(request.answer)
        if not request.think and (call := self.wire.foregone(request)):
            return Reply("", (call,))
        prompt, stable = self.prompt_tokens(request)
        if request.fork:
            opening = self.vocabulary.encode([OPENER + request.fork.opening])
            self.runtime.read_prompt(prompt + opening[:-1], stable, emit, stop)
            budget = min(request.max_tokens, self.runtime.plan.context - len(prompt))
            return self._write(request, opening, budget, emit, stop, fed=len(opening) - 1)
        reused = self.runtime.read_prompt(prompt, stable, emit, stop)
        usage = Usage(len(prompt) - reused, reused)
        if request.think and (thinking := self.wire.thinking):
            thought = self._think(thinking, self._thought_budget(request), emit, stop)
            prompt += thought
            usage += Usage(generated_tokens=len(thought))
        first = self.vocabulary.piece(int(self.runtime.logits().argmax()))
        if request.answer and self.wire.starts_prose(first.decode(errors="replace")):
            emit(TextDelta(request.answer))
            return Reply(request.answer, usage=usage)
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
            request = replace(request, owed="sql")
        opening = self.vocabulary.encode(self.wire.owed_opening(request))
        may_misfit = self._may_lack_a_tool(request)
        is_in_doubt = may_misfit and self._chance_of_declining() >= declining.DOUBT_OF_TOOLS
        shown = (lambda _: None) if is_in_doubt else emit
        reply = self._write(request, opening, budget, shown, stop)
        is_suspect = may_misfit and declining.may_be_made_up(reply, request, is_in_doubt)
        is_made_up = is_suspect and not self._stands_by(reply, request, stop)
        if is_made_up:
            reply = Reply(declining.NO_TOOL, usage=reply.usage)
        if is_made_up or is_in_doubt:
            emit(TextDelta(reply.text))
        return replace(reply, usage=usage + reply.usage)

    def _thought_budget(self, request: Request) -> int:
        plan = self.runtime.plan
        most = _THOUGHT_ON_GPU if plan.gpu_layers == self.runtime.layers else _THOUGHT_ON_CPU
        return min(most, plan.context // 8) if request.think and self.wire.thinking else 0

    def _think(
        self, thinking: Thinking, budget: int, emit: Listener, stop: Callable[[], bool]
    ) -> list[int]:
        """Reason under no grammar, then close the reasoning. Gives all the tokens written."""
        runtime, words = self.runtime, self.vocabulary
        emit(Progress("Thinking"))
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        closing = words.encode([_THOUGHT_CUT_OFF, Markup(thinking.closing)])
        written: list[int] = []
        text = ""
        tokens = words.encode([thinking.lead]) or [int(runtime.logits().argmax())]
        while len(written) + len(tokens) + len(closing) <= budget and not is_looping(text, ""):
            if stop():
                raise Cancelled
            data = b"".join(map(words.piece, tokens))
            if tokens[0] in words.endings or data == thinking.end.encode():
                closing = words.encode([Markup(thinking.closing)])
                break
            if piece := decoder.decode(data):
                text += piece
                emit(ThoughtDelta(piece))
            runtime.feed(tokens)
            written += tokens
            tokens = [int(runtime.logits().argmax())]
        runtime.feed(closing)
        return written + closing

    def _may_lack_a_tool(self, request: Request) -> bool:
        is_measured = self.wire.doubt_threshold is not None and request.system == WITHOUT_TABLES
        return is_measured and not (request.turns[-1].steps or request.owed)

    def _stands_by(self, reply: Reply, request: Request, stop: Callable[[], bool]) -> bool:
        *earlier, turn = request.turns
        called = replace(turn, steps=[Step(reply.text, reply.calls)])
        turns = (*earlier, called, Turn(declining.WILL_IT_DO))
        prompt, stable = self.prompt_tokens(replace(request, turns=turns, think=False))
        self.runtime.read_prompt(prompt, stable, lambda _: None, stop)
        logits, words = self.runtime.logits(), self.vocabulary
        yes, no = (
            sum(declining.probability(logits, words.encode([w])[0]) for w in (word, word.lower()))
            for word in ("Yes", "No")
        )
        return yes >= declining.least_yes(reply) * (yes + no)

    def _chance_of_declining(self) -> float:
        return declining.probability(self.runtime.logits(), self.vocabulary.encode([DECLINE])[0])

    def _in_doubt(self, request: Request) -> bool:
        """Whether the model leans to declining a question about the tables."""
        threshold, turn, words = self.wire.doubt_threshold, request.turns[-1], self.vocabulary
        if threshold is None or turn.steps or not turn.inputs or request.owed not in (None, "sql"):
            return False
        first, declines = int(self.runtime.logits().argmax()), words.encode([DECLINE])[0]
        querying = words.piece(first).upper() in (FENCE.encode(), b"SELECT", b"WITH")
        is_of_tables = querying or (first == declines and request.is_single)
        return is_of_tables and self._chance_of_declining() >= threshold

    def _write(
        self,
        request: Request,
        opening: list[int],
        budget: int,
        emit: Listener,
        stop: Callable[[], bool],
        fed: int = 0,
    ) -> Reply:
        """`fed` is how many tokens of the opening are evaluated already."""
        runtime, words, wire = self.runtime, self.vocabulary, self.wire
        detours = {
            words.encode([start])[0]: words.encode([Markup(opener)])
            for start, opener in wire.bare_starts(request).items()
        }
        sampler = Sampler(words.for_grammars, wire.grammar(request), words.endings, detours)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        start = request.fork or Fork("", 1.0)
        odds = Odds(words.piece, start.sureness)
        text, shown, generated = "", ("", ""), 0

        def show(*, done: bool) -> tuple[str, str]:
            parts = wire.split(text, request.tools, done=done)
            for event, part, before in zip((TextDelta, CallDelta), parts, shown, strict=True):
                if len(part) > len(before):
                    emit(event(part[len(before) :]))
            return parts

        # A fork's last token was likely, which does not make it legal.
        if (legal := sampler.legal_start(opening)) != opening and request.fork:
            return Reply("")
        tokens = sampler.accept(legal) or sampler.pick(runtime.logits())
        while tokens and generated + len(tokens) <= budget and not is_looping(*shown):
            if stop():
                raise Cancelled
            generated += len(tokens)
            text += decoder.decode(b"".join(map(words.piece, tokens)))
            shown = show(done=False)
            if sampler.is_done or (request.is_single and is_one_block(shown[1])):
                tokens = []
                break
            if odds.sureness < start.least:
                break
            runtime.feed(tokens[fed - generated :], sampler.forced)
            tokens = sampler.pick(runtime.logits())
            if tokens:
                odds.note(text, runtime.logits(), tokens[0])

        prose, usage = show(done=True)[0].strip(), Usage(generated_tokens=generated - fed)
        forks = () if request.think else tuple(odds.forks)
        if odds.sureness < start.least:
            return Reply("", usage=usage, forks=forks)
        if tokens:
            return Reply(prose, (), usage, "repeating" if is_looping(*shown) else "max_tokens")
        return Reply(
            prose, wire.parse(text, request.tools), usage, sureness=odds.sureness, forks=forks
        )
