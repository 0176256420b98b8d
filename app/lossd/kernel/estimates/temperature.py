"""Temperature scaling: the T under which softmax(z/T) makes the labels likeliest.

Call a class's gap the distance of its logit below its row's largest. The cost is convex in 1/T,
and least where the gap that the model expects equals the labels' mean gap. The expected gap rises
with T from 0 to the plain mean of the gaps, so a fit exists just when the labels' lies between.
"""

import math
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.distribution import (
    Distribution,
    below_top,
    divided,
    nonnegative_product,
    row_totals,
)
from lossd.kernel.estimates.fit import NoFitError, Obstacle
from lossd.kernel.estimates.weights import Weights
from lossd.kernel.reduction import as_shares

MAX_STEPS = 100

# In log T. The last step is still taken, so the fit errs by about the square of this.
_CONVERGED_STEP = 1e-7
_LONG_STEP = 2.0
_LARGEST_LOG_TEMPERATURE = 650.0
# A masked class gets e to this: nothing beside the top's 1, yet 0·∞ and slow subnormals are spared.
_LOWEST_EXPONENT = -680.0
# A gap this wide is a mask at every temperature that is tried.
_MASKED_GAP = 1e290
_ROUNDING = 1e-12
_THINNING, _LEAST_THINNED_ROWS = 17, 100


class ClassScores(NamedTuple):
    """Rows of logits, or of probabilities, whose logarithms are then the logits."""

    rows: Array
    floor: float | None = None
    """For probabilities, the least that one counts as."""

    def shifted(self, block: Floats) -> Floats:
        """Each logit less its row's largest, in a new array."""
        return below_top(block if self.floor is None else np.log(np.maximum(block, self.floor)))

    def softmax(self, temperature: float) -> Floats:
        def formula(block: Floats) -> list[Floats]:
            return [Distribution.from_logits(self.shifted(block) / temperature).probabilities()]

        probabilities: Floats = blockwise(formula, self.rows)[0]
        return probabilities


class TemperatureFit(NamedTuple):
    temperature: float
    log_standard_error: float
    """The standard error of log T."""
    cost_before: float
    cost_after: float


class _Point(NamedTuple):
    """The records at one temperature, with gaps in units of it."""

    cost: float
    expected_gap: float
    label_gap: float
    variance: float
    """The mean variance of the gap, which is the cost's curvature in log T at the fit."""
    slopes: Floats
    """Of each record's loss, in log T."""

    def newton_step(self) -> tuple[float, float]:
        """The logarithm of the expected gap over the labels', and the step that would make it 0."""
        excess = float(np.log(self.expected_gap) - np.log(self.label_gap))
        return excess, float(np.divide(-excess * self.expected_gap, self.variance))


class _Records(NamedTuple):
    scores: ClassScores
    label_gaps: Floats
    shares: Floats
    """They sum to 1."""

    def thinned(self, step: int) -> Self:
        scores, shares = self.scores._replace(rows=self.scores.rows[::step]), self.shares[::step]
        return type(self)(scores, self.label_gaps[::step], shares / shares.sum())

    def mean(self, values: Floats) -> float:
        """A record with no weight may hold anything."""
        if math.isnan(mean := self.shares @ values):
            mean = self.shares @ np.where(self.shares > 0, values, 0.0)
        return float(mean)

    def at(self, log_temperature: float) -> _Point:
        inverse = math.exp(-log_temperature)

        def formula(block: Floats) -> list[Floats]:
            exponents = self.scores.shifted(block)
            exponents *= inverse
            masses = np.exp(exponents.clip(_LOWEST_EXPONENT, 0.0, out=exponents))
            totals = row_totals(masses)[:, 0]
            masses *= exponents
            gaps = row_totals(masses)[:, 0] / -totals
            squares = np.einsum("ij,ij->i", masses, exponents) / totals
            return [np.log(totals), gaps, squares - gaps * gaps]

        log_totals, gaps, variances = blockwise(formula, self.scores.rows)
        label_gaps = self.label_gaps * inverse
        means = map(self.mean, (log_totals + label_gaps, gaps, label_gaps, variances))
        cost, expected_gap, label_gap, variance = means
        return _Point(cost, expected_gap, label_gap, variance, gaps - label_gaps)


@np.errstate(all="ignore")
def fit_temperature(scores: ClassScores, labels: Array, weights: Weights) -> TemperatureFit:
    """Labels are class indices, or rows of probabilities."""
    combined = np.ones(len(labels)) if weights.combined is None else weights.combined
    label_gaps, plain_gaps = blockwise(lambda *blocks: _gaps(scores, *blocks), scores.rows, labels)
    shares = as_shares(combined)[0]
    records = _Records(scores, label_gaps, shares / shares.sum())
    if (is_impossible := (label_gaps >= _MASKED_GAP) & (combined > 0)).any():
        raise NoFitError(Obstacle.IMPOSSIBLE_LABEL, int(is_impossible.argmax()))
    if records.mean(label_gaps) >= records.mean(plain_gaps) * (1 - _ROUNDING):
        raise NoFitError(Obstacle.NO_SIGNAL)
    if records.mean(label_gaps) == 0:
        raise NoFitError(Obstacle.SEPARABLE)

    untempered = records.at(0.0)
    log_temperature, optimum = _solve(records, _start(records, untempered))
    # The model's own variance of the slope holds only where every record counts alike.
    spread = optimum.variance
    if weights.relative is not None:
        spread = records.mean(weights.relative * optimum.slopes**2)
    error = float(np.sqrt(spread / combined.sum()) / optimum.variance)
    cost_after = min(optimum.cost, untempered.cost)
    return TemperatureFit(math.exp(log_temperature), error, untempered.cost, cost_after)


def _gaps(scores: ClassScores, block: Floats, labels: Floats) -> list[Floats]:
    """The label's gap in each row, and the plain mean of the gaps of the classes not masked."""
    shifted = scores.shifted(block)
    if labels.ndim == 1:
        label_gaps = -shifted[np.arange(len(labels)), labels.astype(np.intp)]
    else:
        label_gaps = nonnegative_product(divided(labels), -shifted).sum(axis=1)
    if shifted.min() > -_MASKED_GAP:
        return [label_gaps, -shifted.mean(axis=1)]
    is_open = shifted > -_MASKED_GAP
    return [label_gaps, -np.where(is_open, shifted, 0.0).sum(axis=1) / is_open.sum(axis=1)]


def _solve(records: _Records, log_temperature: float) -> tuple[float, _Point]:
    """log T, by Newton's method on the logarithm of the expected gap, which is nearly straight.

    A step that would leave the bracket bisects it. A long one is cut to a limit that then doubles.
    """
    low, high, limit = -math.inf, math.inf, _LONG_STEP
    for _ in range(MAX_STEPS):
        if not abs(log_temperature) < _LARGEST_LOG_TEMPERATURE:
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        point = records.at(log_temperature)
        excess, step = point.newton_step()
        low, high = (low, log_temperature) if excess > 0 else (log_temperature, high)
        if abs(step) < _CONVERGED_STEP:
            return log_temperature + step, point
        if high - low < _ROUNDING:
            return log_temperature, point
        if not abs(step) < limit:
            step, limit = math.copysign(limit, -excess), 2 * limit
        log_temperature += step
        if not low < log_temperature < high:
            log_temperature = (low + high) / 2
    raise NoFitError(Obstacle.NOT_CONVERGED)


def _start(records: _Records, untempered: _Point) -> float:
    """The fit to a few of the rows, from a first guess, or else that guess.

    It is a step from T = 1 if the fit is near, and otherwise the labels' mean gap, which has the
    logits' scale.
    """
    excess, step = untempered.newton_step()
    is_near = abs(excess) < _LONG_STEP and abs(step) < _LONG_STEP
    guess = step if is_near else float(np.log(untempered.label_gap))
    if np.count_nonzero(records.shares[::_THINNING]) >= _LEAST_THINNED_ROWS:
        with suppress(NoFitError):
            return _solve(records.thinned(_THINNING), guess)[0]
    return guess
