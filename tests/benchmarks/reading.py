"""read_table against pandas.read_csv with dates parsed: time, and peak memory, in one run.

usage: python tests/benchmarks/reading.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ROUNDS = 5
# Each in a process of its own, after a small read that does its imports.
PROGRAM = """
import json, re, sys, time
import nbagent, pandas
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
read = lambda path: {}
read(sys.argv[1])
began, before = time.perf_counter(), peak()
frame = read(sys.argv[2])
print(json.dumps([time.perf_counter() - began, peak() - before]))
"""
STYLES = {
    "clean": ({}, ""),
    "German": (
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"},
        ', sep=";", decimal=",", date_format="%d.%m.%Y"',
    ),
}


def orders(rows):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "customer": np.char.add("customer ", random.integers(50_000, size=rows).astype(str)),
            "city": random.choice(["Oslo", "Malmö", "Lyon", "Brno"], rows),
            "sold": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(1500, size=rows), "D"),
            "units": random.integers(100, size=rows),
            "net": random.integers(1_000_000, size=rows) / 100,
        }
    )


def measure(call, *paths):
    return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM.format(call), *paths]))


def compare(rows, style, folder):
    options, told = STYLES[style]
    paths = Path(folder, "small.csv"), Path(folder, "large.csv")
    for path, size in zip(paths, (50, rows), strict=True):
        orders(size).to_csv(path, index=False, **options)
    calls = "nbagent.read_table(path)", f'pandas.read_csv(path, parse_dates=["sold"]{told})'
    rounds = [[measure(call, *paths) for call in calls] for _ in range(ROUNDS)]
    ours, theirs = np.median(rounds, axis=0)
    ratio = statistics.median(one[0] / other[0] for one, other in rounds)
    print(
        f"{rows:,} rows, {style}: {ratio:.2f} times ({ours[0]:.2f} s against {theirs[0]:.2f} s), "
        f"peak {ours[1]:.0f} MB against {theirs[1]:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            for style in STYLES:
                compare(rows, style, folder)
