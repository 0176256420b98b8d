"""A regression restated in units near 1, and the way back to the caller's units.

Scales are kept as exponents of two: a product of a weight, a feature and a prior can pass the
range of float64 even where the answer is well inside it.
"""

import math

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.kernel.estimates.curvature import Curvature, record_blocks
from lossd.kernel.estimates.fit import NoFitError, Obstacle
from lossd.kernel.estimates.scaling import standardise


class Design:
    """The records that have weight, with a fit's objective as Σ w·loss + ½·Σ (ridge·θ)²."""

    def __init__(
        self,
        features: Array,
        labels: Array,
        weights: Floats | None,
        prior_std: float | None,
        noise_std: float = 1.0,
    ) -> None:
        weights = np.ones(len(labels)) if weights is None else weights
        is_counted = weights > 0
        self.labels: Floats = np.asarray(labels[is_counted], np.float64)
        # An even exponent has an exact square root.
        self._root_weight_exponent = (math.frexp(weights.max())[1] + 1) // 2
        self.weights: Floats = np.ldexp(weights[is_counted], -2 * self._root_weight_exponent)
        self.variables = _variables(features, is_counted)
        """One row for each parameter: ones for the intercept, and then the scaled features."""
        self._centres, self._exponents, is_constant = standardise(self.variables[1:])
        self.ridge = np.zeros(len(self.variables))
        if prior_std is not None:
            self._add_prior(prior_std, noise_std, is_constant)
        elif len(self.labels) < len(self.variables):
            raise NoFitError(Obstacle.TOO_FEW_RECORDS)
        elif is_constant.any():
            raise NoFitError(Obstacle.CONSTANT_FEATURE, int(is_constant.argmax()))

    def _add_prior(self, prior_std: float, noise_std: float, is_constant: Array) -> None:
        """Set the ridge. A feature that the prior outweighs takes the prior's scale."""
        (noise, noise_exponent), (prior, prior_exponent) = map(math.frexp, (noise_std, prior_std))
        ridge_exponent = noise_exponent - prior_exponent - self._root_weight_exponent
        exponents = np.maximum(self._exponents, ridge_exponent)
        exponents[is_constant] = ridge_exponent
        for feature in np.flatnonzero((exponents > self._exponents) & ~is_constant):
            self.variables[1 + feature] *= 2.0 ** (self._exponents - exponents)[feature]
        self._exponents = exponents
        self.ridge[1:] = np.ldexp(noise / prior, ridge_exponent - exponents)

    def gradient(self, parameters: Floats, slopes: Floats) -> Floats:
        """The objective's gradient, from the slope of each record's loss."""
        gradient: Floats = self.variables @ (self.weights * slopes) + self.ridge**2 * parameters
        return gradient

    def check_independent(self, curvature: Curvature) -> None:
        column = curvature.first_dependent()
        if column == 0:  # The intercept's curvature has underflowed.
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        if column is not None:
            raise NoFitError(Obstacle.COLLINEAR_FEATURE, column - 1)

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

    def standard_errors(self, curvature: Curvature, noise_std: float = 1.0) -> Floats:
        """The roots of the diagonal of σ²·H⁻¹, in the caller's units."""
        noise, noise_exponent = math.frexp(noise_std)
        norms = np.hypot.reduce(self._at_origin(curvature.inverse_root), axis=1)
        errors = self._unscaled(noise * norms, noise_exponent - self._root_weight_exponent)
        if np.isnan(errors).any():
            raise NoFitError(Obstacle.OUT_OF_RANGE)
        return errors

    def _at_origin(self, by_parameter: Floats) -> Floats:
        """Move the intercept from the features' centres to where they are all 0."""
        moved = by_parameter.copy()
        moved[0] -= np.ldexp(self._centres, -self._exponents) @ by_parameter[1:]
        return moved

    def _unscaled(self, by_parameter: Floats, exponent: int) -> Floats:
        unscaled: Floats = np.ldexp(by_parameter, exponent - np.append(0, self._exponents))
        return unscaled


def _variables(features: Array, is_counted: Array) -> Floats:
    """The one copy of the features: transposed, so that NumPy's inner loops are long."""
    variables = np.empty((1 + features.shape[1], np.count_nonzero(is_counted)))
    variables[0] = 1.0
    filled = 0
    for block in record_blocks(len(variables), len(features)):
        records = features[block][is_counted[block]]
        variables[1:, filled : filled + len(records)] = records.T
        filled += len(records)
    return variables
