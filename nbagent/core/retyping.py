"""Noticing a text that a model changed as it retyped it. Its digest would be of another text."""

from collections.abc import Iterable, Iterator, Mapping

from nbagent.core.calls import Status, ToolResult
from nbagent.core.secret import MASK
from nbagent.core.tool import Tool
from nbagent.core.wording import one_line, shorten

# The parameters that hold a user's data, in the tools of plain values.
_DATA = ("text", "old", "new", "url")


def data_parameters(tool: Tool) -> list[str]:
    names = (*_DATA, "value") if tool.name == "validate" else _DATA
    return (
        [name for name in tool.parameters["properties"] if name in names]
        if tool._traits.cue
        else []
    )


def changed_texts(
    results: Iterable[ToolResult], tools: Mapping[str, Tool], sources: Iterable[str]
) -> Iterator[str]:
    """`sources` are the prompts, and all that the model was shown."""
    known = one_line(" ".join(sources))
    for result in results:
        for name in data_parameters(tools[result.name]) if result.status is Status.OK else ():
            text = result.args.get(name)
            if isinstance(text, str) and MASK not in text and one_line(text) not in known:
                yield f"{result.name} was given {shorten(text, 40)!r}, which no prompt has."
