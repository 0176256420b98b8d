"""Read safetensors: the length of a JSON header, the header, and then the arrays' bytes.

The format's own package copies each array, and has no NumPy type for BF16.
"""

import math
from collections.abc import Iterator
from typing import Any

import ml_dtypes
import numpy as np

from lossd.errors import InvalidError, UnreadableError, quote
from lossd.formats.arrays import Arrays
from lossd.formats.batches import Cutting
from lossd.formats.binding.binder import bind
from lossd.formats.document import Document, Mapped, Selection
from lossd.formats.json.values import decode_named
from lossd.formats.source import Source
from lossd.inputs.roles import Fields
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK, UNLIMITED, Limits

_LENGTH_BYTES = 8
_LONGEST_HEADER = 100_000_000
# A header takes about this many times its bytes, as Python objects.
_HEADER_GROWTH = 16
_DTYPES: dict[str, Any] = {
    "BOOL": "?",
    "BF16": ml_dtypes.bfloat16,
    **{f"F{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)},
}


def read_safetensors(
    body: Mapped, selection: Selection, fields: Fields, limits: Limits
) -> Document:
    return bind(_Safetensors(body, limits), selection, fields, limits)


def safetensors_blocks(body: Mapped, cutting: Cutting) -> Iterator[Source]:
    return _Safetensors(body, UNLIMITED).blocks(cutting)


class _Safetensors(Arrays):
    def __init__(self, body: Mapped, limits: Limits) -> None:
        length = int.from_bytes(body[:_LENGTH_BYTES], "little")
        if not 0 < length <= min(_LONGEST_HEADER, len(body) - _LENGTH_BYTES):
            raise _unreadable("it is cut short, or in another format")
        limits.check_bytes(length * _HEADER_GROWTH, "The header, once read,")
        self._data = memoryview(body)[_LENGTH_BYTES + length :]
        self._entries = _read_header(body[_LENGTH_BYTES : _LENGTH_BYTES + length], len(self._data))
        super().__init__(list(self._entries), limits)

    def view(self, position: int) -> Array:
        name = self.names[position]
        code, shape, (start, end) = self._entries[name]
        if code not in _DTYPES or len(shape) > MAX_RANK:
            raise InvalidError(
                f"the array {quote(name)} is {quote(code)} with {len(shape)} axes; save it with "
                f"at most {MAX_RANK}, as one of {', '.join(_DTYPES)}"
            )
        dtype = np.dtype(_DTYPES[code])
        if math.prod(shape) * dtype.itemsize != end - start:
            raise _unreadable(f"the array {quote(name)} is not of the size that it declares")
        flat = np.frombuffer(self._data[start:end], dtype)
        # An empty array may have any lengths beside its 0, even ones that NumPy cannot hold.
        return flat.reshape(shape) if flat.size and shape else flat


def _read_header(text: bytes | bytearray, size: int) -> dict[str, tuple[str, list[int], list[int]]]:
    """Each array's type, shape and span, in the order of their bytes."""
    try:
        header = decode_named(text.decode())
        entries = {
            name: (entry["dtype"], entry["shape"], entry["data_offsets"])
            for name, entry in header.items()
            if name != "__metadata__"
        }
        is_sound = all(_is_sound(*entry) for entry in entries.values())
    except ValueError, RecursionError, AttributeError, LookupError, TypeError:
        is_sound = False
    if not is_sound:
        raise _unreadable("its header is not a list of arrays, each named once")
    entries = dict(sorted(entries.items(), key=lambda item: item[1][2]))
    spans = [span for _, _, span in entries.values()]
    if [*(start for start, _ in spans), size] != [0, *(end for _, end in spans)]:
        raise _unreadable("its arrays do not fill it exactly; is it cut short, or two files?")
    return entries


def _is_sound(code: Any, shape: Any, span: Any) -> bool:
    are_counts = all(type(count) is int and 0 <= count < 2**63 for count in shape + span)
    return type(code) is str and are_counts and len(span) == 2 and span[0] <= span[1]


def _unreadable(cause: str) -> UnreadableError:
    return UnreadableError(f"The file cannot be read as safetensors: {cause}.")
