"""How many workers to start."""

from pathlib import Path

from lossd.cpus import usable_cpus

WORKER_BYTES = 4 << 30
"""The memory that one worker may need at the default limits."""

# Each worker may need gigabytes, so a large machine gets more only when the operator asks.
_MOST_BY_DEFAULT = 8


def default_workers(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """One for each CPU that this process may run on, within a container's CPU and memory limits."""
    workers = min(usable_cpus(cgroup), _MOST_BY_DEFAULT)
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # Versions 2 and 1 of cgroups.
        file = cgroup / name
        if file.exists() and (limit := file.read_text().strip()).isdigit():
            workers = min(workers, int(limit) // WORKER_BYTES)
    return max(1, workers)
