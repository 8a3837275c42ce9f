"""What nbagent keeps between the cells of one kernel."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nbagent.core.conversation import Conversation
from nbagent.notebook.standing import Standing
from nbagent.notebook.variables import Variables

if TYPE_CHECKING:
    from nbagent.agent import Agent
    from nbagent.core.pending import PendingCall
    from nbagent.notebook.flags import Flags
    from nbagent.notebook.records.record import Record

_MOST_CALLS_KEPT = 100_000


@dataclass(frozen=True)
class LastRun:
    """A cell's latest run, for `%nbagent edit`."""

    key: Hashable
    flags: Flags
    prompt: str
    record: Record
    # Whether that is the stored record, and its calls have run.
    settled: bool


@dataclass
class KernelState:
    shell: Any
    # The AgentMagics, whose traits %config sets.
    settings: Any
    variables: Variables
    conversation: Conversation = field(default_factory=Conversation)
    standing: Standing = field(default_factory=Standing)
    # The notebook's own queue, then those of the named agents that have run in a cell.
    queues: list[list[PendingCall]] = field(default_factory=lambda: [[]])
    # Each with the file's content when it was read.
    file_agents: dict[Path, tuple[bytes, Agent]] = field(default_factory=dict)
    # What `%nbagent audit` counts where there is no audit file.
    calls: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=_MOST_CALLS_KEPT))
    # By the label that an edit cell gives, the latest last.
    last_runs: dict[str, LastRun] = field(default_factory=dict)
    # The label of the edit cell that was handed out since the last prompt ran.
    being_edited: str | None = None
    last_conversation: Conversation | None = None
    cell_source: str = ""

    @property
    def namespace(self) -> dict[str, Any]:
        return self.shell.user_ns  # type: ignore[no-any-return]
