"""Deciding on a cell's risky calls: by `--approve`, or by asking the person."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nbagent.core.access import display_path
from nbagent.core.calls import Deny, ToolCall
from nbagent.core.saving import protected_part
from nbagent.core.tool import matches
from nbagent.notebook.variables import mentions
from nbagent.notebook.views import View


class CellApprover:
    def __init__(
        self, view: View, approved: Sequence[str], prompt: str, params: Iterable[object]
    ) -> None:
        self._view = view
        self._approved = approved
        self._prompt = prompt
        self._params = [
            str(p)
            for value in params
            for p in (value if isinstance(value, list | tuple) else [value])
        ]
        self.denied_by_person: list[ToolCall] = []
        # Why the cell has to fail, once a call has found nobody to approve it.
        self.unanswered: str | None = None

    def __call__(self, call: ToolCall) -> bool | Deny:
        covered = any(call.tool and matches(pattern, call.tool) for pattern in self._approved)
        unnamed = [path for path in call.replaces if not self._names(path)]
        if covered and not unnamed:
            return True
        answer = False if call in self.denied_by_person else self._view.ask(call)
        if answer is None:
            self.unanswered = (
                f"--approve replaces {display_path(unnamed[0])} only if the prompt or a parameter "
                "names it, and nobody is there to ask. Name the file."
                if covered
                else f"{call.name} needs approval to {call.effect}, and nobody is there to ask. "
                f"Add --approve {call.name} to the cell."
            )
            return Deny("Nobody is there to approve it.")
        if not answer:
            self.denied_by_person.append(call)
        return answer

    def _names(self, path: Path) -> bool:
        if mentions(protected_part(self._prompt), path.name):
            return False
        # The path in full: "out/a.csv" does not name "a.csv", nor the other way round.
        spellings = [display_path(path), f"./{display_path(path)}", str(path)]
        if path.is_relative_to(Path.home()):
            spellings.append(f"~/{path.relative_to(Path.home())}")
        words = [
            word.strip("\"'`()[],;:!?").removesuffix(".").strip("\"'`)")
            for word in self._prompt.split()
        ]
        return any(mentions(self._prompt, spelling) for spelling in spellings) or any(
            text.endswith(path.name)
            and "\0" not in text
            and Path(text).expanduser().resolve() == path
            for text in (*words, *self._params)
        )
