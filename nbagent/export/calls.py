"""One call as Python: plain for queries and files, and through nbagent for any other tool."""

import inspect
from collections.abc import Callable
from typing import Any

from nbagent.core.as_python import Code, called, source, variable
from nbagent.core.risk import SideEffect
from nbagent.core.script import DoneCall, is_variable
from nbagent.core.tool import Tool
from nbagent.core.workspace import is_reference
from nbagent.tools.catalog import catalog


def tool_source(tool: Tool, known: str | None) -> str | None:
    """How the user's code most likely names a tool, or None for a built-in one."""
    if tool in catalog():
        return None
    function = tool._function
    plain = inspect.isfunction(function) and function.__name__ == tool.name
    return known or (tool.name if plain and is_variable(tool.name) else "agent.tools")


def python_for(call: DoneCall, with_further: bool) -> list[str]:
    """Statements, the last of which is an expression for the call's value."""
    args = {name: _argument(value, call) for name, value in call.args.items()}
    has_no_recipe = call.name in ("sql", "write_table") and call.recipe is None
    if not (call.tools[call.name] or has_no_recipe) and (plain := _PLAIN.get(call.name)):
        return plain(call, **args)
    arguments = [source(call.name), *([source(args)] if args else [])]
    if call.tables:
        arguments.append(f"frames={source({n: variable(n) for n in sorted(call.tables)})}")
    if call.tools != {call.name: None}:
        sources = dict.fromkeys(own or source(name) for name, own in call.tools.items())
        arguments.append(f"tools=[{', '.join(sources)}]")
    pure = {tool.name for tool in catalog() if tool.side_effect is SideEffect.NONE}
    if call.access and not pure.issuperset(call.tools):
        arguments.append(f"access=nbagent.{call.access}")
    return [called("nbagent.call_tool", arguments + ["further=True"] * with_further)]


def _argument(value: Any, call: DoneCall) -> Any:
    if not is_reference(value):
        return value
    name = str(value["$ref"])
    return name if name in call.tables else variable(name, "params")


def _path(path: Any) -> str:
    return f"Path({source(path)})" + ".expanduser()" * str(path).startswith("~")


def _making_room(path: Any) -> list[str]:
    nested = isinstance(path, Code) or "/" in str(path)
    return [f"{_path(path)}.parent.mkdir(parents=True, exist_ok=True)"] * nested


def _write_table(call: DoneCall, frame: str, path: Any, sheet: None = None) -> list[str]:
    table = variable(min(call.tables))
    return [*_making_room(path), f"{table}{call.recipe}.to_csv({source(path)}, index=False)"]


def _read_table(call: DoneCall, path: Any, **options: Any) -> list[str]:
    named = (f"{name}={source(value)}" for name, value in options.items())
    return [called("nbagent.read_table", [source(path), *named])]


def _file_read(call: DoneCall, path: Any, encoding: str = "utf-8") -> list[str]:
    # As bytes, so that the ends of its lines stay as they are.
    if encoding == "utf-8":
        return [f'{_path(path)}.read_bytes().decode("utf-8-sig")']
    return [rf'{_path(path)}.read_bytes().decode({source(encoding)}).removeprefix("\ufeff")']


def _file_write(call: DoneCall, path: Any, content: Any) -> list[str]:
    arguments = [source(content), 'encoding="utf-8"', 'newline=""']
    return [*_making_room(path), called(f"{_path(path)}.write_text", arguments)]


_PLAIN: dict[str, Callable[..., list[str]]] = {
    "sql": lambda call, query: [str(call.recipe)],
    "read_table": _read_table,
    "write_table": _write_table,
    "file_read": _file_read,
    "file_write": _file_write,
    "file_delete": lambda call, path: [f"{_path(path)}.unlink()"],
}
