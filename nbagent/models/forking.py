"""How probable a reply is, and where its query could have gone another way."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nbagent.core.model import Fork
from nbagent.models.wire.base import FENCE

OPENER = f"{FENCE}sql\n"
_MOST_RIVALS, _LEAST_CHANCE = 4, 0.03
# Any name will do for a result.
_IS_NAMING = re.compile(r"\bAS(?: \w+)?$")


def _sense(piece: bytes) -> bytes:
    """In SQL, a space, a line's end, a semicolon and letter case change nothing."""
    return piece.strip().strip(b";").lower()


class Odds:
    def __init__(self, piece: Callable[[int], bytes], sureness: float) -> None:
        self._piece = piece
        self.sureness = sureness
        self.forks: list[Fork] = []

    def note(self, text: str, logits: NDArray[np.float32], token: int) -> None:
        """The model chose this token after this text."""
        if _IS_NAMING.search(text):
            return
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        chance = float(chances[token])
        if text.startswith(f"{OPENER}SELECT") and text.count(FENCE) == 1:
            likely = np.flatnonzero(chances >= _LEAST_CHANCE)
            for rival in sorted({*likely.tolist()} - {token}, key=lambda t: -chances[t])[
                :_MOST_RIVALS
            ]:
                piece = self._piece(rival)
                if _sense(piece) == _sense(self._piece(token)):
                    chance += float(chances[rival])
                elif piece.isascii() and b"`" not in piece and piece:
                    opening = text.removeprefix(OPENER) + piece.decode()
                    self.forks.append(Fork(opening, self.sureness * float(chances[rival])))
        self.sureness *= chance
