"""Making a Tool of each tool that a server lists."""

import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

import mcp
from pydantic_core import to_jsonable_python
from referencing.exceptions import Unresolvable

from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.params import Reach
from nbagent.core.risk import Risk, SideEffect
from nbagent.core.secret import masked
from nbagent.core.signature import BadArgumentsError, SchemaSignature
from nbagent.core.tool import Tool, ToolOptions, Traits
from nbagent.core.wording import one_line, shorten
from nbagent.tools.mcp.link import Link
from nbagent.tools.mcp.results import value_of

_LONGEST_DESCRIPTION = 1000
# No parameter of a server's tool has this name.
_CONTEXT = "\0context"


class _RemoteSignature(SchemaSignature):
    context_parameter = _CONTEXT

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        try:
            return super().parse({name: _as_json(name, args[name]) for name in args}, reach)
        except Unresolvable as error:
            raise ToolError(f"Its schema refers to {error.ref}, which is not part of it.") from None


def _as_json(name: str, value: Any) -> Any:
    """A parameter may be a date or a path. A NaN is refused, since it would arrive as null."""
    try:
        plain = to_jsonable_python(value, fallback=lambda array: array.tolist())
        json.dumps(plain, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, AttributeError):
        raise BadArgumentsError([([str(name)], "cannot be written as JSON")]) from None
    return plain


def _without_foreign_patterns(schema: Any) -> Any:
    r"""Python cannot read some of JavaScript's, such as `\p{L}`. The server still checks them."""
    if isinstance(schema, list):
        return [_without_foreign_patterns(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: _without_foreign_patterns(part) for key, part in schema.items()}
    if isinstance(kept.get("pattern"), str):
        try:
            re.compile(kept["pattern"])
        except re.error:
            del kept["pattern"]
    return kept


def _tool(link: Link, listed: mcp.Tool, name: str) -> Tool:
    def call(**arguments: Any) -> Any:
        context = arguments.pop(_CONTEXT, None)
        return value_of(link.call(listed.name, arguments, context), listed.output_schema)

    # The server's annotations, such as readOnlyHint, are only its own word, and are not read.
    options = ToolOptions(
        category="mcp",
        risk=Risk.HIGH,
        side_effect=SideEffect.UNKNOWN,
        approval="ask",
        timeout=link.timeout,
        author=link.target.label,
    )
    return Tool(
        name=name,
        description=shorten(one_line(listed.description or ""), _LONGEST_DESCRIPTION),
        _function=call,
        _signature=_RemoteSignature(name, _without_foreign_patterns(listed.input_schema)),
        _stated=options,
        _traits=Traits(outside=True, cooperative=True),
        **options,
    )


def tools_of(link: Link, prefix: str) -> list[Tool]:
    """One faulty tool costs a warning, not the whole server."""
    tools: dict[str, Tool] = {}
    for listed in link.listed():
        name = re.sub(r"^[.-]|[^\w.-]|^$", "_", prefix + listed.name, flags=re.ASCII)
        try:
            if name in tools:
                raise NbagentError(f"It has two named {name}.")
            tools[name] = _tool(link, listed, name)
        except NbagentError as error:
            problem = f"A tool of the {link.target.label} is left out. {error}"
            warnings.warn(masked(problem), RuntimeWarning, stacklevel=3)
    return list(tools.values())
