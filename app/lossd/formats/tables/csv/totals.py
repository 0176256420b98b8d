"""Notice a spreadsheet's row of totals, which would otherwise be scored as one more record."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from lossd.formats.tables.buffers import Cells, to_numpy

_CAPTION = re.compile(rb'(?i)[,;|\t "]*+(grand )?(total|sum|summe|average|mean)s?[:" ]*+[,;|\t]')
# A spreadsheet saves the total as it shows it, which may be rounded.
_ROUNDING = 0.005


def ends_in_totals(last_line: bytes, columns: Sequence[Cells]) -> bool:
    """Whether the last row is captioned so, and holds the sum or mean of some column above it."""
    if not _CAPTION.match(last_line):
        return False
    numeric = (to_numpy(cells) for cells in columns if cells.type == pa.float64())
    with np.errstate(all="ignore"):
        return any(
            np.isclose([numbers[:-1].sum(), numbers[:-1].mean()], numbers[-1], _ROUNDING, 0).any()
            for numbers in numeric
            if numbers.size > 2
        )
