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
from lossd.kernel.estimates.weights import UNWEIGHTED, Weights
from lossd.kernel.losses.regression import squared_error
from lossd.kernel.reduction import weighted_mean

# One step solves a quadratic but for rounding. Each further one gains five digits or more.
_NEWTON_STEPS = 4
_SETTLED_STEP = 1e-11
# Residuals below this share of the terms that make a prediction are the arithmetic's own.
_ROUNDING = 2 * sys.float_info.epsilon
_COUNT_ROUNDING = 1e-12


@np.errstate(all="ignore")
def fit_linear(
    features: Array,
    labels: Array,
    weights: Weights = UNWEIGHTED,
    prior_std: float | None = None,
    fit_intercept: bool = True,
    noise_std: float | None = None,
) -> Fit:
    """Relative weights give the errors of weighted least squares. A prior needs `noise_std`."""
    design = Design(features, labels, weights, prior_std, fit_intercept, noise_std or 1.0)
    targets, centre, exponent = standardised(design.labels, centre=fit_intercept)
    curvature = Curvature.of(design.variables, design.weights, design.ridge, digits=14)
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
        errors = design.standard_errors(curvature.inverse_root, noise_std)
        return Fit(parameters, errors, log_likelihood)
    # Scaled weights add up to the count only to rounding, which must not pass for a spare record.
    if count <= len(parameters) * (1 + _COUNT_ROUNDING):
        return Fit(parameters, None, log_likelihood)
    estimate = rms_error / math.sqrt(1 - len(parameters) / count)
    errors = design.standard_errors(curvature.inverse_root, estimate)
    return Fit(parameters, errors, log_likelihood, estimate, count - len(parameters))


def _minimise(design: Design, targets: Floats, curvature: Curvature) -> Floats:
    """Minimise half the squared error, whose curvature is 1 for every record."""
    parameters = np.zeros(len(design.variables))
    for _ in range(_NEWTON_STEPS):
        slopes = squared_error(targets, parameters @ design.variables, ["gradients"]).gradients
        assert slopes is not None
        step = curvature.newton_step(design.gradient(parameters, slopes / 2))
        parameters += step
        if (np.abs(step) <= _SETTLED_STEP * np.abs(parameters)).all():
            break
    return parameters
