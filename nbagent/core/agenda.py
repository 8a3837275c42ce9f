"""The steps that a prompt spells out, each with the tool that does it.

A small model does the first of five steps, and says that all are done. So it is told of each in
turn, and has to work on the table that the step before it made.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nbagent.core.calls import Status, ToolCall, ToolResult, was_only_shown, was_refused
from nbagent.core.events import Listener
from nbagent.core.frames import is_frame
from nbagent.core.intent import Slip
from nbagent.core.wording import shorten
from nbagent.core.workspace import Workspace

_MOST_FAILURES = 2

# For each argument to offer, the schema that narrows it. None if there is nothing to do.
Narrowing = Mapping[str, Mapping[str, Any]] | None


@dataclass(frozen=True)
class Position:
    workspace: Workspace
    # The name of the table that the last step made.
    table: str | None
    # The calls that this item has had, and that worked.
    done: Sequence[ToolResult]
    # The tables that earlier steps have made something of.
    worked_on: Collection[str]
    # All the calls of this run that worked.
    earlier: Sequence[ToolResult]


@dataclass(frozen=True)
class Item:
    tool: str
    clause: str
    narrow: Callable[[Position], Narrowing]
    # No other tool can stand in for it.
    is_essential: bool = False
    # It does not go on from the last step's table, as the query for a second chart does not.
    starts_over: bool = False
    # The next step goes on from the table before it, as it does after a check.
    only_looks: bool = False
    # Its table is all that the prompt asks for.
    is_all: bool = False
    # Other tools that the clause may mean, for the model to choose from.
    rivals: Mapping[str, Callable[[Position], Narrowing]] = field(default_factory=dict)
    # How to call each tool that the model has not been told of.
    manuals: Mapping[str, str] = field(default_factory=dict)

    @property
    def tools(self) -> list[str]:
        return [self.tool, *self.rivals]


@dataclass(frozen=True)
class Due:
    tool: str
    arguments: Mapping[str, Mapping[str, Any]]
    guide: str
    rivals: Mapping[str, Mapping[str, Mapping[str, Any]]]


@dataclass
class Agenda:
    items: list[Item] = field(default_factory=list)
    # Each turns a call into the one that was meant.
    menders: list[Callable[[ToolCall, Workspace, Listener], ToolCall]] = field(default_factory=list)
    # Holds a query against the prompt and the data. A replay has none: a value may be absent today.
    check: Callable[[str, Workspace], Slip | None] = lambda query, workspace: None
    # From 0 to 1, how well a query suits the prompt and the tables.
    fit: Callable[[str], float] = lambda query: 1.0
    # Steps that were given up, or that passed over the one before.
    doubts: list[str] = field(default_factory=list)
    is_given_up: bool = False
    _frames: frozenset[str] = frozenset()
    _table: str | None = None
    _done: list[ToolResult] = field(default_factory=list)
    _earlier: list[ToolResult] = field(default_factory=list)
    _worked_on: set[str] = field(default_factory=set)
    # For the rows that passed a check, the table that was checked.
    _checked: dict[str, str] = field(default_factory=dict)
    _failures: int = 0
    _told: set[str] = field(default_factory=set)

    def mend(self, call: ToolCall, workspace: Workspace, emit: Listener) -> ToolCall:
        for mender in self.menders:
            call = mender(call, workspace, emit)
        return call

    def due(self, workspace: Workspace) -> Due | None:
        self._frames = frozenset(workspace.frames)
        while self.items:
            item = self.items[0]
            position = Position(workspace, self._table, self._done, self._worked_on, self._earlier)
            if (arguments := item.narrow(position)) is not None:
                manuals = [text for name, text in item.manuals.items() if name not in self._told]
                self._told.update(item.tools)
                source = f", from {self._table}" if self._table and not item.starts_over else ""
                is_alone = len(self.items) == 1 and not self._earlier
                order = [] if is_alone else [f"Now do only this{source}: {item.clause}"]
                rivals = {name: narrow(position) or {} for name, narrow in item.rivals.items()}
                return Due(item.tool, arguments, "\n".join([*manuals, *order]), rivals)
            self._advance()
        return None

    @property
    def spent(self) -> set[str]:
        """The tools whose steps are done, and whose second call would be another mail or draw."""
        done = {r.name for r in self._earlier if r._tool and not r._tool.idempotent}
        return (done & self._told) - {name for item in self.items for name in item.tools}

    def finished(self, results: Sequence[ToolResult]) -> Sequence[ToolResult]:
        """The calls of all the steps, if these results ended the last one."""
        return self._earlier if not self.items and results[-1] in self._earlier else ()

    def as_told(self, result: ToolResult) -> ToolResult:
        """Told of the rows that passed a check, a model goes on from them alone."""
        return replace(result, value=None, further={}) if result.ref in self._checked else result

    def skipped(self, result: ToolResult) -> str | None:
        """Whether a query went back to a table that an earlier step has made something of."""
        goes_on = self.items and self.items[0].tool == "sql" and not self.items[0].starts_over
        if goes_on and result.name == "sql" and (parts := result._reads & self._checked.keys()):
            whole = self._checked[min(parts)]
            return f"The query reads {min(parts)}, which lacks some rows, and not {whole}."
        stale = result._reads & self._worked_on
        if goes_on and result.name == "sql" and stale and self._table not in result._reads:
            return f"The query reads {min(stale)}, and not {self._table} from the step before it."
        return None

    def note(self, results: Sequence[ToolResult]) -> None:
        for result in results:
            if not self.items:
                return
            if result.status is Status.OK or was_only_shown(result):
                self._note_success(result)
            elif was_refused(result):
                self.items = []
            elif (failures := self._failures + 1) >= _MOST_FAILURES:
                self.doubts += [f"Not done: {shorten(item.clause, 80)}." for item in self.items]
                self.items, self.is_given_up = [], True
            else:
                self._failures = failures

    def _note_success(self, result: ToolResult) -> None:
        self.doubts += filter(None, [self.skipped(result)])
        self._earlier.append(result)
        if self.items[0].only_looks and result.name == self.items[0].tool:
            self._checked[str(result.ref)] = self._table = min(result._reads)
        else:
            self._worked_on |= result._reads & self._frames
            self._table = result.ref if is_frame(result.value) else self._table
        if result.name in self.items[0].rivals:
            self._advance()
            return
        # A capable model may take steps together, or its own way.
        tools = [item.tool for item in self.items]
        for _ in range(tools.index(result.name) if result.name in tools else 0):
            if not self.items[0].is_essential:
                self._advance()
        if self.items[0].tool == result.name:
            self._done.append(result)
        elif is_frame(result.value) and not self.items[0].is_essential:
            self._advance()

    def _advance(self) -> None:
        self.items, self._done, self._failures = self.items[1:], [], 0
