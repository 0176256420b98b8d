"""The child: it reads one body after another under a cap on its memory, until its parent goes."""

import gc
import math
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any, NoReturn

import psutil

from lossd.errors import Error, TooLargeError
from lossd.formats.document import Selection
from lossd.formats.registry import READERS
from lossd.limits import Limits
from lossd.service.unpacking.channel import Channel

if sys.platform != "win32":
    import resource

OVER_THE_CAP = 113
"""The child's exit status when a file takes too much memory or time."""

_MOST_CPU_SECONDS = 60
_WATCH_SECONDS = 0.05
# Room for the readers' libraries, which load on first use.
_LIBRARY_BYTES = 192 << 20
# A number is held as it is unpacked, and again beside those of other columns.
_BYTES_PER_NUMBER = 16
_CODEC_BYTES = 16 << 20

_PROCESS = psutil.Process()
# The binder remembers its plans by the identity of the fields.
_fields_from = lru_cache(maxsize=128)(pickle.loads)


class _Watch:
    """Ends the process when its parent goes, or when a read takes too much memory or time."""

    def __init__(self) -> None:
        self._start = _PROCESS.memory_info()
        self._room, self._deadline = sys.maxsize, math.inf
        threading.Thread(target=self._watch, args=[_PROCESS.parent()], daemon=True).start()

    @contextmanager
    def allowing(self, room: int) -> Iterator[None]:
        self._room, self._deadline = room, time.process_time() + _MOST_CPU_SECONDS
        try:
            with _capped(room, self._start):
                yield
        finally:
            self._room, self._deadline = sys.maxsize, math.inf

    def _watch(self, parent: psutil.Process | None) -> NoReturn:
        # On Windows an orphan keeps its parent's id, and elsewhere a dead parent may linger.
        while parent and parent.is_running() and parent.pid == os.getppid():
            growth = _PROCESS.memory_info().rss - self._start.rss
            if growth > self._room or time.process_time() > self._deadline:
                os._exit(OVER_THE_CAP)
            time.sleep(_WATCH_SECONDS)
        os._exit(0)


@contextmanager
def _capped(room: int, memory: Any) -> Iterator[None]:
    """Have Linux refuse an allocation past this room. Other systems have only the watch."""
    if sys.platform != "linux":
        yield
        return
    before, most = resource.getrlimit(resource.RLIMIT_DATA)
    outer = sys.maxsize if before == resource.RLIM_INFINITY else before
    resource.setrlimit(resource.RLIMIT_DATA, (min(memory.data + room, outer), most))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (before, most))


class _CappedLimits(Limits):
    def unpacking(self) -> AbstractContextManager[object]:
        return _capped(self.body_bytes + _CODEC_BYTES, _PROCESS.memory_info())


def _read(
    watch: _Watch, media_type: str, body: Any, selection: Selection, fields: bytes, limits: Limits
) -> Any:
    read: Any = READERS[media_type]
    room = _LIBRARY_BYTES + 2 * (len(body) + limits.body_bytes) + _BYTES_PER_NUMBER * limits.numbers
    limits = _CappedLimits(limits.body_bytes, limits.numbers, limits.json_answer_numbers)
    try:
        with watch.allowing(room):
            return read(memoryview(body).obj, selection, _fields_from(fields), limits)
    except Error as refusal:
        return refusal.with_traceback(None)
    except MemoryError:
        return over_the_cap()
    except Exception:
        return RuntimeError(traceback.format_exc())


def over_the_cap() -> TooLargeError:
    return TooLargeError(
        "The file takes more memory or time to unpack than the limits allow. Send it in shards."
    )


def main() -> None:
    """The one argument, where the system has shared memory, is the descriptor of its file."""
    # A signal to stop may reach every process of the service, and a read must outlast it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if sys.platform != "win32":
        # A core dump would leave a caller's file on disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # The parent reads our complaints only once we are dead.
        os.set_blocking(sys.stderr.fileno(), False)
    # A wide file makes many objects and no cycles, and the collector would keep walking them.
    gc.set_threshold(100_000)
    watch = _Watch()
    channel = Channel(sys.stdin.buffer, sys.stdout.buffer, next(map(int, sys.argv[1:]), None))
    try:
        channel.send("ready")
        while True:
            channel.send(_read(watch, *channel.receive()))
    except EOFError, BrokenPipeError:
        os._exit(0)
