"""From a prompt's orders to an agenda. An order that the data does not bear out is left to SQL."""

import glob
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import Any

from nbagent.core.agenda import Item
from nbagent.core.frames import labels_of
from nbagent.core.glimpse import outline
from nbagent.core.path_rules import real
from nbagent.core.referring import Wording
from nbagent.core.save_wording import files_asked_for
from nbagent.core.tool import Tool
from nbagent.core.wording import stems
from nbagent.core.workspace import Workspace
from nbagent.tools.orders import cues
from nbagent.tools.orders.ask import Ask, mentioned
from nbagent.tools.orders.cues import Order
from nbagent.tools.orders.narrowing import narrowed

_LONGEST_PROMPT = 2000
# Only their own tools can do these.
_ESSENTIAL = {"read_table", "chart", "save_chart", "write_table", "database_write"}
_ESSENTIAL |= {"classify_rows", "extract_rows", "map_column"}
_NEEDS_A_FILTER = re.compile(
    r"\b(?:only|where|except|excluding|without|over|under|above|below|top|since|\d{4})\b",
    re.IGNORECASE,
)
# "Label orders over 500 as large" needs no reading.
_IS_A_RULE = re.compile(
    r"(?i)\d|[<>]|\b(?:above|below|over|under|median|average|\w+tiles?|depending|where|top|rows)\b"
)
_IS_A_PART = re.compile(r"(?i)\b(?:year|month|day|weekday|hour|quarter|domain)\b")
_ABOUT_TOTALS = re.compile(r"(?i)\b(?:totals?|sum|average|mean|count|number of|month|year|week)\b")
_PLAIN_WORDS = stems("the for per and from has result text")
_FORBIDS = re.compile(r"(?i)\b(?:do not|don['’]t|never)\b(?! overwrite| replace)")
_POINTS_BACK = re.compile(
    r"^\w+ (?:it|that|this|them|those|these|the result)\b|\bof (?:it|that|this)\W*$", re.IGNORECASE
)
_OF_SINGLE_ROWS = re.compile(
    r"histogram|distribution|scatter|\bbox|\b(?:against|vs|versus)\b", re.IGNORECASE
)
_CHART_WORDS = re.compile(
    rf"^{cues.DRAW}(?:\w+ (?={cues.CHART}))?(?:{cues.CHART}|visuali[sz]e)s?"
    r"(?: of| for| with| showing)? "
    rf"|,? (?:as|in) (?:an? )?(?:\w+ )?(?:{cues.CHART}|bars|lines?)\b",
    re.IGNORECASE,
)


@dataclass
class Situation:
    wording: Wording
    tools: Mapping[str, Tool]
    workspace: Workspace
    readable: Callable[[Path], bool]

    def paths_in(self, text: str) -> dict[str, Any]:
        """What the text names that can be read, each as an argument would have it."""
        words = re.findall(r"[\"'`]([^\"'`\n]+)[\"'`]|(\S+)", text[:_LONGEST_PROMPT])
        written = [
            quoted or word.strip(",;:()").removesuffix("'s").removesuffix(".")
            for quoted, word in words
        ]
        found: dict[str, Any] = {word: word for word in written if word and self._is_there(word)}
        for name, value in self.wording.params.items():
            if isinstance(value, str | PurePath) and self._is_there(str(value)):
                found[str(value)] = {"$ref": name}
        return found

    def _is_there(self, text: str) -> bool:
        try:
            path = real(text)
            return self.readable(path.parent if glob.has_magic(path.name) else path)
        except (OSError, ValueError):
            return False

    @cached_property
    def databases(self) -> dict[str, Any]:
        paths = self.paths_in(self.wording.prompt)
        files = {path: real(path) for path in paths if re.search(f"{cues.DATABASE_FILE}$", path)}
        return {**self.workspace.databases, **files}

    @cached_property
    def value_tools(self) -> list[str]:
        """Those that the prompt names, and that take plain values."""
        return [
            name
            for name, tool in self.tools.items()
            if tool.category != "table" and mentioned(name, self.wording.prompt)
            if tool.parameters.get("properties") and "Table name" not in str(tool.parameters)
        ]

    @cached_property
    def is_about_a_table(self) -> bool:
        frames = self.workspace.frames
        names = {*frames, *(str(label) for frame in frames.values() for label in labels_of(frame))}
        words = {word for word in stems(" ".join(names)) if len(word) > 2 and word.isalpha()}
        return bool((words - _PLAIN_WORDS) & stems(self.wording.prompt[:_LONGEST_PROMPT]))

    @property
    def hinted(self) -> set[str]:
        """Tools to be told of, though no clause orders them."""
        prompt, hints = self.wording.prompt, set()
        if (
            any("_" in name or not self.tools[name]._traits.example for name in self.value_tools)
            and self.workspace.frames
            and re.search(r"\b(?:each|every|column|all)\b", prompt)
        ):
            hints.add("map_column")
        if re.search(rf"(?i)\b{cues.CHART}s?\b", prompt):
            hints.add("chart")
        saved = files_asked_for(prompt)
        if any(path not in saved and re.search(r"[./]", path) for path in self.paths_in(prompt)):
            hints.add("read_table")
        return hints


def _are_versions(one: Any, other: Any) -> bool:
    own, others = ({str(label).lower() for label in labels_of(frame)} for frame in (one, other))
    return 2 * len(own & others) > min(len(own), len(others))


def _names_a_text(clause: str, situation: Situation) -> bool:
    return any(
        mentioned(str(label), clause) and dtype.kind in "OU"
        for frame in situation.workspace.frames.values()
        if any(mentioned(str(label), clause) for label in labels_of(frame))
        for label, dtype in outline(frame).head.dtypes.items()
    )


def _is_borne_out(order: Order, situation: Situation, is_first: bool) -> bool:
    """The columns of a later step's table are not known yet."""
    frames, clause = situation.workspace.frames, order.clause
    named = [name for name in frames if mentioned(name, clause)]
    columns = (str(label) for frame in frames.values() for label in labels_of(frame))
    match order.tool:
        case "read_table" | "sql" | None:
            return True
        case "stack_tables":
            return len(named) >= 1 + is_first
        case "compare_tables":
            alike = len(named) == 2 and _are_versions(frames[named[0]], frames[named[1]])
            return (alike if is_first else bool(named)) and not _ABOUT_TOTALS.search(clause)
        case "join_tables":
            return len(named) >= 1 + (is_first and not _POINTS_BACK.search(clause))
        case "database_write":
            return bool(situation.databases or re.search(cues.DATABASE_FILE, clause))
        case "drop_missing" if any(re.search(rf"(?i)\bno {re.escape(n)}\b", clause) for n in named):
            return False
        case "pivot" if _NEEDS_A_FILTER.search(clause):
            return False
        case "classify_rows" if _IS_A_RULE.search(clause):
            return False
        case "extract_rows":
            source = re.split(r"\b(?:from|out of)\b", clause)[-1]
            is_of_a_text = not is_first or _names_a_text(source, situation)
            return is_of_a_text and not _IS_A_RULE.search(clause) and not _IS_A_PART.search(clause)
        case "validate":
            return situation.is_about_a_table or not is_first
        case "split_column":
            return not is_first or _names_a_text(clause.partition(" into")[0], situation)
        case "map_column":
            has_column = not is_first or any(mentioned(column, clause) for column in columns)
            return has_column and any(mentioned(tool, clause) for tool in situation.value_tools)
    return bool(frames or situation.databases) or not is_first


def _with_reading(order: Order, situation: Situation) -> Order:
    """Stacking is reading, where the clause names a folder and no frame."""
    is_frame = any(mentioned(name, order.clause) for name in situation.workspace.frames)
    reads = re.match(r"(?i)(?:read|load|open|import|stack|combine|concat)", order.clause)
    if (
        reads
        and not is_frame
        and "read_table" in situation.tools
        and situation.paths_in(order.clause)
    ):
        return Order("read_table", order.clause)
    return order


def _steps(order: Order, before: Order | None, situation: Situation) -> Iterator[Order]:
    """A chart of totals is a query and then a chart, since a small model filters only in SQL."""
    if order.tool == "chart" and "sql" in situation.tools and not _POINTS_BACK.search(order.clause):
        subject = _CHART_WORDS.sub("", order.clause)
        is_ready = subject in situation.workspace.frames or (before and before.tool == "sql")
        if not is_ready and (
            not _OF_SINGLE_ROWS.search(order.clause) or _NEEDS_A_FILTER.search(subject)
        ):
            yield Order(
                "sql",
                f"select the data for this: {subject}"
                if _OF_SINGLE_ROWS.search(order.clause)
                else subject,
            )
    yield order


def items_for(situation: Situation) -> list[Item]:
    prompt = situation.wording.prompt
    # A user's own tool may have taken one of these names.
    tools = {name: tool for name, tool in situation.tools.items() if tool._traits.example}
    if len(prompt) > _LONGEST_PROMPT or _FORBIDS.search(prompt):
        return []
    orders: list[Order] = []
    for place, written in enumerate(cues.orders_in(prompt, tools)):
        order = _with_reading(written, situation)
        if not order.tool or not _is_borne_out(order, situation, not place):
            order = Order("sql", order.clause)
        elif order.tool == "validate":
            order = Order("map_column", order.clause)
        if orders and orders[-1].tool == order.tool == "sql":
            orders[-1] = Order("sql", f"{orders[-1].clause}, and {order.clause}")
        else:
            orders += _steps(order, orders[-1] if orders else None, situation)
    needed = {str(order.tool) for order in orders}
    saves = [order.clause.lower() for order in orders if order.tool == "write_table"]
    is_everyday = needed <= {"sql", "write_table"} and len(saves) < 2 and "sheet" not in str(saves)
    if is_everyday or not needed <= tools.keys():
        return []
    items: list[Item] = []
    for order in orders:
        tool = tools[str(order.tool)]
        ask = Ask(
            tool,
            order.clause,
            situation.wording,
            list(situation.paths_in(order.clause).values()),
            situation.value_tools,
            bool(_POINTS_BACK.search(order.clause)),
        )
        again = tool.name == "sql" and any(item.tool == "chart" for item in items)
        items.append(
            Item(
                tool.name, order.clause, partial(narrowed, ask), "", tool.name in _ESSENTIAL, again
            )
        )
    return items
