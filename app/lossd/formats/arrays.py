"""What .npz and safetensors share: named arrays, read whole or in slices of their first axis."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any

import numpy as np

from lossd.errors import InvalidError
from lossd.formats.batches import Cutting, batch_rows, is_whole
from lossd.formats.mapping import release
from lossd.formats.source import AS_NAMES, Budget, Reading, Source
from lossd.inputs.flaws import ReadColumn
from lossd.kernel.blocks import Array
from lossd.limits import MAX_RANK, Limits
lazy from lossd.formats.tables.text import read_numpy_text


class Arrays(Source):
    noun = "array"

    def __init__(self, names: list[str], limits: Limits) -> None:
        self.names, self._budget = names, Budget(limits)
        self._views: dict[int, Array] = {}
        self._rows = self._step = 0
        self._cutting: Cutting | None = None

    @abstractmethod
    def view(self, position: int) -> Array:
        """An array as it is stored, of any byte order and memory order."""

    def load(self, wanted: Mapping[int, Reading]) -> None:
        for at in wanted:
            if at not in self._views:
                self._views[at] = self.view(at)
                self._budget.spend_numbers(self._views[at].size)
        if self._cutting and not self.first_row:
            self._rows, self._step = _slicing([self._views[at] for at in wanted], self._cutting)

    def column(self, position: int, reading: Reading) -> ReadColumn:
        array = self._views[position]
        if array.ndim > MAX_RANK:
            raise InvalidError(f"nests more than {MAX_RANK} deep")
        if self._step and array.size > 1:
            array = array[self.first_row : self.first_row + self._step]
        array = _native(array)
        if array.dtype.kind in "SU" or (array.dtype.kind == "b" and reading in AS_NAMES):
            return read_numpy_text(array, reading)
        return array

    def blocks(self, cutting: Cutting) -> Iterator[Source]:
        """Each source must be bound before the next is asked for."""
        self._cutting = cutting
        yield self
        for row in range(self._step, self._rows, self._step or 1):
            cutting.reached(row / self._rows)
            for array in self._views.values():
                release(_memory_of(array))
            block = copy(self)
            block.first_row = row
            yield block


def _slicing(arrays: list[Array], cutting: Cutting) -> tuple[int, int]:
    """The length of the first axis and of a slice of it, or zeros if there is no call to cut."""
    arrays = [array for array in arrays if array.size > 1]
    if len({len(array) for array in arrays}) != 1:
        return 0, 0
    records, size = min(array.size for array in arrays), sum(array.nbytes for array in arrays)
    rows = len(arrays[0])
    if is_whole(records, size) or (cutting.are_rows_linked and records == rows):
        return 0, 0
    return rows, max(batch_rows(records, size) * rows // records, 1)


def _memory_of(array: Any) -> object:
    while isinstance(array, np.ndarray):
        array = array.base
    return getattr(array, "obj", array)


def _native(array: Array) -> Array:
    """In C order and this machine's byte order: a view, if it was saved so."""
    dtype = array.dtype
    if dtype.kind == "b":
        return np.ascontiguousarray(array.view(np.uint8) != 0)
    if dtype.isnative and dtype.itemsize <= 8:
        return np.ascontiguousarray(array)
    is_long = dtype.kind == "f" and dtype.itemsize > 8
    with np.errstate(all="ignore"):
        return np.asarray(array, np.float64 if is_long else dtype.newbyteorder("="), "C")
