"""`%nbagent audit`: an audit file, or else this kernel's calls, as a DataFrame."""

import json
import warnings
from pathlib import Path
from typing import Any

from nbagent.core.audit import audit_file
from nbagent.core.audit_line import VERSION
from nbagent.core.calls import Status
from nbagent.core.errors import NbagentError
from nbagent.core.wording import listing
from nbagent.notebook.state import KernelState

_NEEDED = ("tool", "status", "seconds")
_OUTCOMES = {
    "ok": [Status.OK],
    "failures": [Status.INVALID, Status.ERROR, Status.TIMEOUT],
    "denied": [Status.DENIED],
    "cancelled": [Status.CANCELLED],
    "pending": [Status.PENDING],
}


def report(state: KernelState, calls: bool, file: str | None) -> Any:
    import pandas as pd

    if (name := file or state.settings.audit) is None:
        lines = list(state.calls)
    else:
        path = audit_file(name).path
        lines = _read(path) if file or path.exists() else []
    table = pd.DataFrame(lines, columns=None if lines else _NEEDED)
    if calls:
        return table.assign(time=pd.to_datetime(table["time"])) if "time" in table else table
    tools = table["tool"].astype(str)
    counts = {label: table["status"].isin(statuses) for label, statuses in _OUTCOMES.items()}
    seconds = table["seconds"].astype(float).where(lambda s: s > 0).groupby(tools)
    summary = pd.DataFrame(counts).groupby(tools).sum()
    summary.insert(0, "calls", tools.value_counts())
    return summary.assign(
        total_seconds=seconds.sum(), mean_seconds=seconds.mean(), max_seconds=seconds.max()
    )


def _read(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        raise NbagentError(f"There is no audit file {path}.")
    lines, damaged = [], []
    with path.open(encoding="utf-8-sig", errors="replace") as texts:
        for number, text in enumerate(texts, 1):
            match _parsed(text):
                case {"version": int(version)} if version > VERSION:
                    raise NbagentError(
                        f"Line {number} of {path.name} has version {version}. Upgrade nbagent."
                    )
                case {"tool": _, "status": str(), "seconds": int() | float()} as line:
                    lines.append(line)
                case _ if text.strip():
                    damaged.append(str(number))
    if damaged:
        left_out = f"Damaged lines of {path.name} are left out: {listing(damaged)}."
        warnings.warn(left_out, stacklevel=1)
    return lines


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
