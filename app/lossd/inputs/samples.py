"""A few rows of a table's column, the same rows for every column."""

from collections.abc import Sequence
from typing import NamedTuple

from lossd.kernel.blocks import Floats


class ColumnSample(NamedTuple):
    numbers: Floats | None = None
    """One for each row, or a row of them for each; NaN where a cell is not a number.
    None unless most cells are."""
    names: Sequence[str] = ()
    """Each row's cell as a name, if the column has few enough values to be classes."""
    classes: Sequence[str] = ()
    """The classes that the cells themselves name, as lists of {label, score} do."""
