"""`%nbagent edit`: handing a run's calls to the analyst, and making the answer its record."""

import re
from dataclasses import replace

from nbagent.core.errors import NbagentError
from nbagent.core.secret import masked
from nbagent.notebook.cell import run_cell
from nbagent.notebook.cell_agent import agent_for
from nbagent.notebook.records.call_text import as_text, from_text
from nbagent.notebook.records.drafting import edit_digest
from nbagent.notebook.records.recorder import Correction
from nbagent.notebook.state import KernelState, LastRun

_ONLY_THE_COMMAND = re.compile(r"\s*%nbagent\s+edit\s*")


def offer(state: KernelState) -> None:
    _require_records(state)
    label, last = _last_run(state, "")
    state.being_edited = label
    calls = as_text(last.record.calls) or "-- Write one SELECT here.\n"
    # In its own place, or each Run All would add another cell.
    alone = bool(_ONLY_THE_COMMAND.fullmatch(state.cell_source))
    state.shell.set_next_input(f"%%nbagent edit {label}\n{calls}", replace=alone)


def accept(state: KernelState, label: str, text: str) -> None:
    _require_records(state)
    if masked(text) != text:
        raise NbagentError("The cell holds a secret, which no record may. Give it with -i.")
    calls, (label, last) = from_text(text), _last_run(state, label)
    # Under Run All the cell above has just run them, and nothing must happen twice.
    if last.settled and last.record.edited and as_text(calls) == as_text(last.record.calls):
        print("These calls are the record already. Running its %%agent cell runs them.")
        return
    if edit_digest(calls) in last.record.replaced and state.being_edited != label:
        print(
            "Not run: a later edit or --fresh replaced these calls. Delete this cell or, "
            "to go back to them, run %nbagent edit and then this cell."
        )
        return
    # The calls really run, and the approval in a dry run was not given for that.
    approve = [] if last.flags.dry_run else last.flags.approve
    flags = replace(last.flags, fresh=False, dry_run=False, approve=approve)
    agent = agent_for(flags, state)
    run_cell(state, agent, last.key, flags, last.prompt, Correction(last.record, calls))


def _require_records(state: KernelState) -> None:
    if state.settings.replay == "off":
        raise NbagentError('With replay "off" there is no record to edit. Set it to "auto".')


def _last_run(state: KernelState, label: str) -> tuple[str, LastRun]:
    for name, last in reversed(state.last_runs.items()):
        if name.startswith(label):
            return name, last
    if label:
        raise NbagentError(
            f"No %%agent cell has run as {label}. Run that cell first. If its prompt or flags "
            "have changed, run %nbagent edit below it again."
        )
    raise NbagentError("There is no run to edit. Run an %%agent cell first.")
