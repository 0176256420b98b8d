"""Least squares and ridge regression: the MLE and the MAP under normal noise."""

import math
import sys

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.kernel.estimates.curvature import Curvature
from lossd.kernel.estimates.design import Design
from lossd.kernel.estimates.fit import Fit
from lossd.kernel.estimates.gaussian import normal_log_likelihood
from lossd.kernel.estimates.scaling import standardised
from lossd.kernel.losses.regression import squared_error
from lossd.kernel.reduction import weighted_mean

# One step solves a quadratic but for rounding. Each further one gains five digits or more.
_NEWTON_STEPS = 4
# Residuals below this share of the terms that make a prediction are the arithmetic's own.
_ROUNDING = 2 * sys.float_info.epsilon


@np.errstate(all="ignore")
def fit_linear(
    features: Array,
    labels: Array,
    weights: Floats | None = None,
    prior_std: float | None = None,
    noise_std: float | None = None,
) -> Fit:
    """A weight counts its record that many times. A prior needs `noise_std`."""
    design = Design(features, labels, weights, prior_std, noise_std or 1.0)
    targets, centre, exponent = standardised(design.labels)
    curvature = Curvature.by_qr(design.variables, design.weights, design.ridge)
    design.check_independent(curvature)
    scaled = _minimise(design, targets, curvature)
    parameters = design.original_parameters(scaled, centre, exponent)

    losses = squared_error(targets, scaled @ design.variables, ()).losses
    mean_square, squares, total_weight = weighted_mean(losses, design.weights)
    is_perfect = math.sqrt(squares) <= _ROUNDING * (np.abs(scaled) @ curvature.column_norms)
    rms_error = 0.0 if is_perfect else float(np.ldexp(math.sqrt(mean_square), exponent))
    count = design.original_total(total_weight)
    log_likelihood = float(normal_log_likelihood(count, rms_error, noise_std or rms_error))

    if noise_std is not None:
        return Fit(parameters, design.standard_errors(curvature, noise_std), log_likelihood)
    if count <= len(parameters):
        return Fit(parameters, None, log_likelihood)
    estimate = rms_error / math.sqrt(1 - len(parameters) / count)
    return Fit(parameters, design.standard_errors(curvature, estimate), log_likelihood, estimate)


def _minimise(design: Design, targets: Floats, curvature: Curvature) -> Floats:
    """Minimise half the squared error, whose curvature is 1 for every record."""
    parameters = np.zeros(len(design.variables))
    for _ in range(_NEWTON_STEPS):
        slopes = squared_error(targets, parameters @ design.variables, ["gradients"]).gradients
        assert slopes is not None
        parameters += curvature.newton_step(design.gradient(parameters, slopes / 2))
    return parameters
