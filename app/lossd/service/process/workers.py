"""How many workers to start."""

import math
import os
from pathlib import Path

WORKER_BYTES = 4 << 30
"""The memory that one worker may need at the default limits."""

# Each worker may need gigabytes, so a large machine gets more only when the operator asks.
_MOST_BY_DEFAULT = 8


def default_workers(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """One for each CPU that this process may run on, within a container's CPU and memory limits."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _limit(cgroup, ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])
    memory = _limit(cgroup, ["memory.max"], ["memory/memory.limit_in_bytes"])
    return max(1, math.floor(min(cpus or 1, quota, memory / WORKER_BYTES, _MOST_BY_DEFAULT)))


def _limit(cgroup: Path, version_2: list[str], version_1: list[str]) -> float:
    """The amount that a control group's files give, over its period if they give one."""
    for files in (version_2, version_1):
        try:
            amount, *period = " ".join((cgroup / name).read_text() for name in files).split()
        except OSError:
            continue
        return math.inf if amount in ("max", "-1") else int(amount) / math.prod(map(int, period))
    return math.inf
