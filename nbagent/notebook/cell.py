"""Running one `%%agent` cell, and deciding whether it passed."""

from collections.abc import Hashable

from nbagent.agent import Agent
from nbagent.core.calls import Status, was_only_shown
from nbagent.core.errors import NbagentError
from nbagent.core.events import Notice
from nbagent.core.results import RunResult
from nbagent.core.saving import FALSE_CLAIM, Saves
from nbagent.core.task import Task
from nbagent.core.wording import one_line, shorten
from nbagent.notebook.flags import Flags, stray_flag
from nbagent.notebook.state import KernelState
from nbagent.notebook.watching import watched


def run_cell(state: KernelState, agent: Agent, key: Hashable, flags: Flags, prompt: str) -> None:
    """`agent` is this cell's own copy."""
    if not isinstance(strict := state.settings.strict, bool):
        raise NbagentError(f"AgentMagics.strict must be True or False, not {strict!r}.")
    inputs = state.variables.inputs(key, agent._conversation.keys_after(key), flags, prompt)
    task = Task(
        prompt,
        inputs.frames,
        inputs.params,
        key,
        only_these_frames=inputs.restricted,
        anew=flags.new,
        think=flags.think,
        dry_run=flags.dry_run,
        strict=flags.strict or strict,
    )
    waiting = agent.pending
    with watched(agent, state, flags, prompt, inputs.params.values()) as (view, approver):
        if inputs.restarted:
            notice = f"Starting from {flags.output} as it was before this cell last ran."
            view.on_event(Notice(notice))
        if stray := stray_flag(prompt):
            notice = f"{stray} was read as part of the prompt. Flags go right after %agent."
            view.on_event(Notice(notice))
        try:
            result = agent._perform(task)
        except NbagentError as error:
            raise NbagentError(approver.unanswered) if approver.unanswered else error from None
        deferred = [queued.call for queued in agent.pending if queued not in waiting]
        if deferred and view.attended:
            view.on_event(Notice("Run or drop what is waiting with %nbagent pending."))

    if approver.unanswered:
        raise NbagentError(approver.unanswered)
    if not view.attended:
        if deferred:
            raise NbagentError(approver.nobody_there(deferred[0]))
        if failure := _undone(agent, task, result):
            raise NbagentError(failure)
    if result.stop_reason == "cancelled":
        raise NbagentError("The run was cancelled. Run the cell again.")
    if flags.output and result.value is not None:
        state.variables.bind(key, flags.output, result.value, prompt, inputs)
    elif flags.output and not (approver.denied_by_person or flags.dry_run):
        said = shorten(one_line(result.warnings[0] if result.warnings else result.text), 160)
        raise NbagentError(
            f"No tool computed a value, so {flags.output} is untouched ({said.rstrip('.')}). "
            "Reword the prompt, or leave out -o."
        )


def _undone(agent: Agent, task: Task, result: RunResult) -> str | None:
    """Why a scheduled job must not pass."""
    if result.stop_reason != "answer":
        return f"The model stopped before it finished ({result.stop_reason}). Simplify the prompt."
    if task.dry_run and any(map(was_only_shown, result.calls)):
        return None
    if result.calls and (last := result.calls[-1]).status is not Status.OK:
        error = shorten(one_line(last.error), 200)
        return f"The last call, to {last.name}, ended as {last.status}: {error}"
    if unwritten := Saves(task.prompt, result.calls, agent._tools).unwritten([Status.OK]):
        return f"The prompt asks for {unwritten[0]}, which was not written. Reword the prompt."
    if claims := [warning for warning in result.warnings if warning.startswith(FALSE_CLAIM)]:
        return f"{claims[0]} Name the file in the prompt."
    return None
