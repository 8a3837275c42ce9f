"""The bounded text that the model is told about a result."""

from __future__ import annotations

import json
from contextlib import nullcontext
from typing import Any

from nbagent.core.calls import Status, ToolResult
from nbagent.core.frames import as_frame, has_labels, is_chart, whole_cells
from nbagent.core.glimpse import Glimpse, glimpse
from nbagent.core.secret import Secret, masked
from nbagent.core.wording import listing, shorten
from nbagent.core.workspace import further_name

_MOST_ROWS = 12
_MOST_CELLS = 100
_MOST_CHARACTERS = 1200


def summarize(result: ToolResult) -> str:
    return masked(_summary(result))


def _summary(result: ToolResult) -> str:
    if result.status is Status.PENDING:
        return f"Not done yet. {result.error} Tell the user that it waits for their approval."
    if result.status in (Status.DENIED, Status.CANCELLED):
        outcome = "gave no result" if result._ran else "did not run"
        midway = result._ran and result.status is Status.CANCELLED
        return (
            f"{result.status.capitalize()}, so {result.name} {outcome}. "
            f"{shorten(result.error or '', _MOST_CHARACTERS // 2)} "
            f"Tell the user it {'may have taken effect' if midway else 'was not done'}."
        )
    if result.status is not Status.OK:
        return f"Error: {shorten(result.error or result.status, _MOST_CHARACTERS // 2)}"
    frame = as_frame(result.value)
    if frame is not None:
        name = result.ref or "The result"
        body = _table(name, glimpse(frame)) + "".join(
            f"\n{further_name(name, role)} has {seen.size}."
            for role, table in result.further.items()
            if (seen := glimpse(table)).rows != 0
        )
    elif is_chart(result.value):
        body = f"{result.ref or 'The result'} is a chart, which the user can see."
    elif isinstance(result.value, Secret):
        use = f' Pass it on as {{"$ref": "{result.ref}"}}.' if result.ref else ""
        body = f"Done. The result is a secret, which the user has.{use}"
    else:
        body = _cut(masked(plain_text(result.value)), result.ref)
    return "\n".join([body, *(f"Warning: {shorten(w, 200)}" for w in result.warnings[:3])])


def _cut(text: str, ref: str | None) -> str:
    if len(text) <= _MOST_CHARACTERS:
        return text
    whole = f'; a tool gets it as {{"$ref": "{ref}"}}' if ref else ""
    return (
        f"{text[:_MOST_CHARACTERS]}…\n"
        f"That is only the start of {len(text):,} characters. The user has all of it{whole}."
    )


def plain_text(value: object) -> str:
    if value is None:
        return "Done."
    with nullcontext() if isinstance(value, str | int | float) else whole_cells():
        return _as_text(value)


def _as_text(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        try:
            return json.dumps(value, default=str, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError):
            pass
    try:
        return str(value)
    except Exception:  # a user's class may raise anything
        return f"a {type(value).__name__}"


def _rounded(number: Any) -> str:
    return str(round(float(number), 4)) if abs(number) >= 1 else f"{number:.4g}"


def _table(name: str, seen: Glimpse) -> str:
    frame = seen.head
    if seen.is_whole and 0 < len(frame) <= _MOST_ROWS and frame.size <= _MOST_CELLS:
        rows = frame.to_csv(
            index=has_labels(frame), float_format=_rounded, na_rep="NULL", lineterminator="\n"
        )
        if len(rows) <= _MOST_CHARACTERS:
            # With no count of rows, which a small model would give as the answer to "how many".
            return f"{name}:\n{rows.rstrip()}"
    # All of the rows or none: shown a few, a model takes them for the whole.
    columns = listing((shorten(str(column), 40) for column in frame.columns), 20)
    return f"{name} has {seen.size}, which the user can see. Its columns: {columns}."
