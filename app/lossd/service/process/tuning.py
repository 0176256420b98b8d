"""Process-wide settings that a worker wants and a library must not impose."""

import gc
import os
import sys

from lossd.allocator import keep_freed_memory
from lossd.service.settings import MIB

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
    keep_freed_memory(384 * MIB)
    # The event loop waits this long for the interpreter at every read while a computation runs.
    sys.setswitchinterval(0.0005)
    # What exists now lives for ever, so the collector need not walk it again.
    gc.freeze()
