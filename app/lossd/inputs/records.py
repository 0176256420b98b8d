"""Rules that hold between a request's arrays: shapes, weights and rows of a distribution."""

import math
from functools import reduce

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.arrays import ROW_SUM_TOLERANCE, refuse_first
from lossd.inputs.flaws import spread
from lossd.kernel.blocks import Array, Floats, extent, highest, is_within, lowest
from lossd.kernel.distribution import row_sums

Shape = tuple[int, ...]

# Fewer rows of logits might all look like distributions by chance.
_ENOUGH_ROWS = 20


def _without_column_axis(shape: Shape) -> Shape:
    return shape[:-1] if len(shape) > 1 and shape[-1] == 1 else shape


def same_records(first: Shape, second: Shape) -> bool:
    """Whether two shapes are equal, counting a column [n, 1] as the list [n]."""
    return first in (second, _without_column_axis(second)) or _without_column_axis(first) == second


def check_records(shape: Shape, expected: Shape, other: str, *path: str) -> None:
    """Refuse the array at a path unless it has the records of another."""
    if not same_records(shape, expected):
        detail = f"has shape {list(shape)}, but {other} has {list(expected)}; nothing is broadcast"
        raise InvalidError(detail, *path)


def check_per_record(shape: Shape, name: str, records: Shape) -> None:
    if not (same_records(shape, records) or same_records(shape, records[:1])):
        raise InvalidError(
            f"has shape {list(shape)}, but the records have {list(records)}; send one value for "
            "each record, or for each item of the first axis",
            name,
        )


def per_record(values: Array, name: str, records: Shape) -> Array:
    """Flat, from one value for each record or for each item of the first axis."""
    check_per_record(values.shape, name, records)
    size = math.prod(records)
    return values.ravel() if values.size == size else np.repeat(values, size // values.size)


def record_weights(
    weights: Array | None, records: Shape, counted: Array | None = None, allow_none: bool = False
) -> Floats | None:
    """One flat weight for each record, and 0 for those not counted. None if all are 1.

    With `allow_none` they may all be 0, as a shard's may.
    """
    flat = None
    if weights is not None:
        flat = np.asarray(per_record(weights, "weights", records), np.float64)
    if counted is not None:
        flags = np.repeat(counted, math.prod(records) // counted.size)
        flat = flags.astype(np.float64) if flat is None else flat * flags
    if flat is None or allow_none or flat.any():
        return flat
    if counted is not None and not counted.any():
        raise InvalidError("are all ignored or empty, so there is nothing to average", "labels")
    raise InvalidError("are 0 for every record, so there is nothing to average", "weights")


def counted_records(**factors: Array | None) -> Array | None:
    """Flags for the records that no factor gives 0. None if there is no factor.

    The factors are named after their fields: `weights`, `frequencies`, or flags for `labels`. Each
    has a value for every record or for every item of the first axis, as the flags then have.
    """
    sent = {name: factor for name, factor in factors.items() if factor is not None}
    if len(sent) < 2:
        return next((factor != 0 for factor in sent.values()), None)
    shape = max(sent.values(), key=np.size).shape
    flags = [per_record(factor != 0, name, shape) for name, factor in sent.items()]
    return reduce(np.logical_and, flags).reshape(shape)


def as_rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])


def refuse_row(is_wrong: Array, array: Array, detail: str, *path: str) -> None:
    """Refuse the first wrong row of an array of shape [..., K], given one flag a row."""
    refuse_first(is_wrong.reshape(array.shape[:-1]), lambda _: detail, *path)


def row_sum_error(probabilities: Array, counted: Array | None, *path: str) -> float:
    """The furthest that a counted row's sum is from 1. A row beyond the tolerance is refused."""
    sums = row_sums(as_rows(probabilities))
    if counted is not None:
        sums[~spread(counted, sums.reshape(probabilities.shape[:-1] or (1,)))] = 1.0
    least, greatest = extent(sums)
    worst = max(1.0 - least, greatest - 1.0)
    # The slack admits a sum of 0.95, whose distance from 1 rounds to just over 0.05.
    tolerance = ROW_SUM_TOLERANCE + 1e-12
    if worst > tolerance:
        refuse_first(
            (np.abs(sums - 1.0) > tolerance).reshape(probabilities.shape[:-1]),
            lambda at: (
                f"sums to {sums[at]:.6g}, which is not within {ROW_SUM_TOLERANCE} of 1; "
                "are these logits or counts, or is a class missing?"
            ),
            *path,
        )
    return worst


def _counted_rows(logits: Array, counted: Array | None) -> Array:
    if counted is None:
        return np.ones(logits.size // logits.shape[-1], np.bool_)
    return spread(counted, logits[..., :1])


def refuse_softmax(logits: Array, counted: Array | None, *path: str) -> None:
    """Refuse logits whose counted rows are all distributions, unless few or one-hot."""
    rows = as_rows(logits)
    if len(rows) < _ENOUGH_ROWS:
        return
    flags = _counted_rows(logits, counted)
    # Real logits fail at their first row, so the rest are seldom read.
    first = rows[flags.argmax()]
    if not is_within(first, 0, 1):
        return
    with np.errstate(all="ignore"):
        fits = (rows.min(axis=1) >= 0) & (np.abs(row_sums(rows) - 1) <= ROW_SUM_TOLERANCE)
    if fits[flags].all() and (np.count_nonzero(rows, axis=1) > 1)[flags].sum() >= _ENOUGH_ROWS:
        field = path[-1].removesuffix("_logits").replace("logits", "probabilities")
        detail = f"has rows that each sum to 1, so a softmax was already applied; send `{field}`"
        raise InvalidError(detail, *path)


def check_logit_rows(logits: Array, counted: Array | None, *path: str) -> None:
    """Refuse a counted row whose softmax is undefined, and rows that are a softmax already."""
    refuse_softmax(logits, counted, *path)
    rows = as_rows(logits)
    # Only a row that starts with a masked class can be masked throughout.
    if lowest(rows[:, 0]) == -math.inf:
        masked = _counted_rows(logits, counted) & (rows == -np.inf).all(axis=1)
        refuse_row(masked, logits, "is -Infinity for every class, so none is possible", *path)
    if highest(rows) == math.inf:
        ties = _counted_rows(logits, counted) & (np.count_nonzero(rows == np.inf, axis=1) > 1)
        refuse_row(ties, logits, "has more than one Infinity, so its softmax is undefined", *path)


def check_class_scores(scores: Array, counted: Array | None, *path: str) -> float | None:
    """Check rows of logits or probabilities; for probabilities, give the worst sum's error."""
    if path[-1] == "probabilities":
        return row_sum_error(scores, counted, *path)
    check_logit_rows(scores, counted, *path)
    return None


def check_class_axis(scores: Array, *path: str) -> None:
    if scores.shape[-1] < 2:
        detail = "has one class in each row; for one score a record, use the binary operation"
        raise InvalidError(detail, *path)
