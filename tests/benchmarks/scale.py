"""Large tables: `sql` against bare DuckDB, and Parquet beyond a memory cap. Linux only.

usage: python tests/benchmarks/scale.py [FOLDER]    (the folder needs 10 GB free)
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet

from nbagent import Agent, read_table
from nbagent.tables.inputs import describe_inputs

ROUNDS, CAP = 15, 1e9
QUERIES = {
    "group by a number": "SELECT shop, sum(net) FROM orders GROUP BY shop",
    "group by a text": "SELECT city, avg(net), count(*) FROM orders WHERE units > 3 GROUP BY city",
    "join": "SELECT land, sum(net) FROM orders JOIN shops USING (shop) GROUP BY land",
}
GROUPED = "SELECT shop, sum(a), avg(b), max(c), min(d) FROM big GROUP BY shop"
FILTERED = "SELECT * FROM big WHERE shop < 300"


def peak():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def timed(work):
    """Seconds, and the memory that it added at its peak."""
    Path("/proc/self/clear_refs").write_text("5")
    began, before = time.perf_counter(), peak()
    work()
    return time.perf_counter() - began, peak() - before


def in_memory(rows):
    random = np.random.default_rng(0)
    orders = pd.DataFrame(
        {
            "shop": random.integers(1000, size=rows),
            "city": pd.Series(["Oslo", "Malmö", "Lyon", "Brno"]).array.take(
                random.integers(4, size=rows)
            ),
            "sold": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(1500, size=rows), "D"),
            "units": random.integers(100, size=rows),
            "net": random.random(rows),
        }
    )
    frames = {
        "orders": orders,
        "shops": pd.DataFrame({"shop": range(1000), "land": list("ab") * 500}),
    }
    agent, bare = Agent(), duckdb.connect()
    for name, frame in frames.items():
        bare.register(name, frame)
    print(f"{rows:,} rows, {orders.memory_usage(deep=True).sum() / 1e6:.0f} MB")
    for label, query in QUERIES.items():
        sides = (
            lambda q=query: agent.call("sql", {"query": q}, frames).value.shape,
            lambda q=query: bare.sql(q).df(),
        )
        rounds = [[timed(side) for side in sides] for _ in range(ROUNDS + 1)]
        ours, theirs = np.median(rounds[1:], axis=0)[:, 0]
        ratio = statistics.median(one[0] / other[0] for one, other in rounds[1:])
        added = np.max(rounds, axis=0)[0, 1] / 1e6
        print(
            f"  {label}: {ratio:.2f} times ({ours * 1e3:.0f} ms against "
            f"{theirs * 1e3:.0f}), {added:.0f} MB added"
        )
    seconds, added = timed(lambda: describe_inputs(frames, {}, ["net by city"]))
    print(f"  describing: {seconds:.2f} s, {added / 1e6:.0f} MB added")


def make_parquet(path, size):
    """Random floats, which do not compress."""
    random, rows, writer = np.random.default_rng(0), 500_000, None
    while not writer or path.stat().st_size < size:
        table = pa.table(
            {"shop": random.integers(1000, size=rows), **{c: random.random(rows) for c in "abcd"}}
        )
        writer = writer or pyarrow.parquet.ParquetWriter(
            path, table.schema, use_dictionary=["shop"]
        )
        writer.write_table(table)
    writer.close()


def job(side, task, path):
    target = f"{path}.out.parquet"
    query, big = GROUPED if task == "group" else FILTERED, read_table(path, lazy=True)
    began = time.perf_counter()
    if side == "bare":
        result = duckdb.sql(query)
        result.fetchall() if task == "group" else result.write_parquet(target)
    else:
        agent = Agent(approve=lambda call: True)
        result = agent.call("sql", {"query": query}, {"big": big}).value
        if task == "write":
            assert agent.call("write_table", {"frame": "t", "path": target}, {"t": result}).value
        assert task == "write" or len(result) == 1000
    print(time.perf_counter() - began, peak())
    Path(target).unlink(missing_ok=True)


def capped(side, task, path):
    """In a process that is killed if it passes the cap."""
    command = [sys.executable, Path(__file__).resolve(), "--job", side, task, path.name]
    with psutil.Popen(command, cwd=path.parent, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            if side == "ours" and process.memory_info().rss > CAP:
                process.kill()
                sys.exit(f"The {task} passed the cap.")
            time.sleep(0.02)
        return [*map(float, process.stdout.read().split())]


def beyond_memory(size, folder):
    make_parquet(path := Path(folder, "big.parquet"), size)
    print(f"{path.stat().st_size / 1e9:.1f} GB of Parquet")
    for task in ("group", "write"):
        (ours, held), (theirs, bare_held) = (capped(side, task, path) for side in ("ours", "bare"))
        print(
            f"  {task}: {ours / theirs:.2f} times ({ours:.1f} s against {theirs:.1f}), "
            f"peak {held / 1e6:.0f} MB against {bare_held / 1e6:.0f}"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        job(*sys.argv[2:])
        sys.exit()
    for rows in (1_000_000, 10_000_000):
        in_memory(rows)
    with tempfile.TemporaryDirectory(dir=next(iter(sys.argv[1:]), None)) as folder:
        for size in (0.4 * CAP, 4 * CAP):
            beyond_memory(size, folder)
