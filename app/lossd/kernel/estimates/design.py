"""A regression restated in units near 1, and the way back to the caller's units.

Scales are kept as exponents of two: a product of a weight, a feature and a prior can pass the
range of float64 even where the answer is well inside it.
"""

import copy
import math
from typing import Self

import numpy as np

from lossd.kernel.blocks import Array, Floats, extent
from lossd.kernel.estimates.curvature import Curvature, record_blocks
from lossd.kernel.estimates.fit import NoFitError, Obstacle
from lossd.kernel.estimates.scaling import standardise
from lossd.kernel.estimates.weights import Weights


class Design:
    """The records that have weight, with a fit's objective as Σ w·loss + ½·Σ (ridge·θ)²."""

    def __init__(
        self,
        features: Array,
        labels: Array,
        weights: Weights,
        prior_std: float | None,
        fit_intercept: bool,
        noise_std: float = 1.0,
    ) -> None:
        combined = np.ones(len(labels)) if weights.combined is None else weights.combined
        lightest, heaviest = extent(combined)
        if not 0 < heaviest < math.inf:
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        # A slice takes every record without copying them.
        counted = slice(None) if lightest > 0 else combined > 0
        self.has_intercept = fit_intercept
        self._features = slice(int(fit_intercept), None)
        self.labels: Floats = np.asarray(labels[counted], np.float64)
        # An even exponent has an exact square root.
        self._root_weight_exponent = (math.frexp(heaviest)[1] + 1) // 2
        self.weights: Floats = np.ldexp(combined[counted], -2 * self._root_weight_exponent)
        self.relative_weights = None if weights.relative is None else weights.relative[counted]
        self.variables = _variables(features, combined > 0, fit_intercept)
        """One row for each parameter: ones for an intercept, and then the scaled features."""
        rows = self.variables[self._features]
        self._centres, self._exponents, is_zero = standardise(rows, rows, centre=fit_intercept)
        self.ridge = np.zeros(len(self.variables))
        if prior_std is not None:
            self._add_prior(prior_std, noise_std, is_zero)
        elif len(self.labels) < len(self.variables):
            raise NoFitError(Obstacle.TOO_FEW_RECORDS)
        elif is_zero.any():
            obstacle = Obstacle.CONSTANT_FEATURE if fit_intercept else Obstacle.ZERO_FEATURE
            raise NoFitError(obstacle, int(is_zero.argmax()))

    def _add_prior(self, prior_std: float, noise_std: float, is_zero: Array) -> None:
        """Set the ridge. A feature that the prior outweighs takes the prior's scale."""
        (noise, noise_exponent), (prior, prior_exponent) = map(math.frexp, (noise_std, prior_std))
        ridge_exponent = noise_exponent - prior_exponent - self._root_weight_exponent
        exponents = np.maximum(self._exponents, ridge_exponent)
        exponents[is_zero] = ridge_exponent
        features = self.variables[self._features]
        for feature in np.flatnonzero((exponents > self._exponents) & ~is_zero):
            features[feature] *= 2.0 ** (self._exponents - exponents)[feature]
        self._exponents = exponents
        self.ridge[self._features] = np.ldexp(noise / prior, ridge_exponent - exponents)

    def thinned(self, step: int) -> Self:
        """Every so-many-th record, weighted to stand for those between."""
        thin = copy.copy(self)
        thin.labels, thin.variables = self.labels[::step].copy(), self.variables[:, ::step].copy()
        thin.weights = self.weights[::step] * step
        return thin

    def gradient(self, parameters: Floats, slopes: Floats) -> Floats:
        """The objective's gradient, from the slope of each record's loss."""
        gradient: Floats = self.variables @ (self.weights * slopes) + self.ridge**2 * parameters
        return gradient

    def check_independent(self, curvature: Curvature) -> None:
        column = curvature.first_dependent()
        if column == 0:  # With no column before it to depend on, its curvature has underflowed.
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        if column is not None:
            raise NoFitError(Obstacle.COLLINEAR_FEATURE, column - self.has_intercept)

    def original_total(self, weighted_sum: float) -> float:
        """A sum over the scaled weights, as a sum over the caller's."""
        return float(np.ldexp(weighted_sum, 2 * self._root_weight_exponent))

    def original_parameters(
        self, parameters: Floats, label_centre: float = 0.0, label_exponent: int = 0
    ) -> Floats:
        original = self._unscaled(self._at_origin(parameters), label_exponent)
        original[0] += label_centre
        if not np.isfinite(original).all():
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        return original + 0.0

    def standard_errors(self, root: Floats, noise_std: float = 1.0) -> Floats:
        """In the caller's units, where the scaled parameters' covariance is σ²·root·root'."""
        noise, noise_exponent = math.frexp(noise_std)
        norms = np.asarray(np.hypot.reduce(self._at_origin(root), axis=1))
        errors = self._unscaled(noise * norms, noise_exponent - self._root_weight_exponent)
        if np.isnan(errors).any():
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        return errors

    def _at_origin(self, by_parameter: Floats) -> Floats:
        """Move the intercept from the features' centres to where they are all 0."""
        moved = by_parameter.copy()
        if self.has_intercept:
            moved[0] -= np.ldexp(self._centres, -self._exponents) @ by_parameter[self._features]
        return moved

    def _unscaled(self, by_parameter: Floats, exponent: int) -> Floats:
        exponents = np.full(len(by_parameter), exponent)
        exponents[self._features] -= self._exponents
        unscaled: Floats = np.ldexp(by_parameter, exponents)
        return unscaled


def _variables(features: Array, is_counted: Array, has_intercept: bool) -> Floats:
    """The one copy of the features: transposed, so that NumPy's inner loops are long."""
    first = int(has_intercept)
    variables = np.empty((first + features.shape[1], np.count_nonzero(is_counted)))
    variables[:first] = 1.0
    filled = 0
    for block in record_blocks(len(variables), len(features)):
        records = features[block] if is_counted[block].all() else features[block][is_counted[block]]
        variables[first:, filled : filled + len(records)] = records.T
        filled += len(records)
    return variables
