"""The decorator that makes a built-in tool."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nbagent.core.risk import SideEffect
from nbagent.core.tool import Tool, Traits, tool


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
