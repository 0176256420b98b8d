"""The child: it reads one body after another under a cap on its memory, until its parent goes."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from functools import lru_cache
from typing import Any, NoReturn

import psutil

from lossd.errors import Error
from lossd.formats.document import Selection
from lossd.formats.registry import READERS
from lossd.limits import Limits
from lossd.service.unpacking.channel import Channel

OVER_THE_CAP = 113
"""The child's exit status when a file takes too much memory or time."""

_MOST_CPU_SECONDS = 60
_WATCH_SECONDS = 0.05
# Room for the readers' libraries, which load on first use.
_LIBRARY_BYTES = 192 << 20
# A number is held as it is unpacked, and again beside those of other columns.
_BYTES_PER_NUMBER = 16

# The binder remembers its plans by the identity of the fields.
_fields_from = lru_cache(maxsize=128)(pickle.loads)


class _Cap:
    """Linux refuses an allocation past the cap. Elsewhere a thread soon sees it, and ends us."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._start = self._process.memory_info()
        self._room, self._deadline = sys.maxsize, float("inf")
        threading.Thread(target=self._watch, args=[self._process.parent()], daemon=True).start()

    def allow(self, body_bytes: int, limits: Limits) -> None:
        unpacked = 2 * limits.body_bytes + _BYTES_PER_NUMBER * limits.numbers
        self._room = _LIBRARY_BYTES + 2 * body_bytes + unpacked
        self._deadline = time.process_time() + _MOST_CPU_SECONDS
        if sys.platform == "linux":
            self._limit_data(min(self._start.data + self._room, sys.maxsize))

    def lift(self) -> None:
        self._room, self._deadline = sys.maxsize, float("inf")
        if sys.platform == "linux":
            self._limit_data(sys.maxsize)

    def _limit_data(self, size: int) -> None:
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        is_open = most == resource.RLIM_INFINITY
        resource.setrlimit(resource.RLIMIT_DATA, (size if is_open else min(size, most), most))

    def _watch(self, parent: psutil.Process | None) -> NoReturn:
        # On Windows an orphan keeps its parent's id, and elsewhere a dead parent may linger.
        while parent and parent.is_running() and parent.pid == os.getppid():
            growth = self._process.memory_info().rss - self._start.rss
            if growth > self._room or time.process_time() > self._deadline:
                os._exit(OVER_THE_CAP)
            time.sleep(_WATCH_SECONDS)
        os._exit(0)


def _read(
    cap: _Cap, media_type: str, body: Any, selection: Selection, fields: bytes, limits: Limits
) -> Any:
    read: Any = READERS[media_type]
    cap.allow(len(body), limits)
    try:
        return read(memoryview(body).obj, selection, _fields_from(fields), limits)
    except Error as refusal:
        return refusal.with_traceback(None)
    except MemoryError:
        os._exit(OVER_THE_CAP)
    except Exception:
        return RuntimeError(traceback.format_exc())
    finally:
        cap.lift()


def main() -> None:
    """The one argument, where the system has shared memory, is the descriptor of its file."""
    # A signal to stop may reach every process of the service, and a read must outlast it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        # A core dump would leave a caller's file on disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # The parent reads our complaints only once we are dead.
        os.set_blocking(sys.stderr.fileno(), False)
    cap = _Cap()
    channel = Channel(sys.stdin.buffer, sys.stdout.buffer, next(map(int, sys.argv[1:]), None))
    try:
        channel.send("ready")
        while True:
            channel.send(_read(cap, *channel.receive()))
    except (EOFError, BrokenPipeError):
        os._exit(0)
