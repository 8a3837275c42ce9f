"""The trace as plain text, with no times, so that the same run always reads the same."""

import json
import re

from nbagent.core.calls import ToolCall, ToolResult
from nbagent.core.events import Notice
from nbagent.core.frames import as_frame
from nbagent.core.wording import shorten
from nbagent.notebook.preview import cell_text, preview
from nbagent.notebook.trace import Trace

LONGEST_TEXT = 4000
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def inert(text: str) -> str:
    """Control characters in data must not steer a terminal."""
    return _CONTROLS.sub("\ufffd", text)


def arguments_text(call: ToolCall) -> str:
    if call.tool and call.tool._traits.fence and len(call.args) == 1:
        return str(*call.args.values())
    pairs = (f"{k}={json.dumps(v, ensure_ascii=False, default=str)}" for k, v in call.args.items())
    return shorten(", ".join(pairs), LONGEST_TEXT)


def value_text(value: object) -> str:
    if isinstance(value, dict):
        text = "\n".join(f"{key}: {cell_text(item)}" for key, item in value.items())
    else:
        text = cell_text(value) if isinstance(value, float) else str(value)
    return shorten(text, LONGEST_TEXT)


def call_text(call: ToolCall) -> str:
    risk = f" [{call.tool.risk.name.lower()} risk]" if call.tool else ""
    return inert(f"> {call.name}{risk}: {arguments_text(call)}")


def result_text(result: ToolResult) -> str:
    lines = [f"{result.status}: {result.error}" if result.error else str(result.status)]
    lines += result.notes
    if (frame := as_frame(result.value)) is not None:
        table = preview(frame)
        grid = [table.header, *table.rows]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines[0] += f", {table.caption}"
        lines += ["  ".join(map(str.rjust, row, widths)) for row in grid]
    elif result.value is not None:
        lines += value_text(result.value).splitlines()
    return inert("\n".join(f"  {line}" for line in lines))


def warnings_text(trace: Trace) -> list[str]:
    return [inert(f"Warning: {w}") for w in trace.result.warnings] if trace.result else []


def trace_text(trace: Trace) -> str:
    parts = []
    for entry in trace.entries:
        if isinstance(entry, Notice | str):
            parts.append(entry if isinstance(entry, str) else entry.text)
        else:
            parts += [call_text(entry.call), result_text(entry.result) if entry.result else ""]
    return inert("\n".join(filter(None, [*parts, trace.text.strip(), *warnings_text(trace)])))
