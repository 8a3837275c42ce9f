"""How a run ends once a prompt's steps are done: in the model's words, or in the result's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nbagent.core.calls import ToolResult
from nbagent.core.frames import as_frame, is_chart, is_frame
from nbagent.core.glimpse import glimpse
from nbagent.core.risk import SideEffect
from nbagent.core.secret import Secret, masked
from nbagent.core.summary import plain_text
from nbagent.core.wording import one_line, shorten

_LONGEST_RECALLED, _LONGEST_SAID, _LONGEST_VALUE_SAID = 300, 400, 80
_MOST_VALUES_SAID = 4
_WANTS_WORDS = re.compile(
    r"(?i)\b(?:why|explain|describe|summar|interpret|comment on|whether|recommend|suggest|insight"
    r"|in (?:\w+ )?(?:words|english|sentences?)|tell me (?:about|if))"
    r"|^\W*(?:is|are|was|were|do|does|did|has|have|should)\b(?! the same)"
)
_GOES_ON = re.compile(
    r"(?i)[.?!;]\s|\n|\b(?:then|also|afterwards|next|as well|separately|plus)\b"
    r"|(?:,|\band) (?:what|which|who|how|when|show|list|give|tell|find|count|get|calculate|compute"
    r"|work|save|write|export|store|send|e?mail|plot|chart|draw|convert|check|compare|profile)\b"
    # At the very end, "count" is a column's name.
    r"(?!(?<=, count)\W*$)"
)


@dataclass(frozen=True)
class Closing:
    guide: str = ""
    # The answer itself. A small model misspells a slug as it copies it, and invents a password.
    answer: str = ""
    # The user can see the value, which is too long to restate.
    is_brief: bool = False


def _is_plain(result: ToolResult) -> bool:
    is_pure = result._tool and result._tool.side_effect is SideEffect.NONE
    return bool(is_pure and result.ref and not (is_frame(result.value) or is_chart(result.value)))


def _line(result: ToolResult) -> str:
    if isinstance(result.value, Secret):
        return f"{result.name} gave a secret, which is not shown."
    given = next(iter(result.args.values()), None)
    subject = f" of {shorten(one_line(given), 60)}" if isinstance(given, str) else ""
    if result.name == "validate":
        return f"{shorten(one_line(given), 60)}: {'valid' if result.value else 'not valid'}"
    return f"{result.name}{subject}: {result.value}"


def closing(prompt: str, done: Sequence[ToolResult]) -> Closing:
    if not (done and _is_plain(done[-1])):
        return Closing()
    if len(plain_text(done[-1].value)) > _LONGEST_SAID:
        return Closing(is_brief=True)
    values = [result.value for result in done]
    if (
        all(map(_is_plain, done))
        and all(isinstance(value, str | int | float) for value in values)
        and any(isinstance(value, str | bool) for value in values)
    ):
        return Closing(answer=masked("\n".join(map(_line, done))))
    # It would tell only of the last.
    recalled = shorten(prompt, _LONGEST_RECALLED)
    return Closing(f"Now answer each part of this in brief, and no more: {recalled}")


def in_brief(value: object) -> str:
    return shorten(one_line(plain_text(value)), 200)


def _value_text(value: object) -> str:
    if as_frame(value) is not None:
        frame = glimpse(value).head
        value = "NULL" if frame.isna().iloc[0, 0] else frame.iloc[0, 0]
    if isinstance(value, float):  # without the noise of a long sum, and with a large one's cents
        value = float(f"{value:.12g}" if abs(value) < 1e9 else f"{value:.15g}")
    return in_brief(value)


def saying(value: object) -> str:
    if as_frame(value) is not None and (seen := glimpse(value)).head.shape != (1, 1):
        return f"The result has {seen.size}."
    text = _value_text(value)
    if len(text) > _LONGEST_VALUE_SAID:
        return "Here is the result."
    return f"The result is {text.removesuffix('.')}."


def table_told(table: object) -> str:
    """One row of a few values is the answer itself."""
    head = glimpse(table).head
    if len(head) != 1 or not 1 < len(head.columns) <= _MOST_VALUES_SAID:
        return saying(table)
    cells = (_value_text(head.iloc[:, [place]]) for place in range(len(head.columns)))
    return ", ".join(f"{name}: {shorten(cell, 60)}" for name, cell in zip(head, cells, strict=True))


def wants_only_a_table(prompt: str) -> bool:
    """Beside it, a model's sentence would take seconds, and add only a chance of a slip."""
    return not _WANTS_WORDS.search(prompt)


def is_one_request(prompt: str) -> bool:
    return not _GOES_ON.search(prompt.strip())
