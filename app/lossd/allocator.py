"""glibc hands large blocks back to the kernel when they are freed, and faulting them in again can
take several times as long as the arithmetic on them."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BLOCK_BYTES = 30 << 20


def expect_large_blocks() -> None:
    """Free one large block, unread. glibc then reuses blocks up to that size, as it does in any
    program that has freed such an array, and a host's own settings still hold."""
    bytes(_LARGE_BLOCK_BYTES)


def keep_freed_memory(most_bytes: int) -> None:
    """Keep a bounded amount, in one heap for all threads. Only for a process of lossd's own."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, most_bytes)
        mallopt(_M_ARENA_MAX, 1)
