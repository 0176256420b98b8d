"""Read what `numpy.savez` and `savez_compressed` write. Nothing is ever unpickled."""

import math
import re
import struct
from collections.abc import Iterator

import numpy as np

from lossd.errors import Error, UnreadableError, quote
from lossd.formats.archive import FAULTS, list_members, read_member
from lossd.formats.arrays import Arrays
from lossd.formats.batches import Cutting
from lossd.formats.binding.binder import bind
from lossd.formats.document import Document, Mapped, Selection
from lossd.formats.source import Source
from lossd.inputs.roles import Fields
from lossd.kernel.blocks import Array
from lossd.limits import UNLIMITED, Limits

_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 4096
# NumPy's own reader evaluates the header as Python, which is slower and fails in more ways.
_TYPE = re.compile(rb"'descr': *'([<>|=]?(?:[biufSU][1-9]\d{0,8}|O))'")
_ORDER = re.compile(rb"'fortran_order': *(True|False)")
_SHAPE = re.compile(rb"'shape': *\(((?:\d{1,18}L?(?:, *|(?=\))))*)\)")


def read_npz(body: Mapped, selection: Selection, fields: Fields, limits: Limits) -> Document:
    return bind(_Npz(body, limits), selection, fields, limits)


def npz_blocks(body: Mapped, cutting: Cutting) -> Iterator[Source]:
    return _Npz(body, UNLIMITED).blocks(cutting)


class _Npz(Arrays):
    def __init__(self, body: Mapped, limits: Limits) -> None:
        if body[: len(_MAGIC)] == _MAGIC:
            raise UnreadableError("The file is one .npy array; save it by name, with numpy.savez.")
        try:
            self._members = list_members(body, limits)
        except Error:
            raise
        except FAULTS:
            raise UnreadableError(
                "The file is not a whole .npz file: it is cut short, or not a zip archive."
            ) from None
        self._body = body
        super().__init__([member.filename.removesuffix(".npy") for member in self._members], limits)

    def view(self, position: int) -> Array:
        try:
            return _read_npy(read_member(self._body, self._members[position], self._budget))
        except Error:
            raise
        except FAULTS as error:
            raise UnreadableError(
                f"The array {quote(self.names[position])} of the .npz file cannot be read: "
                f"{str(error)[:200]}."
            ) from None


def _read_npy(content: memoryview) -> Array:
    if content[: len(_MAGIC)] != _MAGIC or len(content) < 12:
        raise ValueError("it is not an .npy array")
    size = struct.Struct("<H" if content[len(_MAGIC)] == 1 else "<I")
    start = 8 + size.size + size.unpack_from(content, 8)[0]
    header = bytes(content[8 + size.size : min(start, _LONGEST_HEADER)])
    code, order, lengths = _TYPE.search(header), _ORDER.search(header), _SHAPE.search(header)
    if not (code and order and lengths):
        raise ValueError("its header is not that of an array of real numbers, booleans or text")
    if code[1].endswith(b"O"):
        raise ValueError(
            "it holds pickled Python objects, which are never loaded; convert it with "
            "astype(float) or astype(str)"
        )
    dtype = np.dtype(code[1].decode())
    shape = tuple(map(int, re.findall(rb"\d+", lengths[1]))) or (1,)
    if math.prod(shape) * dtype.itemsize != len(content) - start:
        raise ValueError("its data is not of the size that its header declares")
    array = np.frombuffer(content, dtype, offset=start)
    return array.reshape(shape, order="F" if order[1] == b"True" else "C")
