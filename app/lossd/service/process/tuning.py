"""Process-wide settings that a worker wants and a library must not impose."""

import ctypes
import gc
import os
import platform
import sys

from lossd.service.settings import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

# pyarrow reads these when it is loaded, so a worker that meets no table need never load it.
_ARROW_VARIABLES = {
    # Arrow's own allocator would keep a second heap beside the one that is tuned below.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # A worker is one core's worth of work.
    "OMP_NUM_THREADS": "1",
    "ARROW_IO_THREADS": "1",
}


def tune_process() -> None:
    for name, value in _ARROW_VARIABLES.items():
        os.environ.setdefault(name, value)
    if platform.libc_ver()[0] == "glibc":
        # glibc hands large blocks back to the kernel at once, and faulting them in again is a
        # third of a large request. This keeps a bounded amount, in one heap for all threads.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * MIB)
        mallopt(_M_TRIM_THRESHOLD, 384 * MIB)
        mallopt(_M_ARENA_MAX, 1)
    # The event loop waits this long for the interpreter at every read while a computation runs.
    sys.setswitchinterval(0.0005)
    # What exists now lives for ever, so the collector need not walk it again.
    gc.freeze()
