"""Objects over a pipe. An array's bytes go from its own memory, and are never part of a pickle."""

import pickle
import struct
from io import BufferedIOBase
from typing import IO, Any, cast

import cloudpickle  # type: ignore[import-untyped]

_SIZE = struct.Struct("<Q")


def send(pipe: IO[bytes], message: object) -> None:
    buffers: list[pickle.PickleBuffer] = []
    # Unlike pickle, this takes the closures by which a column describes its flaws.
    pickled = cloudpickle.dumps(message, 5, buffer_callback=buffers.append)
    parts = [memoryview(pickled), *(buffer.raw() for buffer in buffers)]
    pipe.write(struct.pack(f"<{1 + len(parts)}Q", len(parts), *map(len, parts)))
    pipe.writelines(parts)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises `EOFError` if the other end has gone."""
    (count,) = _SIZE.unpack(_read(pipe, _SIZE.size))
    sizes = _SIZE.iter_unpack(_read(pipe, count * _SIZE.size))
    pickled, *buffers = [_read(pipe, size) for (size,) in sizes]
    return pickle.loads(pickled, buffers=buffers)


def _read(pipe: IO[bytes], size: int) -> bytearray:
    memory = bytearray(size)
    if cast(BufferedIOBase, pipe).readinto(memory) < size:
        raise EOFError
    return memory
