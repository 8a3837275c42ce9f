"""Listing the built-in tools, and turning a user's choice of tools into Tools."""

import importlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from nbagent.core.errors import NbagentError
from nbagent.core.risk import Risk, SideEffect
from nbagent.core.tool import Tool, matches, tool
from nbagent.core.wording import suggestion

ToolChoice = str | Tool | Callable[..., Any]

DEFAULT_PROFILE = "analyst"
_MODULES = ("table", "numeric", "utility")
_PROFILES: dict[str, Callable[[Tool], bool]] = {
    DEFAULT_PROFILE: lambda t: t.category == "table" or t.side_effect is SideEffect.NONE,
    "full": lambda _: True,
}


@cache
def _built_in() -> tuple[Tool, ...]:
    modules = (importlib.import_module(f"nbagent.tools.{name}") for name in _MODULES)
    return tuple(t for module in modules for t in vars(module).values() if isinstance(t, Tool))


def catalog(
    category: str | None = None, max_risk: Risk | None = None, read_only: bool | None = None
) -> list[Tool]:
    """The built-in tools that pass every filter given."""
    return [
        t
        for t in _built_in()
        if category in (None, t.category)
        and (max_risk is None or t.risk <= max_risk)
        and read_only in (None, t.read_only)
    ]


def choice_names() -> list[str]:
    categories = dict.fromkeys(f"category:{t.category}" for t in _built_in())
    return [*(t.name for t in _built_in()), *_PROFILES, *categories]


def _expand(choice: object) -> list[Tool]:
    if isinstance(choice, Tool):
        return [choice]
    if isinstance(choice, str):
        wanted = _PROFILES.get(choice) or (lambda t: matches(choice, t))
        if found := [t for t in _built_in() if wanted(t)]:
            return found
        raise NbagentError(f"There is no tool {choice}. {suggestion(choice, choice_names())}")
    if isinstance(choice, Iterable):
        return [t for part in choice for t in _expand(part)]
    if callable(choice):
        return [tool(choice)]
    raise NbagentError(f"A tool is a function, a Tool or a name, not {type(choice).__name__}.")


def select(choices: Iterable[object]) -> dict[str, Tool]:
    chosen: dict[str, Tool] = {}
    for found in _expand(choices):
        if chosen.setdefault(found.name, found)._function != found._function:
            raise NbagentError(f"Two tools are named {found.name}. Rename one with tool(name=…).")
    return chosen
