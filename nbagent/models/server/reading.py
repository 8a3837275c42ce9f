"""Telling reasoning, prose and calls apart in text that no grammar held."""

import json
import re
from collections.abc import Sequence
from typing import Any

from nbagent.core.calls import ToolCall
from nbagent.core.model import ToolSpec
from nbagent.models.wire.base import FENCE, MOST_CALLS_IN_A_TURN, only_parameter

# No tool has this name, so such a call ends as invalid and goes back to the model.
MALFORMED = "(malformed call)"
THINK, UNTHINK = "<think>", "</think>"
_OPENER, _CLOSER = "<tool_call>", "</tool_call>"
# Other models' spellings, which a server may fail to parse and pass on.
_MARKED = r"<tool_call\b|<function=|\[TOOL_CALLS\]|<\|python_tag\|>"
_BARE_SQL = r"(?:```\s*)?(?=SELECT\s|WITH\s)"
# An end that may yet become a marker, and a start that may yet be a bare call.
_UNDECIDED_END = re.compile(r"(?:[<\[][\w|/]{0,12}|`{1,3}\w{0,12})\Z")
_UNDECIDED_START = re.compile(r"\A(?:[A-Z]{0,6}\Z|\{|```)")


def malformed(text: str) -> ToolCall:
    return ToolCall(MALFORMED, {"text": text})


def _settled(text: str) -> str:
    return _UNDECIDED_END.sub("", text)


def split_thought(content: str, *, done: bool, opened: bool) -> tuple[str, str]:
    """Reasoning and reply. `opened` is whether the server's template may have written <think>."""
    content = content.lstrip()
    thought, closed, reply = content.partition(UNTHINK)
    if not (content.startswith(THINK) or (opened and closed)):
        return "", content
    thought = thought.removeprefix(THINK).lstrip()
    return thought if closed or done else _settled(thought), reply.lstrip()


def decode_call(name: object, arguments: Any, text: str) -> ToolCall:
    """`text` is the call as written."""
    try:
        if isinstance(arguments, str):
            arguments = json.loads(arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        return malformed(text)
    sound = name and isinstance(name, str) and isinstance(arguments, dict)
    return ToolCall(str(name), arguments) if sound else malformed(text)


class CallReader:
    def __init__(self, tools: Sequence[ToolSpec], *, fences: bool) -> None:
        self._fenced = {tool.fence: tool for tool in tools if tool.fence and fences}
        names = "|".join(re.escape(tool.name) for tool in tools) or "(?!)"
        bare = [rf"""(?:```\w*\s*)?\[?\{{(?=.*["'](?:arguments|{names})["'])"""]
        bare += [_BARE_SQL] * ("sql" in self._fenced)
        self._fence = f"{FENCE}(?i:({'|'.join(map(re.escape, self._fenced)) or '(?!)'}))\\s"
        self._start = re.compile(rf"{_MARKED}|{self._fence}|\A(?:{'|'.join(bare)})", re.DOTALL)

    def split(self, text: str, *, done: bool) -> tuple[str, str]:
        """Prose and calls. Until the text is done, what may begin a call is held back."""
        if start := self._start.search(text):
            return text[: start.start()], text[start.start() :]
        if done:
            return text, ""
        return "" if _UNDECIDED_START.match(text) else _settled(text), ""

    def parse(self, text: str) -> tuple[ToolCall, ...]:
        """The calls that open the text. What follows them is a result that the model made up."""
        calls: list[ToolCall] = []
        while self._start.match(text) and len(calls) < MOST_CALLS_IN_A_TURN:
            call, rest = self._first(text)
            calls.append(call)
            text = rest.lstrip()
        return tuple(calls)

    def _first(self, text: str) -> tuple[ToolCall, str]:
        if fence := re.match(self._fence, text) or re.match(_BARE_SQL, text):
            tool = self._fenced[fence[1].casefold() if fence.groups() else "sql"]
            body, _, rest = text[fence.end() :].partition(FENCE)
            return ToolCall(tool.name, {only_parameter(tool): body.strip()}), rest
        body = re.sub(r"\A```\w*", "", text.removeprefix(_OPENER).lstrip()).lstrip()
        try:
            found, end = json.JSONDecoder(strict=False).raw_decode(body)
        except (ValueError, RecursionError):
            body, _, rest = body.partition(_CLOSER)
            return malformed(body.strip()), rest
        rest = body[end:].lstrip().removeprefix(FENCE).lstrip().removeprefix(_CLOSER)
        # A stray key is an argument out of place, and the tool must not run without it.
        if not isinstance(found, dict) or found.keys() - {"name", "arguments", "parameters"}:
            return malformed(body[:end]), rest
        arguments = found.get("arguments", found.get("parameters", {}))
        return decode_call(found.get("name"), arguments, body[:end]), rest
