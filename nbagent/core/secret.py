"""Secret values, and keeping them out of all text that is shown, sent or stored."""

import json
import re
import threading
import weakref
from functools import lru_cache
from typing import Any, Self
from urllib.parse import quote, quote_plus

MASK = "***"
# A shorter one occurs inside ordinary words by chance, so it counts only as a whole word.
_SHORTEST_SOUGHT_INSIDE_WORDS = 4

_alive: "weakref.WeakValueDictionary[int, Secret]" = weakref.WeakValueDictionary()
_lock = threading.Lock()


class Secret(str):
    """A password or key. It works as the text that it holds, and nbagent masks that everywhere."""

    def __new__(cls, value: str) -> Self:
        secret = super().__new__(cls, value)
        with _lock:
            _alive[id(secret)] = secret
        return secret

    def __repr__(self) -> str:
        return f"Secret({MASK!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, str]:
        return {"type": "string", "format": "password"}


@lru_cache(maxsize=1)
def _pattern(values: frozenset[str]) -> re.Pattern[str]:
    spellings = {
        spelling
        for value in values
        for spelling in (
            value,
            " ".join(value.split()),
            repr(value)[1:-1],
            json.dumps(value)[1:-1],
            json.dumps(value, ensure_ascii=False)[1:-1],
            value.replace('"', '""'),
            *(encode(value, safe="", errors="replace") for encode in (quote, quote_plus)),
            quote(value, errors="replace"),
        )
    }
    return re.compile(
        "|".join(
            re.escape(text)
            if len(text) >= _SHORTEST_SOUGHT_INSIDE_WORDS
            else rf"(?<!\w){re.escape(text)}(?!\w)"
            for text in sorted(spellings, key=len, reverse=True)
        )
    )


def masked(text: str) -> str:
    """The text without any Secret that is still in use, even one spelled for JSON or a URL."""
    if not _alive:
        return text
    with _lock:
        values = frozenset(str(secret) for secret in _alive.values() if secret.strip())
    return _pattern(values).sub(MASK, text) if values else text


def masked_data(value: Any) -> Any:
    """A copy of JSON-like data with each of its texts masked."""
    if isinstance(value, str):
        return masked(value)
    if isinstance(value, dict):
        return {masked_data(key): masked_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked_data(item) for item in value]
    return value


def holds_secret(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return bool(_alive) and any(map(holds_secret, value))
    return isinstance(value, str) and masked(value) != value
