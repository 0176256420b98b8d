"""The worker's side: hand a packed body to a child, and say what became of it."""

import os
import pickle
import re
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lossd.errors import TooLargeError, UnreadableError
from lossd.formats.document import Body, Document, Selection
from lossd.formats.registry import ARROW, FORM, PARQUET, WORKBOOK, is_packed_arrow
from lossd.inputs.roles import Fields, Role
from lossd.limits import Limits
from lossd.service.unpacking.channel import receive, send
from lossd.service.unpacking.child import OVER_THE_CAP

_COMMAND = (sys.executable, "-P", "-c", "from lossd.service.unpacking.child import main; main()")
_ENVIRONMENT = {
    # The other allocators, and each thread's stack, reserve memory that would count as used.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc keeps this much between files, which saves faulting it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_OUT_OF_MEMORY = re.compile(rb"bad_alloc|memory allocation of|MemoryError|Out of memory")
_PIPE_BYTES = 1 << 20

_idle: list["_Child"] = []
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


def _idle_child() -> "_Child":
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.end()
        return child
    return _Child()


class _Child:
    process: Any

    def __init__(self) -> None:
        popen: Any = subprocess.Popen
        self.process = popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
        )
        if sys.platform == "linux":
            import fcntl

            # A user may have only so many large pipes. Small ones are just slower.
            with suppress(PermissionError):
                for pipe in (self.process.stdin, self.process.stdout):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            receive(self.process.stdout)
        except EOFError:
            raise RuntimeError(f"The unpacking process did not start: {self.end()!r}") from None

    def ask(self, request: object) -> Any:
        try:
            send(self.process.stdin, request)
            return receive(self.process.stdout)
        except (EOFError, OSError):
            last_words = self.end()
        except BaseException:
            self.process.kill()
            self.end()
            raise
        # C++ and Rust abort when they are refused memory, and say so.
        if self.process.returncode == OVER_THE_CAP or _OUT_OF_MEMORY.search(last_words):
            raise TooLargeError(
                "The file takes more memory or time to unpack than the limits allow. "
                "Send it in shards."
            )
        raise UnreadableError("The file is damaged: its reader crashed on it.")

    def end(self) -> bytes:
        last_words: bytes = self.process.stderr.read()
        with suppress(OSError), self.process:
            pass
        self.process.wait()
        return last_words
