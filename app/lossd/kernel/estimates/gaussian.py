"""The mean and spread of a normal sample, and the posterior of its mean."""

import math
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.estimates.intervals import (
    Interval,
    around,
    normal_critical_value,
    student_critical_value,
)
from lossd.kernel.estimates.scaling import standardised
from lossd.kernel.losses.regression import gaussian_nll


class Normal(NamedTuple):
    mean: float
    std: float


@np.errstate(all="ignore")
def normal_log_likelihood(count: float, rms_errors: Floats | float, std: float) -> Floats:
    """The log-likelihood of `count` errors, which depends only on their root mean square."""
    errors = np.asarray(rms_errors)
    if std == 0:
        limits: Floats = np.where(errors == 0, math.inf, -math.inf)
        return limits
    return -count * gaussian_nll(np.zeros(()), errors, np.asarray(std), ()).losses


class NormalSample:
    """Observations, reduced to their moments in units where no square overflows."""

    @np.errstate(all="ignore")
    def __init__(self, observations: Array) -> None:
        scaled, centre, self._exponent = standardised(observations)
        self._centre, self._shift = math.ldexp(centre, -self._exponent), scaled.mean()
        scaled -= self._shift
        self._squares = float(np.square(scaled, out=scaled).sum())
        self.count = scaled.size
        self.mean = self._unscaled(self._centre + self._shift)
        self.std = self._unscaled(math.sqrt(self._squares / self.count))

    @np.errstate(all="ignore")
    def _unscaled(self, value: float, power: int = 1) -> float:
        return float(np.ldexp(value, power * self._exponent))

    def variance(self, lost_degrees: int = 0) -> float:
        return self._unscaled(self._squares / (self.count - lost_degrees), power=2)

    def log_likelihood(self, known_std: float | None) -> float:
        return float(normal_log_likelihood(self.count, self.std, known_std or self.std))

    def mean_interval(self, level: float, known_std: float | None) -> Interval | None:
        """Student's, or the normal one if σ is known. One observation alone gives none."""
        if known_std is not None:
            return around(
                self.mean, normal_critical_value(level) / math.sqrt(self.count) * known_std
            )
        if self.count == 1:
            return None
        degrees = self.count - 1
        return around(
            self.mean, student_critical_value(level, degrees) / math.sqrt(degrees) * self.std
        )

    def score_means(self, means: Array, known_std: float | None) -> tuple[Floats, Floats]:
        """The log-likelihood of each candidate mean, and its sum of squared errors."""
        # The mean stays in two parts, as rounding their sum would blur a nearby candidate's gap.
        # Quarters keep the gap between opposite extremes finite.
        centre, shift = self._unscaled(self._centre / 4), self._unscaled(self._shift / 4)
        std = known_std or self.std

        def formula(block: Floats) -> list[Floats]:
            quarter_gaps = (block / 4 - centre) - shift
            squares = self.count * (self.variance() + 16 * quarter_gaps * quarter_gaps)
            if std == 0:
                return [normal_log_likelihood(self.count, block - self.mean, std), squares]
            rms_scores = np.hypot(self.std / std, quarter_gaps / std * 4)
            at_unit_std = normal_log_likelihood(self.count, rms_scores, 1.0)
            return [at_unit_std - self.count * math.log(std), squares]

        log_likelihoods, sum_squared_errors = blockwise(formula, means)
        return log_likelihoods, sum_squared_errors

    def posterior(self, known_std: float, prior: Normal) -> Normal:
        """Precisions add, and weigh the two means. Only their ratio is formed: it may be huge."""
        data = Normal(self.mean, known_std / math.sqrt(self.count))
        sharp, vague = (data, prior) if data.std <= prior.std else (prior, data)
        ratio = sharp.std / vague.std
        total = 1 + ratio * ratio
        mean = sharp.mean / total + vague.mean * ratio * ratio / total
        low, high = sorted([data.mean, prior.mean])
        return Normal(min(max(mean, low), high), sharp.std / math.sqrt(total))
