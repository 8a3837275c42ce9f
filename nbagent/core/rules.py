"""Everything that decides whether a call runs, and what is kept of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from nbagent.core.errors import NbagentError

if TYPE_CHECKING:
    from nbagent.core.access import Access
    from nbagent.core.audit import AuditFile
    from nbagent.core.calls import ToolCall, ToolResult
    from nbagent.core.policy import Policy

T = TypeVar("T")
Approver = Callable[["ToolCall"], object]
BeforeHook = Callable[["ToolCall"], object]
AfterHook = Callable[["ToolResult"], object]


def only_if(label: str, value: object, kind: type[T]) -> tuple[T, ...]:
    """The value if there is one. Of a wrong type it is an error, or its rules would not hold."""
    if value is not None and not isinstance(value, kind):
        raise NbagentError(f"{label} must be a nbagent.{kind.__name__}, not {value!r}.")
    return () if value is None else (value,)


@dataclass(frozen=True)
class Rules:
    # A notebook adds its own to an agent's, and then all of them hold.
    policies: tuple[Policy, ...] = ()
    accesses: tuple[Access, ...] = ()
    audits: tuple[AuditFile, ...] = ()
    approve: Approver | None = None
    # Names what has approved the call in advance, if anything has.
    granted: Callable[[ToolCall], str | None] = lambda call: None
    before: tuple[BeforeHook, ...] = ()
    after: tuple[AfterHook, ...] = ()
    dry_run: bool = False
    strict: bool = False
