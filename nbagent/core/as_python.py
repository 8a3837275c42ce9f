"""Spelling values as Python source. Whatever a text holds, it stays a text."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from nbagent.core.script import is_variable

_LINE_LENGTH = 80
_UNSAFE_IN_A_BLOCK = re.compile(r'"""|[^\S \t\n]|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]')


class Code(str):
    """Source that goes in as it is."""


def source(value: Any) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        plain = value.isprintable() and '"' not in value
        return json.dumps(value, ensure_ascii=False) if plain else str.__repr__(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{source(k)}: {source(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(source, value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value) if value is None or type(value) in (bool, int, float) else source(str(value))


def query_source(query: str) -> str:
    """On lines of its own. It is not indented, which would change a text that spans lines."""
    if _UNSAFE_IN_A_BLOCK.search(query):
        return source(query)
    return "r" * ("\\" in query) + f'"""\n{query.strip()}\n"""'


def variable(name: str, holder: str = "frames") -> Code:
    """A library's caller may give a frame any name."""
    return Code(name if is_variable(name) else f"{holder}[{source(name)}]")


def called(function: str, arguments: Sequence[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"{function}(", *(f"    {argument}," for argument in arguments), ")"])
