"""What the loop asks of a model. Requests and replies are plain data, with no frames in them."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from nbagent.core.calls import ToolCall
from nbagent.core.events import Listener
from nbagent.core.results import Usage

DECLINE = "Cannot answer:"
DECLINES = re.compile(rf"\W*(?:{DECLINE}|I (?:cannot|can['’]t) answer)", re.IGNORECASE)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]
    fence: str | None = None
    # If not, the conversation describes it, and the cached start of the prompt stays as it is.
    listed: bool = True


@dataclass(frozen=True)
class Step:
    """One reply of the model, and what it was told about each call in it."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    outputs: tuple[str, ...] = ()
    # What to do next. It follows the outputs, and is no data.
    guide: str = ""


@dataclass
class Turn:
    """One prompt with its steps. `inputs` describes each frame and parameter, by name."""

    prompt: str
    inputs: Mapping[str, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    # Follows the prompt: the tools that it calls for, and what to do first.
    guide: str = ""


@dataclass(frozen=True)
class Fork:
    """The start of a query, up to a token that the model passed over, and its probability."""

    opening: str
    sureness: float
    # Once the query is less probable than this, it is left unfinished.
    least: float = 0.0


@dataclass(frozen=True)
class Request:
    system: str
    tools: tuple[ToolSpec, ...]
    turns: tuple[Turn, ...]
    max_tokens: int
    # The user's own. They follow the lessons, nearer to the prompt, and are never trimmed.
    instructions: str = ""
    # Names that any argument may be given as {"$ref": NAME}.
    references: tuple[str, ...] = ()
    # Worked turns, shown before the user's own where the context has room.
    lessons: tuple[Turn, ...] = ()
    may_call: bool = True
    # Beside a table, which a model would restate wrongly, prose is one line.
    brief: bool = False
    # Stands in for the reply, if a local model starts on prose and not on another call.
    answer: str = ""
    # The prompt asks for one thing. A local model's reply ends with its first query, and it gives
    # `answer` without reading the result.
    is_single: bool = False
    # The tool whose call is plainly due. Until then, no prose is allowed.
    owed: str | None = None
    # The arguments that make sense for that call, for a model that needs holding to them.
    owed_arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # How the query is to start, for a model that can be held to that.
    opening: str = ""
    # The reply is the rest of this query.
    fork: Fork | None = None
    # Other tools that would do in its place, each with its arguments.
    rivals: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    # The reply is nothing but JSON of this schema.
    shape: Mapping[str, Any] | None = None
    # Reason before replying, and report that as ThoughtDelta.
    think: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    cut_short: Literal["max_tokens", "repeating"] | None = None
    # The probability that the model gave to its calls, where that is known.
    sureness: float | None = None
    forks: tuple[Fork, ...] = ()


@runtime_checkable
class Model(Protocol):
    def _reply(self, request: Request, emit: Listener, cancel: threading.Event) -> Reply:
        """The next step of the last turn. Raises Cancelled soon after `cancel` is set."""
