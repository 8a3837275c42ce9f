"""Finding and comparing texts."""

import difflib
import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from nbagent.core.errors import ToolError
from nbagent.core.params import LONGEST_TEXT, ColumnName, Frame, Text
from nbagent.tools.builtin import on_values
from nbagent.tools.columns import values_of

_REGEX_SECONDS = 2
_MOST_REPEATS = 100_000
_REGEX = r"\bregexp?\b|regular expression|the pattern"


def _with_pattern(pattern: str, ignore_case: bool, work: Callable[[Any], Any]) -> Any:
    import regex

    # Compiling writes each counted repeat out, with no time limit.
    if (
        math.prod(max(int(n), 1) for n in regex.findall(r"\)\{(\d{1,20})", pattern))
        * max(map(int, regex.findall(r"(?<!\))\{(\d{1,20})", pattern)), default=1)
        > _MOST_REPEATS
    ):
        raise ToolError(f"The pattern repeats over {_MOST_REPEATS:,} times.")
    try:
        return work(regex.compile(pattern, regex.IGNORECASE * ignore_case))
    except TimeoutError:
        raise ToolError(
            f"The pattern ran for over {_REGEX_SECONDS} s. Avoid a "
            "repeat inside a repeat, as in (a+)+."
        ) from None
    except (regex.error, IndexError, RecursionError) as error:
        raise ToolError(f"Cannot read the pattern or its replacement: {error}.") from error


@on_values("text", _REGEX, pattern=r"\d+", text="a1 b22")
def regex_match(pattern: str, text: Text, ignore_case: bool = False) -> list[Any]:
    """List every match of a regular expression, or its groups if it has any."""

    def found(compiled: Any) -> list[Any]:
        matches = compiled.finditer(text, timeout=_REGEX_SECONDS)
        if compiled.groups < 2 and not compiled.groupindex:
            return [match[compiled.groups] for match in matches]
        all_named = len(compiled.groupindex) == compiled.groups
        return [match.groupdict() if all_named else list(match.groups()) for match in matches]

    return list(_with_pattern(pattern, ignore_case, found))


@on_values(
    "text",
    rf"(?:replac|substitut|remov|mask).*(?:{_REGEX})|(?:{_REGEX}).*replac",
    pattern=r"(\d+)",
    text="a1",
    replacement=r"<\1>",
)
def regex_replace(pattern: str, text: Text, replacement: str, ignore_case: bool = False) -> str:
    """Replace every match of a regular expression. \\1 stands for its first group."""
    size = len(text)

    def replaced(match: Any) -> str:
        nonlocal size
        new: str = match.expand(replacement)
        if (size := size + len(new) - len(match[0])) > LONGEST_TEXT:
            raise ToolError(f"The result would have over {LONGEST_TEXT:,} characters.")
        return new

    return str(
        _with_pattern(pattern, ignore_case, lambda p: p.sub(replaced, text, timeout=_REGEX_SECONDS))
    )


@on_values(
    "text",
    r"\bdiff\b|(?:differ|chang|compar).{0,30}\b(?:texts|strings|versions|paragraphs)",
    old="a\nb",
    new="a\nc",
)
def text_diff(old: Text, new: Text) -> str:
    """Show the lines that differ between two texts, as a unified diff."""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), "old", "new", lineterm="")
    return "\n".join(lines) or (
        "They are the same." if old == new else "Only their line ends differ."
    )


@on_values(
    "text",
    r"fuzzy|closest|most similar|nearest match|misspel|typos?\b",
    text="Gnet",
    choices=["Gent", "Lyon"],
)
def fuzzy_match(
    text: Text,
    choices: list[str] | None = None,
    frame: Frame | None = None,
    column: ColumnName | None = None,
    least_score: Annotated[float, Field(ge=0, le=100)] = 70,
) -> str:
    """Find the one of the choices, or of a column's values, that is most like a text."""
    from rapidfuzz import fuzz, process, utils

    known = sorted(set(map(str, values_of(frame, column, choices, "choices").dropna())))
    if text in known:
        return text
    best = process.extract(
        text, known, scorer=fuzz.token_sort_ratio, processor=utils.default_process, limit=2
    )
    if not best or best[0][1] < least_score:
        nearest = f" The nearest is {best[0][0]}, at {best[0][1]:.0f}." if best else ""
        raise ToolError(f"Nothing scores {least_score:g} of 100.{nearest}")
    if len(best) > 1 and best[0][1] == best[1][1]:
        raise ToolError(f"{best[0][0]} and {best[1][0]} are equally like it.")
    return str(best[0][0])


@on_values("text", r"phonetic|soundex|metaphone|nysiis|sounds? (?:a?like|the same)", text="Robert")
def phonetic(text: Text, algorithm: Literal["soundex", "metaphone", "nysiis"] = "soundex") -> str:
    """Give the code of how each word sounds in English."""
    import jellyfish
    from anyascii import anyascii

    return " ".join(map(getattr(jellyfish, algorithm), anyascii(text).split()))
