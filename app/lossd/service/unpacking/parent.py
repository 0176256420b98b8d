"""The worker's side: hand a packed body to a child, and say what became of it."""

import ctypes
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from lossd.errors import UnreadableError
from lossd.formats.document import Body, Document, Selection
from lossd.formats.registry import ARROW, FORM, PARQUET, WORKBOOK, is_packed_arrow
from lossd.inputs.roles import Fields, Role
from lossd.limits import Limits
from lossd.service.unpacking.channel import WINDOW_BYTES, Channel
from lossd.service.unpacking.child import OVER_THE_CAP, over_the_cap

_HAS_MEMORY_FILES = sys.platform == "linux"
_MFD_CLOEXEC = 1
_COMMAND = (sys.executable, "-P", "-c", "from lossd.service.unpacking.child import main; main()")
_ENVIRONMENT = {
    # The other allocators, and each thread's stack, reserve memory that would count as used.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc keeps this much between files, which saves faulting it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    # Arrow reserves a whole block for each column of a CSV and then frees it. The scraps that glibc
    # caches would keep each block from being used again, and a wide file would pass the cap.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
}
_OUT_OF_MEMORY = re.compile(rb"bad_alloc|memory allocation of|MemoryError|Out of memory")

_idle: list[_Child] = []
"""Each thread that reads has a child to itself, so that a long read never holds up another."""


def is_packed(media_type: str, body: Body) -> bool:
    """Whether only a library knows how much a body unpacks to, and only once it has done so."""
    if media_type == ARROW:
        return bool(is_packed_arrow(body))
    return media_type in (PARQUET, WORKBOOK, FORM)


def read_in_child(
    media_type: str, body: Body, selection: Selection, fields: Fields, limits: Limits
) -> Document:
    """As the format's reader does. This waits for the child, so it is not for the event loop."""
    child = _idle_child()
    pickled_fields = _pickled(tuple(fields.items()))
    outcome = child.ask((media_type, pickle.PickleBuffer(body), selection, pickled_fields, limits))
    _idle.append(child)
    if isinstance(outcome, Document):
        return outcome
    try:
        raise outcome
    finally:
        # The error would refer to itself through this frame, and keep the body alive.
        del outcome


@lru_cache(maxsize=128)
def _pickled(roles: tuple[tuple[str, Role], ...]) -> bytes:
    return pickle.dumps(dict(roles))


def _idle_child() -> _Child:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.end()
        return child
    return _Child()


class _Child:
    def __init__(self) -> None:
        with _shared_file() as shared:
            passed = [] if shared is None else [shared]
            self.process: subprocess.Popen[bytes] = subprocess.Popen(
                [*_COMMAND, *map(str, passed)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | _ENVIRONMENT,
                pass_fds=passed,
                start_new_session=True,
            )
            self._channel = Channel(self.process.stdout, self.process.stdin, shared)
        try:
            self._channel.receive()
        except EOFError:
            raise RuntimeError(f"The unpacking process did not start: {self.end()!r}") from None

    def ask(self, request: object) -> Any:
        try:
            self._channel.send(request)
            return self._channel.receive()
        except EOFError, OSError:
            last_words = self.end()
        except BaseException:
            self.process.kill()
            self.end()
            raise
        # C++ and Rust abort when they are refused memory, and say so.
        if self.process.returncode == OVER_THE_CAP or _OUT_OF_MEMORY.search(last_words):
            raise over_the_cap()
        raise UnreadableError("The file is damaged: its reader crashed on it.")

    def end(self) -> bytes:
        """Wait for its end and close its pipes. Gives what it wrote to stderr."""
        return self.process.communicate()[1]


@contextmanager
def _shared_file() -> Iterator[int | None]:
    if not _HAS_MEMORY_FILES:
        yield None
        return
    # Conda's builds of Python have no `os.memfd_create`, though their C library does.
    with os.fdopen(ctypes.CDLL(None).memfd_create(b"lossd", _MFD_CLOEXEC), "r+b") as file:
        file.truncate(WINDOW_BYTES)
        yield file.fileno()
