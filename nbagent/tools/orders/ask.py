"""An order with what it is about, and the schemas that narrow an argument."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from nbagent.core.agenda import Position
from nbagent.core.frames import is_pandas, labels_of
from nbagent.core.referring import Wording
from nbagent.core.tool import Tool
from nbagent.core.wording import stems

Arguments = dict[str, dict[str, Any]]

LITERAL = re.compile(r"""(?<!\w)["“`]([^"”`]+)["”`]|(?<!\w)['‘](.+?)['’](?!\w)""")


@dataclass(frozen=True)
class Ask:
    tool: Tool
    clause: str
    wording: Wording
    paths: list[Any]
    value_tools: list[Tool]
    # It is about the last result, as in "chart it".
    points_back: bool
    # It is about what the step before it gave, which may turn out to be no table.
    needs_a_table: bool

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.clause, re.IGNORECASE))


def spelling(name: str) -> str:
    """A pattern for the name as people type it: `unitPrice (EUR)` may be "unit prices"."""
    stem = re.sub(r"(?<=\w) ?\([^()]*\)$|(?<=\w{3})[ _](?i:kg|km|kwh|cm|mm|eur|usd|gbp)$", "", name)
    unit = name[len(stem) :]
    words = re.split("[ _]|(?<=[a-z])(?=[A-Z])", stem.removesuffix("s"))
    spelled = "[ _]?".join(map(re.escape, words))
    spelled = re.sub("(?<=[^aeiou])y$", "(?:y|ies)", spelled) + "(?:e?s)?"
    spelled += f"(?:{re.escape(unit)})?" if unit else ""
    return rf"(?i:(?<![\w/.]){spelled}(?![\w/]|\.\w))" if name else "(?!)"


def mentioned(name: str, text: str) -> bool:
    return bool(re.search(spelling(name), text))


def without_names(text: str, names: Iterable[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(spelling(name), "_", text)
    return text


def one_of(values: Iterable[Any]) -> dict[str, Any]:
    return {"enum": list(values), "required": True}


def some_of(values: Iterable[Any]) -> dict[str, Any]:
    choices = list(values)
    return {
        "type": "array",
        "items": {"enum": choices},
        "minItems": 1,
        "maxItems": len(choices),
        "required": True,
    }


def column_names(frame: Any) -> list[str]:
    levels = frame.index.names if is_pandas(frame) else []
    return [str(label) for label in (*labels_of(frame), *levels) if label is not None]


@dataclass(frozen=True)
class Subject:
    ask: Ask
    position: Position
    subjects: list[str]
    labels: list[str]

    @property
    def named(self) -> list[str]:
        """The columns that the clause names, or else that share a word with it."""
        exact = [label for label in self.labels if mentioned(label, self.ask.clause)]
        return exact or [label for label in self.labels if stems(label) & stems(self.ask.clause)]

    @property
    def frames(self) -> Mapping[str, Any]:
        return self.position.workspace.frames
