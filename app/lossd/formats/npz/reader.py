"""Read what `numpy.savez` and `savez_compressed` write. Nothing is ever unpickled."""

import math
import re
import struct
from collections.abc import Mapping
from typing import Any
from zipfile import BadZipFile

import numpy as np
from isal.igzip_lib import IsalError

from lossd.errors import Error, InvalidError, Path, UnreadableError, quote
from lossd.formats.binding.binder import bind
from lossd.formats.document import Body, Document, Selection
from lossd.formats.npz.archive import list_members, read_member
from lossd.formats.source import AS_NAMES, Budget, Reading, Source
from lossd.inputs.names import Column
from lossd.inputs.roles import Fields
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK, Limits

_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 4096
_FAULTS: Any = (
    BadZipFile,
    IsalError,
    NotImplementedError,
    OverflowError,
    TypeError,
    ValueError,
    struct.error,
)
# NumPy's own reader evaluates the header as Python, which is slower and fails in more ways.
_TYPE = re.compile(rb"'descr': *'([<>|=]?(?:[biufSU][1-9]\d{0,8}|O))'")
_ORDER = re.compile(rb"'fortran_order': *(True|False)")
_SHAPE = re.compile(rb"'shape': *\(((?:\d{1,18}L?(?:, *|(?=\))))*)\)")


def read_npz(body: Body, selection: Selection, fields: Fields, limits: Limits) -> Document:
    return bind(_Npz(body, limits), selection, fields, limits)


class _Npz(Source):
    noun = "array"

    def __init__(self, body: Body, limits: Limits) -> None:
        if body.startswith(_MAGIC):
            raise UnreadableError("The body is one .npy array; save it by name, with numpy.savez.")
        try:
            self._members = list_members(body, limits)
        except Error:
            raise
        except _FAULTS:
            raise UnreadableError(
                "The body is not a whole .npz file: it is cut short, or not a zip archive."
            ) from None
        self._body, self._budget = body, Budget(limits)
        self._arrays: dict[int, Array] = {}
        self.names = [member.filename.removesuffix(".npy") for member in self._members]

    def load(self, wanted: Mapping[int, Reading]) -> None:
        for position in wanted:
            try:
                content = read_member(self._body, self._members[position], self._budget)
                self._arrays[position] = _read_npy(content, self._budget)
            except Error:
                raise
            except _FAULTS as error:
                raise UnreadableError(
                    f"The array {quote(self.names[position])} of the .npz file cannot be read: "
                    f"{str(error)[:200]}."
                ) from None

    def column(self, position: int, reading: Reading) -> Column:
        array = self._arrays[position]
        if array.ndim > MAX_RANK:
            raise InvalidError(f"nests more than {MAX_RANK} deep")
        if array.dtype.kind in "iuf" or (array.dtype.kind == "b" and reading not in AS_NAMES):
            return array
        from lossd.formats.tables.text import read_numpy_text

        return read_numpy_text(array, reading)

    def place(self, index: Path) -> str:
        return f"index {list(index)}"


def _read_npy(content: memoryview, budget: Budget) -> Array:
    """The array in C order and this machine's byte order: a view, if it was saved so."""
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
    budget.spend_numbers(math.prod(shape))
    array = np.frombuffer(content, dtype, offset=start)
    array = array.reshape(shape, order="F" if order[1] == b"True" else "C")
    if dtype.kind == "b":
        return np.ascontiguousarray(array.view(np.uint8) != 0)
    is_long = dtype.kind == "f" and dtype.itemsize > 8
    with np.errstate(all="ignore"):
        return np.asarray(array, np.float64 if is_long else dtype.newbyteorder("="), "C")
