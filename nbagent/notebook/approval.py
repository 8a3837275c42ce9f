"""Deciding on a cell's risky calls: by `--approve`, by a standing permission, or by asking."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nbagent.core.access import display_path
from nbagent.core.calls import Deny, ToolCall
from nbagent.core.save_wording import protected_part
from nbagent.core.tool import Tool, matches
from nbagent.notebook.question import Question
from nbagent.notebook.standing import Standing
from nbagent.notebook.variables import mentions
from nbagent.notebook.views import View


class CellApprover:
    def __init__(
        self,
        view: View,
        standing: Standing,
        approved: Sequence[str] = (),
        prompt: str = "",
        params: Iterable[object] = (),
    ) -> None:
        self._view = view
        self._standing = standing
        self._approved = approved
        self._prompt = prompt
        self._params = [
            str(p)
            for value in params
            for p in (value if isinstance(value, list | tuple) else [value])
        ]
        self.denied_by_person: list[tuple[ToolCall, Deny]] = []
        # Why the cell has to fail, once a call has found nobody to approve it.
        self.unanswered: str | None = None

    def granted(self, call: ToolCall) -> str | None:
        if call.tool is None or self._unnamed(call):
            return None
        if self._flag_covers(call.tool):
            return "--approve"
        return "standing" if self._standing.covers(call.tool) else None

    def __call__(self, call: ToolCall) -> bool | Deny:
        assert call.tool
        if earlier := next((deny for c, deny in self.denied_by_person if c == call), None):
            return earlier
        standing, tool = self._standing, call.tool
        offer = standing.could_cover(tool) and not standing.was_allowed(tool)
        answer = self._view.ask(Question(call, offer, self._remark(call, tool)))
        if answer is None:
            self.unanswered = self.nobody_there(call)
            return Deny("Nobody is there to approve it.")
        if answer.standing:
            standing.allow(tool)
        if answer.approved:
            return True
        deny = Deny(answer.reason and f"The user did not approve it, and says: {answer.reason}")
        self.denied_by_person.append((call, deny))
        return deny

    def nobody_there(self, call: ToolCall) -> str:
        if call.tool and self._flag_covers(call.tool) and (unnamed := self._unnamed(call)):
            return (
                f"--approve replaces {unnamed} only if the prompt or a parameter names it, "
                "and nobody is there to ask. Name the file."
            )
        return (
            f"{call.name} needs approval to {call.effect}, and nobody is there to ask. "
            f"Add --approve {call.name} to the cell."
        )

    def _remark(self, call: ToolCall, tool: Tool) -> str:
        if self._flag_covers(tool) or self._standing.covers(tool):
            return f"It asks because the prompt does not name {self._unnamed(call)}."
        if self._standing.was_allowed(tool):
            return f"It asks again because {self._standing.outside_reader} has read outside text."
        return ""

    def _flag_covers(self, tool: Tool) -> bool:
        return any(matches(pattern, tool) for pattern in self._approved)

    def _unnamed(self, call: ToolCall) -> str | None:
        return next((display_path(path) for path in call.replaces if not self._names(path)), None)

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
