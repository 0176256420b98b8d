"""Process-wide settings that a worker wants and a library must not impose."""

import ctypes
import gc
import os
import platform
import sys
from importlib.abc import MetaPathFinder

from lossd.service.settings import MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class _WithoutPandas(MetaPathFinder):
    """pyarrow imports pandas wherever it is installed, which would stall a request for nothing."""

    def find_spec(self, fullname: str, *_: object, **__: object) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("lossd does not use pandas", name=fullname)


def tune_process() -> None:
    # Arrow's own allocator would keep a second heap beside the one that is tuned below.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    sys.meta_path.insert(0, _WithoutPandas())
    import pyarrow as pa

    # A worker is one core's worth of work.
    pa.set_cpu_count(1)
    pa.set_io_thread_count(1)
    # Otherwise a SIGTERM during a read would cancel a request that the server means to finish.
    pa.enable_signal_handlers(False)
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
