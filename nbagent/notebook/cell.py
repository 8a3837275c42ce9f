"""Running one `%%agent` cell, and deciding whether it passed."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from nbagent.agent import Agent, Task
from nbagent.core.calls import Status
from nbagent.core.errors import NbagentError
from nbagent.core.events import Notice
from nbagent.core.interrupts import deferred_interrupt
from nbagent.core.results import RunResult
from nbagent.core.saving import FALSE_CLAIM, Saves
from nbagent.core.wording import one_line, shorten
from nbagent.notebook.approval import CellApprover
from nbagent.notebook.flags import Flags, stray_flag
from nbagent.notebook.pump import someone_is_there
from nbagent.notebook.variables import Variables
from nbagent.notebook.views import TerminalView, View


def _open_view(shell: Any) -> View:
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        return TerminalView()
    if not someone_is_there(kernel):
        return View()
    from nbagent.notebook.live import LiveView

    return LiveView(kernel)


def run_cell(
    shell: Any, agent: Agent, variables: Variables, key: Hashable, flags: Flags, prompt: str
) -> None:
    """`agent` is this cell's own copy."""
    inputs = variables.inputs(key, agent._conversation.keys_after(key), flags, prompt)
    view = _open_view(shell)
    if inputs.restarted:
        view.on_event(Notice(f"Starting from {flags.output} as it was before this cell last ran."))
    if stray := stray_flag(prompt):
        view.on_event(
            Notice(f"{stray} was read as part of the prompt. Flags go right after %agent.")
        )
    approver = CellApprover(view, flags.approve, prompt, inputs.params.values())
    agent._rules = replace(agent._rules, approve=agent._rules.approve or approver)
    agent._listeners = [*agent._listeners, view.on_event]
    try:
        task = Task(prompt, inputs.frames, inputs.params, key, inputs.restricted, flags.new)
        result = agent._perform(task)
    except KeyboardInterrupt as interrupt:
        message = "KeyboardInterrupt: stopped. Your variables are as they were."
        interrupt._render_traceback_ = lambda: [message]  # type: ignore[attr-defined]
        raise
    finally:
        with deferred_interrupt():
            if view.trace.result:
                shell.user_ns["_agent"] = view.trace.result
            view.close()

    if failure := approver.unanswered or (not view.attended and _undone(agent, prompt, result)):
        raise NbagentError(failure)
    if result.stop_reason == "cancelled":
        raise NbagentError("The run was cancelled. Run the cell again.")
    if flags.output and result.value is not None:
        variables.bind(key, flags.output, result.value, prompt, inputs)
    elif flags.output and not approver.denied_by_person:
        said = shorten(one_line(result.warnings[0] if result.warnings else result.text), 160)
        raise NbagentError(
            f"No tool computed a value, so {flags.output} is untouched ({said.rstrip('.')}). "
            "Reword the prompt, or leave out -o."
        )


def _undone(agent: Agent, prompt: str, result: RunResult) -> str | None:
    """Why a scheduled job must not pass."""
    if result.stop_reason != "answer":
        return f"The model stopped before it finished ({result.stop_reason}). Simplify the prompt."
    if result.calls and (last := result.calls[-1]).status is not Status.OK:
        error = shorten(one_line(last.error), 200)
        return f"The last call, to {last.name}, ended as {last.status}: {error}"
    if unwritten := Saves(prompt, result.calls, agent._tools).unwritten([Status.OK]):
        return f"The prompt asks for {unwritten[0]}, which was not written. Reword the prompt."
    if claims := [warning for warning in result.warnings if warning.startswith(FALSE_CLAIM)]:
        return f"{claims[0]} Name the file in the prompt."
    return None
