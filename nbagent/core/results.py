"""What a run gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from nbagent.core.calls import ToolResult
from nbagent.core.frames import whole_cells
from nbagent.core.secret import masked

StopReason = Literal["answer", "max_steps", "max_tokens", "repeating", "cancelled"]


@dataclass(frozen=True)
class Usage:
    """Prompt tokens evaluated, prompt tokens reused from earlier, and tokens generated."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.cached_tokens + other.cached_tokens,
            self.generated_tokens + other.generated_tokens,
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RunResult:
    """The outcome of one prompt. `value` is the last table or scalar that a tool computed."""

    text: str
    value: Any
    stop_reason: StopReason
    warnings: list[str]
    calls: list[ToolResult]
    frames: dict[str, Any]
    usage: Usage
    charts: list[Any] = field(default_factory=list)
    # The further tables that `-o good,bad` binds.
    _further: list[Any] = field(default_factory=list)
    _code: Callable[[], str] = str

    def to_code(self) -> str:
        """Python that reads the same inputs, and binds the value to `result` or the `-o` name."""
        return self._code()

    def __repr__(self) -> str:
        shown = ("text", "value", "stop_reason", "warnings")
        with whole_cells():
            return masked(f"RunResult({', '.join(f'{n}={getattr(self, n)!r}' for n in shown)})")
