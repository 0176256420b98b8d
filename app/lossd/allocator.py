"""A setting for a process that is lossd's own. A library must not impose it."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_freed_memory(most_bytes: int) -> None:
    """glibc hands large blocks back to the kernel at once, and faulting them in again can be a
    third of the work. This keeps a bounded amount, in one heap for all threads."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, most_bytes)
        mallopt(_M_ARENA_MAX, 1)
