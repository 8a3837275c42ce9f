"""`%nbagent`: everything that is not a prompt."""

import argparse
import shlex
from collections.abc import Callable
from typing import Any, NoReturn

from nbagent.core.errors import NbagentError
from nbagent.core.results import RunResult
from nbagent.core.wording import plural, suggestion
from nbagent.export import conversation_code
from nbagent.models.local import running_models
from nbagent.notebook import audit_report, editing, queue, reports
from nbagent.notebook.state import KernelState


class _Options(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NbagentError(
            f"{message[0].upper()}{message[1:]}. {' '.join(self.format_usage().split())}"
        )


def _reset(state: KernelState) -> None:
    for conversation in (
        state.conversation,
        *(agent._conversation for _, agent in state.file_agents.values()),
    ):
        conversation.entries.clear()
    state.last_runs.clear()
    print("The conversation is forgotten. Your variables are as they were.")


def _code(state: KernelState, last: bool) -> None:
    entries = (state.last_conversation or state.conversation).entries
    if not entries:
        raise NbagentError("There is no run to export. Run an %%agent cell first.")
    result = state.namespace.get("_agent")
    one = result.to_code() if last and isinstance(result, RunResult) else None
    print(one or conversation_code([entry.script for entry in entries]), end="")


def _unload(state: KernelState) -> None:
    loaded = running_models()
    for model in loaded:
        model.unload()
    print(f"Unloaded {plural(len(loaded), 'model')}.")


# Each function with the arguments that argparse gives it.
_COMMANDS: dict[str, tuple[Callable[..., Any], dict[str, dict[str, Any]]]] = {
    "status": (lambda state: print(reports.status(state)), {}),
    "models": (lambda state: reports.models(), {}),
    "tools": (
        reports.tools,
        {"--category": {}, "--max-risk --risk": {}, "--read-only": {"action": "store_true"}},
    ),
    "audit": (audit_report.report, {"--calls": {"action": "store_true"}, "file": {"nargs": "?"}}),
    "pending": (
        queue.attend,
        {"action": {"nargs": "?", "choices": ["run", "drop"]}, "numbers": {"nargs": "*"}},
    ),
    "edit": (editing.offer, {}),
    "code": (_code, {"--last": {"action": "store_true"}}),
    "reset": (_reset, {}),
    "unload": (_unload, {}),
}
COMMANDS = tuple(_COMMANDS)


def run_command(line: str, cell: str | None, state: KernelState) -> Any:
    try:
        name, *words = shlex.split(line, comments=True) or ["status"]
    except ValueError as error:
        raise NbagentError(f"%nbagent cannot read its line: {error}.") from None
    if name not in _COMMANDS:
        raise NbagentError(f"Unknown command {name}. {suggestion(name, COMMANDS)}")
    if cell is not None:
        if name != "edit" or len(words) > 1:
            raise NbagentError("Only a cell made by %nbagent edit starts with %%. Write one %.")
        return editing.accept(state, "".join(words), cell)
    function, arguments = _COMMANDS[name]
    options = _Options(f"%nbagent {name}", add_help=False, allow_abbrev=False)
    for spellings, settings in arguments.items():
        options.add_argument(*spellings.split(), **settings)
    return function(state, **vars(options.parse_args(words)))
