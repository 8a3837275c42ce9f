"""Whether replay and export each give the frame that the model's own run gave.

usage: python tests/benchmarks/fidelity.py SUITE [MODEL]

SUITE holds cases.jsonl, with `id`, `db`, `question` and perhaps `earlier`, and tables/DB/*.parquet.
"""

import io
import json
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


def run_all(prompts, frames, **settings):
    """The last cell's result in a new shell, or None if it failed before it had one."""
    InteractiveShell.clear_instance()
    config = Config({"HistoryManager": {"enabled": False}, "AgentMagics": settings})
    shell = InteractiveShell.instance(config=config, user_ns=dict(frames))
    with redirect_stdout(io.StringIO()):
        for cell in ["%load_ext nbagent", *(f"%%agent\n{prompt}" for prompt in prompts)]:
            shell.user_ns.pop("_agent", None)
            shell.run_cell(cell)
    return shell.user_ns.get("_agent")


def same(one, other):
    """Exactly: values, types, labels and order."""
    return one.equals(other) if isinstance(one, pd.DataFrame) else one == other


def verdict(case, frames, model):
    prompts = [*case.get("earlier", []), case["question"]]
    with tempfile.TemporaryDirectory() as records:
        live = run_all(prompts, frames, model=model, records=records)
        replayed = run_all(prompts, frames, replay="only", records=records)
    if live is None or live.value is None:
        return f"no result live, and {'one' if replayed else 'none'} replayed"
    exec(live.to_code(), scope := dict(frames))
    replay = "missing" if not replayed else "same" if same(live.value, replayed.value) else "OTHER"
    return f"replay {replay}, export {'same' if same(live.value, scope['result']) else 'OTHER'}"


def main(suite, model="smollm3:3b"):
    tally = Counter()
    for case in map(json.loads, Path(suite, "cases.jsonl").read_text().splitlines()):
        tables = sorted(Path(suite, "tables", case["db"]).glob("*.parquet"))
        found = verdict(case, {path.stem: pd.read_parquet(path) for path in tables}, model)
        print(case["id"], found, flush=True)
        tally[found] += 1
    print(dict(tally))


if __name__ == "__main__":
    main(*sys.argv[1:])
