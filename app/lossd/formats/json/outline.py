"""An array's outline is its brackets and commas alone. It settles shape and position."""

import numpy as np

from lossd.errors import InvalidError, Path
from lossd.formats.document import Body
from lossd.kernel.blocks import Array

OPEN, CLOSE, COMMA, QUOTE, BRACE = b'[],"{'


def marks_in(window: Body, minds_quotes: bool) -> tuple[Array, Array]:
    """The positions and bytes of the brackets, braces and commas; if asked, not those in text."""
    has_text = minds_quotes and b'"' in window
    if has_text and b"\\" in window:
        window = window.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(window, np.uint8)
    is_mark = (codes == COMMA) | (codes == OPEN) | (codes == CLOSE)
    if b"{" in window:
        is_mark |= codes == BRACE
    positions = np.flatnonzero(is_mark | (codes == QUOTE) if has_text else is_mark)
    if has_text:
        is_quote = codes.take(positions) == QUOTE
        positions = positions.compress(~(np.logical_xor.accumulate(is_quote) | is_quote))
    return positions, codes.take(positions)


def depths(marks: Array) -> Array:
    """How many lists are open after each mark, relative to the start."""
    steps = (marks == OPEN).view(np.int8) - (marks == CLOSE).view(np.int8)
    return np.cumsum(steps, dtype=np.int8)


def index_after(outline: bytes | bytearray) -> tuple[int, ...]:
    """The index of the item that comes next after the start of an outline."""
    marks = np.frombuffer(bytes(outline), np.uint8)
    levels = depths(marks)
    index = []
    for level in range(1, levels[-1] + 1):
        here = marks[levels == level].tobytes()
        index.append(here.count(b",", here.rfind(b"[")))
    return tuple(index)


def index_of_value(outline: bytes | bytearray, position: int) -> tuple[int, ...]:
    """The index of the value at a flat position, which the outline must reach."""
    commas = np.flatnonzero(np.frombuffer(bytes(outline), np.uint8) == COMMA)
    end = commas[position - 1] + 1 if position else 0
    while outline[end : end + 1] == b"[":
        end += 1
    return index_after(outline[:end])


def shape_of(outline: bytearray, path: Path) -> tuple[int, ...]:
    """Take the shape from each axis's first item, and hold the whole outline to it."""
    rank = len(outline[:8]) - len(outline[:8].lstrip(b"["))
    shape: tuple[int, ...] = ()
    item = b""
    for level in range(rank, 0, -1):
        closers = b"]" * (rank - level + 1)
        found = outline.find(closers)
        end = found + len(closers) if found >= 0 else len(outline)
        length = -((level - end) // (len(item) + 1))
        expected = b"[" + (item + b",") * (length - 1) + item + b"]"
        if not outline.startswith(expected, level - 1):
            raise _ragged(outline, b"[" * (level - 1) + expected, path)
        shape, item = (length, *shape), expected
    return shape


def rows_of(outline: bytearray, path: Path) -> tuple[Array, Array, tuple[int, ...]] | None:
    """Take the innermost lists as rows, of any length. None if they are not all as deep.

    This gives each value's row, whether it stands alone in place of a row, and the rows' shape.
    """
    marks = np.frombuffer(outline, np.uint8)
    levels = depths(marks)
    rank, starts = levels.max(), np.append(0, np.flatnonzero(marks == COMMA))
    value_levels = np.maximum.reduceat(levels, starts)
    if rank < 2 or value_levels.min() < rank - 1:
        return None
    outer = marks[levels + (marks == CLOSE) < rank]
    rows = np.cumsum(levels[starts] < rank) - 1
    return rows, value_levels < rank, shape_of(bytearray(outer), path)


def _ragged(outline: bytearray, expected: bytes, path: Path) -> InvalidError:
    size = min(len(outline), len(expected))
    actual, wanted = (np.frombuffer(marks, np.uint8, size) for marks in (outline, expected))
    at = int((actual != wanted).argmax())
    index = index_after(outline[:at])
    if OPEN in (outline[at], expected[at]):
        problem = "is nested to another depth than the first item"
    else:
        problem = f"is {'shorter' if outline[at] == CLOSE else 'longer'} than the first row"
        index = index[:-1]
    return InvalidError(f"{problem}; arrays must be rectangular", *path, *index)
