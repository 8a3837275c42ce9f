"""A call to a tool, and how it ended."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nbagent.core.policy import Permission
    from nbagent.core.tool import Tool


class Status(StrEnum):
    OK = auto()
    INVALID = auto()
    DENIED = auto()
    PENDING = auto()
    ERROR = auto()
    TIMEOUT = auto()
    CANCELLED = auto()


@dataclass(frozen=True)
class ToolCall:
    """A request to run a tool. The pipeline fills in the fields after `args`."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    tool: Tool | None = field(default=None, compare=False, repr=False)
    permission: Permission | None = field(default=None, compare=False, repr=False)
    effect: str = field(default="", compare=False, repr=False)
    replaces: tuple[Path, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Deny:
    """An approver's refusal, with a reason for the model."""

    reason: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class ToolResult:
    """How one call ended. `notes` are repairs made on the way; `ref` is the value's name."""

    name: str
    args: dict[str, Any]
    status: Status
    value: Any = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    ref: str | None = None
    seconds: float = 0.0
