"""Reading `agent.toml` into the arguments of an Agent."""

import importlib
import inspect
import os
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from nbagent.core.access import Access
from nbagent.core.errors import NbagentError
from nbagent.core.policy import Policy
from nbagent.core.rate_limit import RateLimit
from nbagent.core.wording import one_line, suggestion
from nbagent.tools.catalog import DEFAULT_PROFILE
from nbagent.tools.mcp import MCPServer

VERSION = 1

_TEXTS = ("model", "name", "description", "instructions", "audit")
_KINDS: dict[str, type] = {
    "version": int,
    **dict.fromkeys(_TEXTS, str),
    **dict.fromkeys(("tools", "mcp"), list),
    **dict.fromkeys(("policy", "access", "limits"), dict),
}
_KIND_NAMES = {int: "a whole number", str: "text in quotes", list: "a list", dict: "a table"}
_LIMITS = ("max_steps", "max_tokens", "max_calls", "per_seconds")
_SERVER_KEYS = ("command", "url", "headers", "env", "cwd", "prefix", "timeout")
_IMPORT = re.compile(r"(?!category:)([\w.]+):(\w+)", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


def agent_arguments(path: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise NbagentError(f"It cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise NbagentError("It is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise NbagentError(f"It is not valid TOML: {error}.") from None
    if isinstance(version := data.get("version"), int) and version != VERSION:
        raise NbagentError(f"It has version {version!r}, and this nbagent reads {VERSION}.")
    for key, value in _known(data, _KINDS).items():
        if not isinstance(value, kind := _KINDS[key]):
            hint = ", with each server under [[mcp]]" if key == "mcp" else ""
            raise NbagentError(f"{key} must be {_KIND_NAMES[kind]}{hint}.")
    arguments = {key: data[key] for key in _TEXTS if key in data}
    for key, make in (("policy", Policy), ("access", Access)):
        if key in data:
            arguments[key] = make(**_known(data[key], inspect.signature(make).parameters, key))
    arguments |= _limits(**_known(data.get("limits", {}), _LIMITS, "limits"))
    tools = [*map(_tool, data.get("tools", [DEFAULT_PROFILE])), *map(_server, data.get("mcp", []))]
    return {**arguments, "tools": tools}


def _known(table: dict[str, Any], keys: Collection[str], section: str = "") -> dict[str, Any]:
    for key in table:
        if key not in keys:
            misplaced = section and key in _KINDS
            hint = "Move it above the first [section]." if misplaced else suggestion(key, keys)
            raise NbagentError(f"Unknown key {section and section + '.'}{key}. {hint}")
    return table


def _limits(max_calls: Any = None, per_seconds: Any = None, **others: Any) -> dict[str, Any]:
    if max_calls is None and per_seconds is not None:
        raise NbagentError("limits.per_seconds needs limits.max_calls.")
    return (
        others if max_calls is None else {**others, "before": [RateLimit(max_calls, per_seconds)]}
    )


def _tool(entry: object) -> object:
    if not isinstance(entry, str):
        raise NbagentError(f"tools takes names in quotes, not {entry!r}.")
    if not (match := _IMPORT.fullmatch(entry)):
        return entry
    try:
        return getattr(importlib.import_module(match[1]), match[2])
    except Exception as error:
        raise NbagentError(f"{entry} cannot be imported: {one_line(error)}.") from error


def _server(table: object) -> MCPServer:
    if not isinstance(table, dict):
        raise NbagentError("Put each MCP server under [[mcp]].")
    settings = {key: _expanded(value) for key, value in _known(table, _SERVER_KEYS, "mcp").items()}
    command, url = settings.pop("command", None), settings.pop("url", None)
    if (command is None) == (url is None) or isinstance(command, str):
        raise NbagentError('[[mcp]] needs either command = ["python", "server.py"] or a url.')
    return MCPServer(command or url, **settings)


def _expanded(value: Any) -> Any:
    """`${NAME}` comes from the environment, so that no key need stand in the file."""
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    if not isinstance(value, str):
        return value
    if unset := [name for name in _VARIABLE.findall(value) if name not in os.environ]:
        raise NbagentError(f"The environment variable {unset[0]} is not set.")
    return _VARIABLE.sub(lambda match: os.environ[match[1]], value)
