"""Text to tokens and back, keeping the users' data apart from the model's markup."""

import ctypes
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from llguidance.llamacpp import lltokenizer_from_vocab

from nbagent.models.native import llama_cpp
from nbagent.models.wire.base import Markup

_SPECIAL = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED


class Vocabulary:
    def __init__(self, model: Any) -> None:
        self._vocab = vocab = llama_cpp.llama_model_get_vocab(model)
        self.size: int = llama_cpp.llama_vocab_n_tokens(vocab)
        self.endings = {t for t in range(self.size) if llama_cpp.llama_vocab_is_eog(vocab, t)}
        self.specials: dict[str, int] = {}
        for token in range(self.size):
            if llama_cpp.llama_vocab_get_attr(vocab, token) & _SPECIAL:
                text = self.piece(token).decode(errors="replace")
                if re.fullmatch(r"<.+>|\[.+\]", text):
                    self.specials[text] = token
        longest_first = sorted(self.specials, key=len, reverse=True)
        self._special = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
        self.for_grammars = lltokenizer_from_vocab(vocab, eos_token=sorted(self.endings))
        self.bos, self.eos = (
            self.piece(token).decode() if token >= 0 else ""
            for token in (llama_cpp.llama_vocab_bos(vocab), llama_cpp.llama_vocab_eos(vocab))
        )

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(512)
        length = llama_cpp.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, True)
        return buffer.raw[:length]

    def encode(self, segments: Iterable[str]) -> list[int]:
        """Only a Markup segment can give a special token."""
        tokens: list[int] = []
        text = ""
        for segment in segments:
            parts = self._special.split(segment) if isinstance(segment, Markup) else [segment]
            for index, part in enumerate(parts):
                if index % 2:
                    tokens += [*self._encode_text(text), self.specials[part]]
                    text = ""
                else:
                    text += part
        return tokens + self._encode_text(text)

    def _encode_text(self, text: str) -> list[int]:
        # llama.cpp finds tokens like <tool_call> even with special tokens off, so cut through them.
        cuts = [0, *(match.start() + 1 for match in self._special.finditer(text)), len(text)]
        tokens: list[int] = []
        for start, end in pairwise(cuts):
            data = text[start:end].encode(errors="replace")
            buffer = (llama_cpp.llama_token * (len(data) + 8))()
            count = llama_cpp.llama_tokenize(
                self._vocab, data, len(data), buffer, len(buffer), False, False
            )
            tokens += buffer[:count]
        return tokens
