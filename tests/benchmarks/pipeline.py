"""What the pipeline adds to a call, audit included, over calling the function itself.

usage: python tests/benchmarks/pipeline.py
"""

import datetime
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from nbagent import Access, Agent, Policy, RateLimit, ReadPath, Secret

ROUNDS, CALLS = 9, 300


def add(a: int, b: int) -> int:
    return a + b


def upload(path: ReadPath, day: datetime.date, token: Secret) -> str:
    return "Sent."


def count(frame: pd.DataFrame) -> int:
    return len(frame)


def milliseconds(action):
    """For one call, by the clock and in CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(CALLS):
        action()
    return np.array([time.perf_counter() - wall, time.process_time() - cpu]) * 1000 / CALLS


def compare(label, agent, function, sent, real=None, frames=None):
    def through_the_pipeline():
        assert agent.call(function.__name__, sent, frames).status == "ok"

    added = [
        milliseconds(through_the_pipeline) - milliseconds(lambda: function(**(real or sent)))
        for _ in range(ROUNDS)
    ]
    wall, cpu = map(statistics.median, zip(*added, strict=True))
    print(f"{label}: adds {wall:.2f} ms a call, {cpu:.2f} ms of CPU time")


def main(folder):
    tools, audit = [add, upload, count], folder / "audit.jsonl"
    compare("two numbers, no audit", Agent(tools=tools), add, {"a": 1, "b": 2})
    audited = Agent(tools=tools, audit=audit)
    compare("two numbers, audit", audited, add, {"a": 1, "b": 2})
    guarded = Agent(
        tools=tools,
        audit=audit,
        policy=Policy(deny=["shell_*"], ask=["upload"]),
        access=Access(read=[folder]),
        approve=lambda call: True,
        before=[RateLimit(ROUNDS * CALLS)],
        after=[lambda result: None],
        on_event=lambda event: None,
    )
    sent = {"path": str(folder / "a.csv"), "day": "2024-02-29", "token": "correct horse"}
    compare("a path, a date, a secret, approval, hooks, audit", guarded, upload, sent)
    frame = pd.DataFrame(np.zeros((100_000, 10)))
    sent, real = {"frame": "t"}, {"frame": frame}
    compare("100,000 rows of 10 numbers, audit", audited, count, sent, real, {"t": frame})
    assert len(audit.read_text().splitlines()) == 3 * ROUNDS * CALLS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
