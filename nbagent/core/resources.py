"""How many cores and how much memory this process may really use."""

import math
import os
from pathlib import Path

import psutil

# A container sees the host's totals; its own limits are here.
_CGROUP = Path("/sys/fs/cgroup")


def _cgroup_words(name: str) -> list[str]:
    try:
        return (_CGROUP / name).read_text().split()
    except OSError:
        return []


def usable_cores() -> int:
    """Physical cores: a second thread on a core only slows matrix work down."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    quota = _cgroup_words("cpu.max")
    if quota and quota[0] != "max":
        limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(limits)


def available_memory() -> int:
    available: int = psutil.virtual_memory().available
    limit, statistics = _cgroup_words("memory.max"), _cgroup_words("memory.stat")
    if limit and limit[0] != "max" and "anon" in statistics:
        available = min(available, int(limit[0]) - int(statistics[statistics.index("anon") + 1]))
    return max(available, 0)
