"""The decorator that makes a built-in tool."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nbagent.core.risk import SideEffect
from nbagent.core.tool import Tool, Traits, tool

LONG_SECONDS = 3600


def builtin(
    category: str,
    traits: Traits,
    *,
    side_effect: SideEffect = SideEffect.NONE,
    idempotent: bool = True,
    timeout: float = 600,
) -> Callable[[Callable[..., Any]], Tool]:
    def make(function: Callable[..., Any]) -> Tool:
        made = tool(
            function,
            category=category,
            side_effect=side_effect,
            idempotent=idempotent,
            timeout=timeout,
            version="1",
            author="nbagent",
        )
        return replace(made, _traits=replace(traits, cooperative=True))

    return make


def transform(**example: Any) -> Callable[[Callable[..., Any]], Tool]:
    """A pure table tool, which a model is told of when a prompt calls for it."""
    return builtin("table", Traits(example, on_cue=True), timeout=LONG_SECONDS)
