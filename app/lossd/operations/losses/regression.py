"""The losses of a real-valued prediction."""

import math
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, Field
lazy from scipy.special import erf

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    FINITE,
    NON_NEGATIVE,
    POSITIVE,
    SCORES,
    Domain,
    LogRates,
    NonNegative,
    NumericLabels,
    Positive,
    Predictions,
    nested,
    numbers_in,
)
from lossd.inputs.records import Shape, check_records, same_records
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.distribution import nonnegative_product
from lossd.kernel.elementary import log1p
from lossd.kernel.losses import poisson
from lossd.kernel.losses.regression import gaussian_nll, squared_error
from lossd.kernel.losses.terms import Terms, Wanted
from lossd.kernel.losses.tweedie import tweedie_deviance
from lossd.operations.losses.base import UnitField
from lossd.operations.losses.regression_loss import RegressionLoss


def _check_power(power: float) -> float:
    if 0 < power < 1:
        raise InvalidError("should be 0, or at least 1; no distribution has a power between them")
    return power


_EXAMPLE = {"labels": [2, 4, 6], "predictions": [2.5, 4, 3]}
_Share = Annotated[float, Field(ge=0, le=1)]
_QUANTILE = Domain(0.0, 1.0, "is outside [0, 1]", takes_scalar=True)

Delta = Annotated[float, Field(gt=0)]
Quantiles = Annotated[
    Array, Role(Kind.NUMBER_LIST), numbers_in(_QUANTILE, _Share | nested(_Share, 1))
]
Power = Annotated[float, Field(ge=0, le=100), AfterValidator(_check_power)]
_Predictions = Annotated[
    Predictions, Field(description="The model's values ŷ, in the shape of `labels`.")
]
_Std = Annotated[
    Positive | None,
    Field(description="The standard deviation σ: one, or one for each record. The default is 1."),
]


@np.errstate(over="ignore")
def _with_residuals(parameter: Array, labels: Array, predictions: Array) -> tuple[Array, Array]:
    """Operands for a loss of ŷ − y that has a parameter for each record."""
    residuals = np.subtract(predictions, labels, dtype=np.float64)
    return np.broadcast_to(parameter, residuals.shape).reshape(-1), residuals.ravel()


def _gaussian_operands(std: Array | None, labels: Array, means: Array) -> tuple[Array, Array]:
    std = np.ones(1) if std is None else std
    if std.shape != (1,):
        check_records(std.shape, labels.shape, "`labels`", "std")
    return _with_residuals(std.ravel(), labels.ravel(), means.ravel())


class SquaredError(RegressionLoss):
    """**(ŷ − y)²**. The cost is the mean squared error, which the mean minimises."""

    path = "/v1/losses/squared-error"
    summary = "Squared error"
    example: ClassVar[dict[str, Any]] = _EXAMPLE

    predictions: _Predictions

    def terms(self, labels: Floats, predictions: Floats, /, wanted: Wanted) -> Terms:
        return squared_error(labels, predictions, wanted)


class AbsoluteError(RegressionLoss):
    """**|ŷ − y|**. The cost is the mean absolute error, which the median minimises."""

    path = "/v1/losses/absolute-error"
    summary = "Absolute error"
    example: ClassVar[dict[str, Any]] = _EXAMPLE

    predictions: _Predictions

    def terms(self, labels: Floats, predictions: Floats, /, wanted: Wanted) -> Terms:
        residuals = predictions - labels
        return Terms(
            np.abs(residuals),
            np.sign(residuals) if "gradients" in wanted else None,
            np.zeros_like(residuals) if "hessians" in wanted else None,
        )


class Huber(RegressionLoss):
    """**½r²** up to |r| = δ, then **δ·(|r| − ½δ)**, where r = ŷ − y."""

    path = "/v1/losses/huber"
    summary = "Huber loss"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "delta": 2}

    predictions: _Predictions
    delta: Delta = 1.0
    """Where the loss turns from quadratic to linear."""

    def terms(self, labels: Floats, predictions: Floats, /, wanted: Wanted) -> Terms:
        residuals = predictions - labels
        slopes = residuals.clip(-self.delta, self.delta)
        losses = slopes * -0.5
        losses += residuals
        losses *= slopes
        return Terms(
            losses,
            slopes if "gradients" in wanted else None,
            (slopes == residuals).astype(np.float64) if "hessians" in wanted else None,
        )


class LogCosh(RegressionLoss):
    """**log cosh(ŷ − y)**: like ½r² for a small error r, and like |r| for a large one."""

    path = "/v1/losses/log-cosh"
    summary = "Log-cosh loss"
    example: ClassVar[dict[str, Any]] = _EXAMPLE

    predictions: _Predictions

    def terms(self, labels: Floats, predictions: Floats, /, wanted: Wanted) -> Terms:
        residuals = predictions - labels
        sizes = np.abs(residuals)
        # cosh r = 1 + (eʳ − 1)²/2eʳ keeps a small error's digits. Past 20 the loss is a line.
        curved = sizes.clip(0.0, 20.0)
        growth = np.expm1(curved)
        return Terms(
            log1p(growth * growth / (2.0 * growth + 2.0)) + (sizes - curved),
            np.tanh(residuals) if "gradients" in wanted else None,
            (1.0 / np.cosh(residuals)) ** 2 if "hessians" in wanted else None,
        )


class Pinball(RegressionLoss):
    """**max(q·(y − ŷ), (q − 1)·(y − ŷ))**, which the q-th quantile minimises."""

    path = "/v1/losses/pinball"
    summary = "Pinball (quantile) loss"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "quantile": 0.9}

    predictions: _Predictions
    quantile: Quantiles | None = None
    """The quantile q that the predictions aim at; the default is 0.5. With a list of Q, the
    predictions and the losses are `[n, Q]`, and the cost is the mean of them all."""

    def records(self, predictions: Shape, name: str) -> Shape:
        if self.quantile is None or self.quantile.size == 1:
            return super().records(predictions, name)
        if self.quantile.ndim > 1:
            raise InvalidError("should be a number, or a flat list", "quantile")
        records = (self.labels.size, self.quantile.size)
        if predictions != records or not same_records(self.labels.shape, records[:1]):
            raise InvalidError(
                f"has shape {list(predictions)}, and `labels` {list(self.labels.shape)}; for "
                f"{records[1]} quantiles, send [n, {records[1]}] and [n]. In a table, name a "
                "model's columns with one pattern, such as q_*",
                name,
            )
        return records

    def operands(self, labels: Array, predictions: Array) -> tuple[Array, Array]:
        quantiles = np.array([0.5]) if self.quantile is None else self.quantile.ravel()
        return _with_residuals(
            quantiles, labels.reshape(-1, 1), predictions.reshape(labels.size, -1)
        )

    def terms(self, quantiles: Floats, residuals: Floats, /, wanted: Wanted) -> Terms:
        slopes = (residuals > 0) - quantiles
        return Terms(
            np.abs(nonnegative_product(slopes, residuals)),
            np.where(residuals == 0, 0.0, slopes) if "gradients" in wanted else None,
            np.zeros_like(residuals) if "hessians" in wanted else None,
        )


class GaussianNll(RegressionLoss):
    """**½·((ŷ − y)/σ)² + log σ + ½·log 2π**: minus the log of the normal density."""

    path = "/v1/losses/gaussian-nll"
    summary = "Gaussian negative log-likelihood"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "std": 1.5}
    lowest = -math.inf

    predictions: _Predictions
    std: _Std = None
    unit: UnitField = "nats"

    def operands(self, labels: Array, predictions: Array) -> tuple[Array, Array]:
        return _gaussian_operands(self.std, labels, predictions)

    def terms(self, std: Floats, residuals: Floats, /, wanted: Wanted) -> Terms:
        return gaussian_nll(0.0, residuals, std, wanted)


class GaussianCrps(RegressionLoss):
    """**σ·(z·(2Φ(z) − 1) + 2φ(z) − 1/√π)**, where z = (ŷ − y)/σ.

    It is the continuous ranked probability score of a normal forecast, in the labels' own units.
    """

    path = "/v1/losses/gaussian-crps"
    summary = "Gaussian CRPS"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "std": 1.5}

    predictions: _Predictions
    std: _Std = None

    def operands(self, labels: Array, predictions: Array) -> tuple[Array, Array]:
        return _gaussian_operands(self.std, labels, predictions)

    def terms(self, std: Floats, residuals: Floats, /, wanted: Wanted) -> Terms:
        z = residuals / std
        slopes, densities = erf(z * math.sqrt(0.5)), np.exp(-0.5 * z * z) * math.sqrt(2 / math.pi)
        return Terms(
            residuals * slopes + std * (densities - math.sqrt(1 / math.pi)),
            slopes if "gradients" in wanted else None,
            densities / std if "hessians" in wanted else None,
        )


class PoissonNll(RegressionLoss):
    """**λ − y·log λ + log y!**: minus the log of the Poisson mass."""

    path = "/v1/losses/poisson-nll"
    summary = "Poisson negative log-likelihood"
    example: ClassVar[dict[str, Any]] = {"labels": [0, 3, 12], "rates": [0.5, 2.5, 9]}
    score_fields = ("rates", "log_rates")

    labels: NumericLabels
    """The observed counts. For a fraction, y! is Γ(y + 1)."""
    rates: Annotated[NonNegative, SCORES] | None = None
    """The predicted means λ. Send these or `log_rates`."""
    log_rates: LogRates | None = None
    """log λ. Send these or `rates`."""
    unit: UnitField = "nats"

    def domains(self) -> tuple[Domain, Domain | None]:
        return NON_NEGATIVE, None if self.rates is None else NON_NEGATIVE

    def terms(self, labels: Floats, scores: Floats, /, wanted: Wanted) -> Terms:
        if self.rates is None:
            return poisson.poisson_nll_from_log_rates(labels, scores, wanted)
        return poisson.poisson_nll_from_rates(labels, scores, wanted)


class TweedieDeviance(RegressionLoss):
    """**2·(y²⁻ᵖ/((1 − p)(2 − p)) − y·ŷ¹⁻ᵖ/(1 − p) + ŷ²⁻ᵖ/(2 − p))**, as scikit-learn defines it.

    A power p of 0 gives the squared error, 1 Poisson's deviance and 2 the gamma's. From 1 up the
    predictions must be above 0, and the labels at least 0; from 2 up, the labels above 0 too.
    """

    path = "/v1/losses/tweedie-deviance"
    summary = "Tweedie deviance"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "power": 1.5}

    predictions: _Predictions
    power: Power = 1.5
    """The variance grows as the mean to this power: 0, or 1 and above."""

    def domains(self) -> tuple[Domain, Domain | None]:
        if not self.power:
            return FINITE, None
        positive = replace(
            POSITIVE, otherwise=f"is not above 0, as a power of {self.power:g} needs"
        )
        return NON_NEGATIVE if self.power < 2 else positive, positive

    def terms(self, labels: Floats, predictions: Floats, /, wanted: Wanted) -> Terms:
        if not self.power:
            return squared_error(labels, predictions, wanted)
        return tweedie_deviance(labels, predictions, wanted, self.power)
