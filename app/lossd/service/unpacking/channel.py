"""Objects between two processes: by a pair of pipes, with large arrays by shared memory."""

import pickle
import struct
from mmap import mmap
from typing import Any

lazy import cloudpickle  # type: ignore[import-untyped]

WINDOW_BYTES = 4 << 20

_SIZE = struct.Struct("<Q")
_LONGEST_PIPED = 1 << 15


class Channel:
    """The two ends take turns. If the other has gone, a call raises `EOFError` or `OSError`."""

    def __init__(self, incoming: Any, outgoing: Any, shared_file: int | None) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        # Copying through shared memory is several times as fast as a pipe.
        self._window = None if shared_file is None else memoryview(mmap(shared_file, WINDOW_BYTES))

    def send(self, message: object) -> None:
        parts = _pickled(message)
        self._outgoing.write(struct.pack(f"<{1 + len(parts)}Q", len(parts), *map(len, parts)))
        for part in parts:
            self._write(part)
        self._outgoing.flush()

    def receive(self) -> Any:
        (count,) = _SIZE.unpack(self._read_pipe(_SIZE.size))
        sizes = _SIZE.iter_unpack(self._read_pipe(count * _SIZE.size))
        pickled, *buffers = [self._read(size) for (size,) in sizes]
        return pickle.loads(pickled, buffers=buffers)

    def _write(self, part: memoryview) -> None:
        if self._window is None or len(part) <= _LONGEST_PIPED:
            self._outgoing.write(part)
            return
        for start in range(0, len(part), WINDOW_BYTES):
            piece = part[start : start + WINDOW_BYTES]
            self._window[: len(piece)] = piece
            self._hand_over_window()
            self._read_pipe(1)

    def _read(self, size: int) -> bytearray:
        if self._window is None or size <= _LONGEST_PIPED:
            return self._read_pipe(size)
        part = bytearray(size)
        for start in range(0, size, WINDOW_BYTES):
            self._read_pipe(1)
            memoryview(part)[start : start + WINDOW_BYTES] = self._window[: size - start]
            self._hand_over_window()
        return part

    def _hand_over_window(self) -> None:
        self._outgoing.write(b".")
        self._outgoing.flush()

    def _read_pipe(self, size: int) -> bytearray:
        part = bytearray(size)
        if self._incoming.readinto(part) < size:
            raise EOFError
        return part


def _pickled(message: object) -> list[memoryview]:
    """A pickle, and then the memory of each array, which it refers to and does not copy."""
    buffers: list[pickle.PickleBuffer] = []
    try:
        pickled = pickle.dumps(message, buffer_callback=buffers.append)
    except AttributeError, pickle.PicklingError:
        # A column with flaws describes them by closures, which only this slower pickler takes.
        buffers.clear()
        pickled = cloudpickle.dumps(message, buffer_callback=buffers.append)
    return [memoryview(pickled), *(buffer.raw() for buffer in buffers)]
