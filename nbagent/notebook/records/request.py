"""What a record is found by: a cell's prompt, flags and instructions, and the turns before it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nbagent.core.conversation import Entry
from nbagent.core.secret import masked
from nbagent.core.task import Task
from nbagent.core.wording import one_line
from nbagent.notebook.flags import Flags
from nbagent.notebook.records.record import digest

_MOST_FRAMES_NAMED = 30


@dataclass(frozen=True)
class CellRequest:
    task: Task
    flags: Flags
    instructions: str
    earlier: list[Entry]
    folder: Path

    @cached_property
    def prompt(self) -> str:
        return masked(self.task.prompt)

    @cached_property
    def deciding_flags(self) -> str:
        """Those that bear on what the model writes. The rest only say how its calls are run."""
        flags = self.flags
        valued = {
            "-o": ",".join(flags.outputs),
            "-i": ",".join(sorted(flags.inputs)),
            "--model": flags.model,
            "--tools": ",".join(flags.tools),
            "--agent": flags.agent,
        }
        words = [f"{flag} {value}" for flag, value in valued.items() if value]
        return masked(" ".join([*words, *["--new"] * flags.new, *["--think"] * flags.think]))

    @cached_property
    def digest(self) -> str:
        # Part of the stored format: with any other digest, no earlier record would be found.
        lines = [line.strip() for line in self.prompt.splitlines()]
        return digest(lines, self.deciding_flags, one_line(masked(self.instructions)))

    @property
    def frame_names(self) -> list[str]:
        return sorted(self.task.frames)[:_MOST_FRAMES_NAMED]
