"""What the audit file says about one call."""

import getpass
import hashlib
import json
import os
import sys
from datetime import UTC, datetime
from functools import cache
from typing import Any

from nbagent.core.admission import Attempt
from nbagent.core.calls import Status, ToolResult
from nbagent.core.frames import as_frame, labels_of
from nbagent.core.glimpse import outline
from nbagent.core.secret import masked
from nbagent.core.summary import plain_text
from nbagent.core.wording import listing, shorten

VERSION = 1
_LONGEST_ARGUMENT = 20_000
_LONGEST_SUMMARY = 300


@cache
def _user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return None


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if value is None or (isinstance(value, int | float) and abs(value) <= sys.float_info.max):
        return value
    text = _summary(value) if as_frame(value) is not None else masked(plain_text(value))
    return text if len(text) <= _LONGEST_ARGUMENT else _cut(text)


def _argument(value: Any) -> Any:
    data = _as_json(value)
    if isinstance(data, dict | list) and len(text := json.dumps(data)) > _LONGEST_ARGUMENT:
        return _cut(text)
    return data


def _arguments(args: Any) -> Any:
    if not isinstance(args, dict):
        return _argument(args)
    return {str(name): _argument(value) for name, value in args.items()}


def _cut(text: str) -> str:
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return f"{text[:_LONGEST_ARGUMENT]}… ({len(text):,} characters, SHA-256 {digest})"


def _summary(value: object) -> str:
    if (frame := as_frame(value)) is None:
        return shorten(plain_text(value), _LONGEST_SUMMARY)
    columns = listing(map(str, labels_of(frame)))
    return shorten(f"{outline(frame).size}; columns: {columns}", _LONGEST_SUMMARY)


def audit_line(
    attempt: Attempt, original: Status, result: ToolResult, agent: str | None, run: str
) -> dict[str, Any]:
    permission = attempt.call.permission
    return {
        "version": VERSION,
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "tool": _as_json(result.name),
        "args": _arguments(result.args),
        "status": result.status,
        "original_status": original,
        "summary": shorten(result.error or "", _LONGEST_SUMMARY) or _summary(result.value),
        "warnings": [shorten(warning, _LONGEST_SUMMARY) for warning in result.warnings],
        "ran": result._ran,
        "seconds": round(result.seconds, 6),
        "rule": permission.rule if permission else None,
        "approved_by": attempt.approved_by,
        "paths": [masked(str(path)) for _, path in attempt.call._paths],
        "depth": result._depth,
        "agent": _as_json(agent),
        "run": run,
        "user": _user(),
        "pid": os.getpid(),
    }
