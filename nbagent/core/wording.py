"""Small things done with words, which messages and searches share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from nbagent.core.secret import masked


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def byte_size(size: float) -> str:
    if size < 1e6:
        return plural(int(size), "byte") if size < 1e4 else f"{size / 1e3:.0f} kB"
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def shorten(text: str, limit: int) -> str:
    text = masked(text)  # half a secret could not be recognised later
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def stems(text: str) -> set[str]:
    """The words of prose or of a column's name, so that `Refunds` meets `refund_eur`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return {re.sub(r"(?<=...)(?:ies|ed|ing|e?s|e|y)$", "", word) for word in words}


def listing(names: Iterable[str], limit: int = 12) -> str:
    every = list(names)
    rest = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + rest if every else "none"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The nearest known name or, where none is near, the choices."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    if nearest := get_close_matches(name.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[nearest[0]]}?"
    return f"Available: {listing(by_lower.values())}."
