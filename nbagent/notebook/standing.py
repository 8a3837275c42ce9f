"""Tools that the person has allowed until the kernel restarts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nbagent.core.risk import SideEffect

if TYPE_CHECKING:
    from nbagent.core.tool import Tool

# Text from a stranger may hold orders, and these could carry them out beyond recall.
_NEEDS_TRUST = {SideEffect.NETWORK_WRITE, SideEffect.IRREVERSIBLE, SideEffect.UNKNOWN}


class Standing:
    def __init__(self) -> None:
        # By function as well, so that another tool of the same name inherits nothing.
        self._allowed: list[tuple[str, object]] = []
        # Never cleared: what it read lives on in results, variables and files.
        self.outside_reader: str | None = None

    def allow(self, tool: Tool) -> None:
        self._allowed.append((tool.name, tool._function))

    def was_allowed(self, tool: Tool) -> bool:
        return (tool.name, tool._function) in self._allowed

    def covers(self, tool: Tool) -> bool:
        lapsed = self.outside_reader and tool.side_effect in _NEEDS_TRUST
        return self.was_allowed(tool) and not lapsed

    def could_cover(self, tool: Tool) -> bool:
        """Whether allowing it now would spare any later question."""
        reads_outside = self.outside_reader or tool._traits.outside
        return not (reads_outside and tool.side_effect in _NEEDS_TRUST)

    def note_use(self, tool: Tool | None) -> None:
        if tool and tool._traits.outside:
            self.outside_reader = self.outside_reader or tool.name

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self._allowed))
