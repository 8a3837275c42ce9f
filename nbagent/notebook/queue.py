"""`%nbagent pending`: showing, running and dropping the deferred calls."""

from IPython.display import display

from nbagent.core.calls import Status
from nbagent.core.errors import NbagentError
from nbagent.core.pending import PendingCall
from nbagent.core.wording import listing, one_line
from nbagent.notebook import as_html, as_text
from nbagent.notebook.question import Question
from nbagent.notebook.state import KernelState


def attend(state: KernelState, action: str | None, numbers: list[str]) -> None:
    every = sorted((call for queue in state.queues for call in queue), key=lambda c: c._number)
    waiting = {str(call._number): call for call in every}
    if action is None:
        _show(waiting)
        return
    for call in _chosen(waiting, action, " ".join(numbers).replace(",", " ").split()):
        if action == "drop":
            call.drop()
        elif (result := call.run()).status is not Status.OK:
            raise NbagentError(f"{result.name} ended as {result.status}: {one_line(result.error)}")


def _chosen(waiting: dict[str, PendingCall], action: str, numbers: list[str]) -> list[PendingCall]:
    if numbers == ["all"]:
        return list(waiting.values())
    if not numbers or not waiting.keys() >= set(numbers):
        raise NbagentError(f"Give {action} a call's number, or all. Pending: {listing(waiting)}.")
    return [waiting[number] for number in dict.fromkeys(numbers)]


def _show(waiting: dict[str, PendingCall]) -> None:
    for number, queued in waiting.items():
        question, heading = Question(queued.call), f"{number}. {as_text.call_text(queued.call)[2:]}"
        shown = {
            "text/html": as_html.question_html(question, heading),
            "text/plain": f"{heading}\n{as_text.question_text(question)}",
        }
        display(shown, raw=True)
    how = "%nbagent pending run N approves one, and drop N denies it. N may be all."
    print(how if waiting else "No call is pending.")
