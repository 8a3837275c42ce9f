"""A tool: a function, its schema, and what it says about itself."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal, TypedDict, Unpack, overload

import docstring_parser

from nbagent.core.errors import NbagentError
from nbagent.core.risk import DEFAULT_RISK, READS, Risk, SideEffect
from nbagent.core.signature import FunctionSignature, SchemaSignature, Signature
from nbagent.core.wording import one_line

Approval = Literal["auto", "ask"]

_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


class ToolOptions(TypedDict, total=False):
    category: str
    risk: Risk
    side_effect: SideEffect
    approval: Approval
    idempotent: bool
    version: str
    author: str


@dataclass(frozen=True)
class Traits:
    """What built-in tools add to the public metadata."""

    example: Mapping[str, Any] | None = None
    # Only informs the model, so it never displaces a computed value.
    look: bool = False
    # Called with a fenced block in this language, which becomes its one argument.
    fence: str | None = None
    # Says from the real arguments what a call would do, or raises a ToolError if it is hopeless.
    effect: Callable[..., str] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Tool:
    """Made by `@tool` or `Tool.from_schema`. Calling it calls the function, with no checks."""

    name: str
    description: str
    risk: Risk
    side_effect: SideEffect
    approval: Approval
    category: str = "custom"
    timeout: float | None = field(default=None, repr=False)
    idempotent: bool = field(default=False, repr=False)
    version: str | None = field(default=None, repr=False)
    author: str | None = field(default=None, repr=False)
    _function: Callable[..., Any] = field(repr=False)
    _signature: Signature = field(repr=False)
    _traits: Traits = field(default=Traits(), repr=False)

    @property
    def parameters(self) -> dict[str, Any]:
        return self._signature.schema

    @property
    def read_only(self) -> bool:
        return self.side_effect in READS

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    @staticmethod
    def from_schema(
        name: str,
        description: str,
        parameters: Mapping[str, Any],
        function: Callable[..., Any],
        **options: Unpack[ToolOptions],
    ) -> "Tool":
        """A tool whose arguments are checked against a JSON Schema and passed as keywords."""
        return _assemble(name, description, function, SchemaSignature(name, parameters), options)


def matches(pattern: str, candidate: Tool) -> bool:
    """Whether a name, a glob or `category:NAME` covers the tool."""
    if pattern.startswith("category:"):
        return fnmatchcase(candidate.category, pattern.removeprefix("category:"))
    return fnmatchcase(candidate.name, pattern)


def _assemble(
    name: str,
    description: str,
    function: Callable[..., Any],
    signature: Signature,
    options: ToolOptions,
) -> Tool:
    if not _NAME.fullmatch(name):
        raise NbagentError(f"{name} cannot name a tool. Use tool(function, name='a_plain_name').")
    if inspect.iscoroutinefunction(function):
        raise NbagentError(f"{name} is a coroutine function. Give a plain function.")
    if unknown := options.keys() - ToolOptions.__annotations__.keys():
        raise NbagentError(f"{name} has an unknown option {min(unknown)}. See help(tool).")
    if options.get("approval", "ask") not in ("auto", "ask"):
        raise NbagentError(f"The approval of {name} must be 'auto' or 'ask'.")
    effect = SideEffect(options.get("side_effect", SideEffect.UNKNOWN))
    risk = Risk(options.get("risk", DEFAULT_RISK[effect]))
    if effect is SideEffect.UNKNOWN:
        asks = "risk" in options and risk >= Risk.HIGH
    else:
        asks = risk >= Risk.HIGH or effect not in (SideEffect.NONE, SideEffect.LOCAL_READ)
    settings: dict[str, Any] = {
        "approval": "ask" if asks else "auto",
        "idempotent": effect in READS,
        **options,
        "risk": risk,
        "side_effect": effect,
    }
    return Tool(
        name=name, description=description, _function=function, _signature=signature, **settings
    )


@overload
def tool(
    function: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[ToolOptions],
) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, description: str | None = None, **options: Unpack[ToolOptions]
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[ToolOptions],
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a function, from its type hints and docstring.

    The options are category, risk, side_effect, approval, idempotent, version and author.
    """

    def make(function: Callable[..., Any]) -> Tool:
        label = name or str(getattr(function, "__name__", type(function).__name__))
        doc = docstring_parser.parse(inspect.getdoc(function) or "")
        docs = {entry.arg_name: entry.description or "" for entry in doc.params}
        summary = description or one_line(doc.description or "")
        return _assemble(
            label, summary, function, FunctionSignature(label, function, docs), options
        )

    return make if function is None else make(function)
