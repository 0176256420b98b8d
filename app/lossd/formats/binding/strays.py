"""Tell a class that never occurs from a column that merely fits the same pattern."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from lossd.formats.binding.choice import Choice
from lossd.formats.binding.columns import ColumnReader
from lossd.inputs.flaws import Flawed, ReadColumn, values_of
from lossd.inputs.names import folded
from lossd.kernel.blocks import Array, Floats

_SAMPLE_ROWS, _SAMPLE_CELLS = 4_096, 1 << 20
_MOST_STRAYS = 32
_ENOUGH_ROWS, _STRONG_CORRELATION = 20, 0.7
_ROUNDING = 1e-6
# Rounded probabilities may sum to 1 only roughly.
_ROUGH_SUM = 0.05

_INTEGER = re.compile(r"[-+]?\d+")
_STATISTIC = re.compile(
    r"(arg_?)?(max|min)(imum)?|mean|avg|average|median|sum|total|std(_?dev)?|sd|var(iance)?|range"
    r"|norm|entropy|margin|gap|diff|lse|log_?sum_?exp|top_?(\d+|k)|best|conf(idence)?"
    r"|pred(ict(ed|ion)?)?|label|class|target|weight|count|id|idx|index|loss"
)


def is_text(column: ReadColumn) -> bool:
    """Whether a column read as numbers holds words. With one number it is numbers, and at fault."""
    if isinstance(column, Flawed):
        return bool(column.is_flawed.all() and not column.is_missing.all())
    return isinstance(column, np.ndarray) and column.dtype.kind == "b"


def sample_rows(choice: Choice, reader: ColumnReader) -> Floats | None:
    """Some rows of the columns side by side, without gaps. None if they make no matrix."""
    width = len(choice.positions)
    count = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // width, 16))
    if (matrix := reader.matrix(choice)) is not None:
        return _without_gaps(matrix[:count].astype(np.float64))
    columns = [reader.read(choice, at) for at in range(width)]
    if len({column.shape for column in columns}) > 1:
        return None
    rows = np.empty((min(count, columns[0].size), width))
    for at, column in enumerate(columns):
        if not isinstance(values := values_of(column), np.ndarray):
            return None
        rows[:, at] = values.flat[:count]
        if isinstance(column, Flawed):
            rows[column.is_flawed[:count], at] = np.nan
    return _without_gaps(rows)


def _without_gaps(rows: Floats) -> Floats:
    # A row of zeros is padding.
    sample: Floats = rows[~np.isnan(rows).any(axis=1) & rows.any(axis=1)]
    return sample


@np.errstate(all="ignore")
def spoiling_the_sum(rows: Floats, suspects: Sequence[int]) -> set[int]:
    """The suspect columns without which the rows sum to 1, if they do not with them."""
    if np.abs(rows.sum(axis=1) - 1).max(initial=0) <= _ROUNDING:
        return set()
    is_probability: Any = ((rows >= -_ROUGH_SUM) & (rows <= 1 + _ROUGH_SUM)).all(axis=0)
    dropped = {at for at in suspects if not is_probability[at]}
    excess = np.delete(rows, list(dropped), axis=1).sum(axis=1) - 1
    places = np.array([at for at in suspects if is_probability[at]], np.intp)
    # Adding one of these to the excess drops its column; once negated, it takes the column back.
    moves = -rows[:, places]
    is_out = np.zeros(len(places), np.bool_)
    for _ in range(_MOST_STRAYS if len(places) else 0):
        errors = np.square(excess[:, None] + moves).sum(axis=0)
        best = errors.argmin()
        if not errors[best] < excess @ excess:
            break
        excess = excess + moves[:, best]
        moves[:, best] *= -1
        is_out[best] ^= True
    if not np.abs(excess).max() <= _ROUGH_SUM:
        return set()
    # Dropping a rare class can cancel a little rounding by chance. A stray does far more harm.
    is_harmful = np.square(excess[:, None] + moves).sum(axis=0) > 4 * (excess @ excess)
    return dropped | set(places[is_out & is_harmful].tolist())


@np.errstate(all="ignore")
def move_together(choice: Choice, reader: ColumnReader) -> bool:
    rows = sample_rows(choice, reader)
    if rows is None or len(rows) < _ENOUGH_ROWS:
        return False
    return bool(np.min(np.corrcoef(rows.T)) > _STRONG_CORRELATION)


def plainly_no_class(stems: Sequence[str], rows: Floats, suspects: Sequence[int]) -> dict[int, str]:
    """The suspect columns of logits that are plainly not a class, each with the reason."""
    words = [
        at for at, stem in enumerate(stems) if not (stem.isdecimal() or _INTEGER.fullmatch(stem))
    ]
    odd_one = words if len(words) == 1 and len(stems) > 2 else []
    copies = _copies_of_largest(rows).tolist()
    reasons = {}
    for at in suspects:
        if not stems[at].isdigit() and _STATISTIC.fullmatch(folded(stems[at])):
            reasons[at] = "is named like a statistic"
        elif at in odd_one:
            reasons[at] = "is the one word among numbered classes"
        elif copies[at]:
            reasons[at] = "repeats each row's largest score"
    return reasons


def _copies_of_largest(rows: Floats) -> Array:
    """Flags for the columns that always share a row's largest value with another."""
    is_top = rows == rows.max(axis=1, keepdims=True)
    # Where every score is the same, as an untrained model's are, no column stands out.
    is_telling = (is_top.sum(axis=1) > 1).all() and not is_top.all()
    flags: Array = is_top.all(axis=0) & is_telling
    return flags
