"""The slow way with a block of an array: Python values of any mix of types, gaps included."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from lossd.errors import quote
from lossd.kernel.blocks import Array

EXACT_INTEGERS = 2.0**53
# The states of a value that is not as it should be.
MISSING, NOT_A_NUMBER, EMPTY_LIST = 1, 2, 3

_TYPES = {kind: code for code, kind in enumerate((float, int, bool, str, type(None), list))}


def flatten(values: list[Any]) -> Iterator[Any]:
    """An empty list is given as a value, so that positions agree with the outline."""
    for value in values:
        if isinstance(value, list) and value:
            yield from flatten(value)
        else:
            yield value


def is_exact_number(value: Any) -> bool:
    """Whether it is a number that float64 tells from its neighbours, as a name must be."""
    return type(value) in (int, float) and abs(value) < EXACT_INTEGERS


def read(values: list[Any], may_name: bool) -> tuple[Array | list[Any], Array]:
    """The values as float64, as booleans or, if names, as a list; and each one's state, or 0.

    If all are absent they are int8, which joins either sort of array.
    """
    types = np.frombuffer(bytes(map(_TYPES.__getitem__, map(type, values))), np.int8)
    objects, is_number = np.fromiter(values, object, len(values)), types <= _TYPES[int]
    numbers, states = np.zeros(len(values)), np.zeros(len(values), np.int8)
    numbers[is_number] = _as_floats(objects[is_number])
    states[types == _TYPES[list]] = EMPTY_LIST
    states[(types == _TYPES[type(None)]) | (np.isnan(numbers) & may_name)] = MISSING
    is_present = states == 0
    if not is_present.any():
        return np.zeros_like(states), states
    if not may_name:
        texts = np.flatnonzero(types == _TYPES[str])
        for word, number in (("Infinity", math.inf), ("-Infinity", -math.inf)):
            found = texts[objects[texts] == word]
            numbers[found], is_number[found] = number, True
        states[is_present & ~is_number] = NOT_A_NUMBER
    if (types[is_present] == _TYPES[bool]).all():
        return objects.astype(np.bool_), states
    if not may_name or (is_number & (np.abs(numbers) < EXACT_INTEGERS))[is_present].all():
        return numbers, states
    objects[~is_present] = ""
    return objects.tolist(), states


def _as_floats(numbers: Array) -> Array:
    try:
        return numbers.astype(np.float64)
    except OverflowError:
        # As text, an integer past 1e308 is read as infinity.
        return np.array([float(str(number)) for number in numbers])


def describe(value: Any, may_name: bool) -> str:
    if isinstance(value, str):
        return (
            f"{quote(value)} is text, not a number; send numbers without quotes, and infinity as "
            '"Infinity" or "-Infinity"'
        )
    mend = "; send 1 or 0" if isinstance(value, bool) else ""
    return f"{json.dumps(value)} is not a number{' or a name' if may_name else ''}{mend}"
