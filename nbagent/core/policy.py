"""Which tools run, which ask first, and which never run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from nbagent.core.risk import Risk
from nbagent.core.tool import Tool, matches


@dataclass(frozen=True)
class Permission:
    verdict: Literal["allow", "deny", "ask"]
    rule: str


def _patterns(entries: str | Iterable[str]) -> tuple[str, ...]:
    return (entries,) if isinstance(entries, str) else tuple(entries)


def _first_match(patterns: Iterable[str], tool: Tool) -> str | None:
    return next((pattern for pattern in patterns if matches(pattern, tool)), None)


class Policy:
    """Entries are names, globs or `category:NAME`."""

    def __init__(
        self,
        allow: Iterable[str] = (),
        deny: Iterable[str] = (),
        ask: Iterable[str] = (),
        max_risk: Risk | None = None,
    ) -> None:
        self.allow, self.deny, self.ask = _patterns(allow), _patterns(deny), _patterns(ask)
        self.max_risk = None if max_risk is None else Risk(max_risk)

    def evaluate(self, tool: Tool) -> Permission:
        """The first that applies wins: deny, risk ceiling, ask, allow, the tool's own default."""
        if entry := _first_match(self.deny, tool):
            return Permission("deny", f"deny {entry}")
        if self.max_risk is not None and tool.risk > self.max_risk:
            return Permission("deny", f"max_risk {self.max_risk.name}")
        if entry := _first_match(self.ask, tool):
            return Permission("ask", f"ask {entry}")
        if entry := _first_match(self.allow, tool):
            return Permission("allow", f"allow {entry}")
        return Permission("allow" if tool.approval == "auto" else "ask", "the tool's default")


def strictest(policies: Sequence[Policy], tool: Tool) -> Permission:
    permissions = [policy.evaluate(tool) for policy in policies or [Policy()]]
    return min(permissions, key=lambda found: ("deny", "ask", "allow").index(found.verdict))
