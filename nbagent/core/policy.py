"""Which tools run, which ask first, and which never run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from nbagent.core.errors import NbagentError
from nbagent.core.risk import Risk, as_risk
from nbagent.core.tool import Tool, matches

_DEFAULT = "the tool's default"
_STRICTEST_FIRST = ("deny", "ask", "allow")


@dataclass(frozen=True)
class Permission:
    verdict: Literal["allow", "deny", "ask"]
    rule: str
    # Asks later: the call is queued, and the agent goes on.
    deferred: bool = False


def _patterns(label: str, entries: str | Iterable[str]) -> tuple[str, ...]:
    every = entries if isinstance(entries, Iterable) and not isinstance(entries, str) else [entries]
    names = [getattr(entry, "name", entry) for entry in every]
    for name in names:
        # An entry that can match nothing would leave a tool allowed without a word.
        if not isinstance(name, str) or not re.fullmatch(r"(?i:category:[^,]+)|[^\s,:]+", name):
            raise NbagentError(f"{label} takes names, globs and category:NAME, not {name!r}.")
    return tuple(map(str, names))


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
        *,
        defer: Iterable[str] = (),
    ) -> None:
        self.allow, self.deny = _patterns("allow", allow), _patterns("deny", deny)
        self.ask, self.defer = _patterns("ask", ask), _patterns("defer", defer)
        self.max_risk = None if max_risk is None else as_risk(max_risk)

    def evaluate(self, tool: Tool) -> Permission:
        """The first to apply wins: deny, risk ceiling, ask, defer, allow, the tool's default."""
        if entry := _first_match(self.deny, tool):
            return Permission("deny", f"deny {entry}")
        if self.max_risk is not None and tool.risk > self.max_risk:
            return Permission("deny", f"max_risk {self.max_risk.name}")
        if entry := _first_match(self.ask, tool):
            return Permission("ask", f"ask {entry}")
        if entry := _first_match(self.defer, tool):
            return Permission("ask", f"defer {entry}", deferred=True)
        if entry := _first_match(self.allow, tool):
            return Permission("allow", f"allow {entry}")
        if tool.approval == "auto":
            return Permission("allow", _DEFAULT)
        return Permission("ask", _DEFAULT, deferred=tool.approval == "defer")


def strictest(policies: Sequence[Policy], tool: Tool) -> Permission:
    permissions = [policy.evaluate(tool) for policy in policies or [Policy()]]
    return min(
        permissions,
        key=lambda p: (_STRICTEST_FIRST.index(p.verdict), p.rule == _DEFAULT, p.deferred),
    )
