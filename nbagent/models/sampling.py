"""Greedy decoding under a grammar."""

from collections.abc import Collection, Mapping

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from nbagent.core.errors import NbagentError
from nbagent.core.wording import one_line, shorten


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
        matcher, first_choice = self._matcher, int(logits.argmax())
        tokens, self._detours = self._detours.get(first_choice, [first_choice]), {}
        # The first choice is nearly always legal, and checking it is cheaper than a whole mask.
        if first_choice in self._endings or matcher.validate_tokens(tokens) < len(tokens):
            # A model that wants prose after a call must stop, not be pushed into another call.
            if matcher.is_accepting():
                return []
            allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)]
            tokens = [int(np.where(allowed > 0, logits, -np.inf).argmax())]
        matcher.consume_tokens(tokens)
        self._require_sound()
        return tokens

    def _require_sound(self) -> None:
        if self._matcher.is_error():
            cause = shorten(one_line(self._matcher.get_error()), 160)
            raise NbagentError(f"The tools' grammar failed ({cause}). Simplify their parameters.")
