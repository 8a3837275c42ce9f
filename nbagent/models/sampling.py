"""Greedy decoding under a grammar."""

import re
from collections.abc import Collection, Mapping

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from nbagent.core.errors import NbagentError
from nbagent.core.wording import one_line, shorten

_LOOP_CHARACTERS = 200
_LOOP_REPEATS = 5
_LONGEST_LOOP = 150


def is_looping(prose: str, call: str) -> bool:
    """Whether a reply ends in one phrase over and over, which greedy decoding never leaves."""
    # Prose that only counts upwards is a loop too. A call's list of numbers is not.
    text = call or re.sub(r"\d+", "0", prose)
    for period in range(1, _LONGEST_LOOP):
        tail = text[-max(_LOOP_CHARACTERS, period * _LOOP_REPEATS) :]
        if (
            len(tail) >= max(_LOOP_CHARACTERS, period * _LOOP_REPEATS)
            and tail[period:] == tail[:-period]
        ):
            return True
    return False


class Sampler:
    def __init__(
        self,
        tokenizer: LLTokenizer,
        grammar: str,
        endings: Collection[int],
        detours: Mapping[int, list[int]],
    ) -> None:
        """`detours` gives tokens to write in place of a reply's first."""
        self._matcher = LLMatcher(tokenizer, grammar, log_level=0)
        self._endings = endings
        self._detours = detours
        self._require_sound()

    def pick(self, logits: NDArray[np.float32]) -> list[int]:
        """The likeliest way on that the grammar allows: nothing, at the end of the reply."""
        matcher, detours, first_choice = self._matcher, self._detours, int(logits.argmax())
        tokens = detours.get(first_choice, [first_choice])
        # The first choice is nearly always legal, and checking it is cheaper than a whole mask.
        if first_choice in self._endings or matcher.validate_tokens(tokens) < len(tokens):
            # A model that wants prose after a call must stop, not be pushed into another call.
            if matcher.is_accepting():
                return []
            allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)]
            scores = np.where(allowed > 0, logits, -np.inf)
            scores[list(detours)] = logits[list(detours)]
            choice = int(scores.argmax())
            tokens = detours.get(choice, [choice])
        return self.accept(tokens)

    @property
    def is_done(self) -> bool:
        """Whether the grammar allows nothing more."""
        return self._matcher.is_stopped()

    @property
    def forced(self) -> list[int]:
        return self._matcher.compute_ff_tokens()

    def legal_start(self, tokens: list[int]) -> list[int]:
        return tokens[: self._matcher.validate_tokens(tokens)]

    def accept(self, tokens: list[int]) -> list[int]:
        if tokens:
            self._detours = {}
        self._matcher.consume_tokens(tokens)
        self._require_sound()
        return tokens

    def _require_sound(self) -> None:
        if self._matcher.is_error():
            cause = shorten(one_line(self._matcher.get_error()), 160)
            raise NbagentError(f"The tools' grammar failed ({cause}). Simplify their parameters.")
