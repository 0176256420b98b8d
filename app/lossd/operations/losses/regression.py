"""Requests for the losses of a real-valued prediction."""

from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from lossd.inputs.arrays import SCORES, Finite, LogRates, NonNegative, Positive, Predictions
from lossd.inputs.records import check_records, record_weights
from lossd.kernel.blocks import Array
from lossd.kernel.losses import poisson, regression
from lossd.kernel.losses.scoring import Weighting, score
from lossd.kernel.losses.terms import Loss
from lossd.kernel.reduction import Unit
from lossd.operations.losses.base import (
    LossAnswer,
    LossRequest,
    UnitField,
    elementwise_records,
    summarise,
)

_EXAMPLE = {"labels": [2, 4, 6], "predictions": [2.5, 4, 3]}


class _Regression(LossRequest):
    labels: Finite
    """The observed values."""
    include: tuple[Literal["losses", "gradients", "hessians"], ...] = Field(
        ("losses", "gradients"), strict=False, max_length=8
    )
    """The per-record arrays to compute and return. `[]` gives the summary alone."""

    def _score(self, loss: Loss, *per_record: Array, unit: Unit | None = None) -> LossAnswer:
        name, scores = self.one_of(*self.score_fields)
        records = elementwise_records(self.labels.shape, scores.shape, name)
        arrays = (self.labels.ravel(), scores.ravel(), *per_record)
        weighting = Weighting(record_weights(self.weights, records))
        scored = score(loss, arrays, self.include, weighting, unit or "nats")
        answer = summarise(scored.mean, scores.size)
        if unit is not None:
            answer["unit"] = unit
        return self._with_arrays(answer, scored.terms, records, scores.shape)


class _Predictions(_Regression):
    score_fields = ("predictions",)
    example: ClassVar[dict[str, Any]] = _EXAMPLE

    predictions: Predictions
    """The model's values ŷ, in the shape of `labels`."""


class SquaredError(_Predictions):
    """**(ŷ − y)²**. The cost is the mean squared error, which the mean minimises."""

    path = "/v1/losses/squared-error"
    summary = "Squared error"

    def run(self) -> LossAnswer:
        return self._score(regression.squared_error)


class AbsoluteError(_Predictions):
    """**|ŷ − y|**. The cost is the mean absolute error, which the median minimises."""

    path = "/v1/losses/absolute-error"
    summary = "Absolute error"

    def run(self) -> LossAnswer:
        return self._score(regression.absolute_error)


class Huber(_Predictions):
    """**½r²** up to |r| = δ, then **δ·(|r| − ½δ)**, where r = ŷ − y."""

    path = "/v1/losses/huber"
    summary = "Huber loss"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "delta": 2}

    delta: float = Field(1.0, gt=0)
    """Where the loss turns from quadratic to linear."""

    def run(self) -> LossAnswer:
        return self._score(partial(regression.huber, delta=self.delta))


class Pinball(_Predictions):
    """**max(q·(y − ŷ), (q − 1)·(y − ŷ))**, which the q-th quantile minimises."""

    path = "/v1/losses/pinball"
    summary = "Pinball (quantile) loss"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "quantile": 0.9}

    quantile: float = Field(0.5, ge=0, le=1)
    """The quantile q that the predictions aim at."""

    def run(self) -> LossAnswer:
        return self._score(partial(regression.pinball, quantile=self.quantile))


class GaussianNll(_Predictions):
    """**½·((ŷ − y)/σ)² + log σ + ½·log 2π**: minus the log of the normal density."""

    path = "/v1/losses/gaussian-nll"
    summary = "Gaussian negative log-likelihood"
    example: ClassVar[dict[str, Any]] = {**_EXAMPLE, "std": 1.5}

    std: Positive | None = None
    """The standard deviation σ: one number, or one for each record. The default is 1."""
    unit: UnitField = "nats"

    def run(self) -> LossAnswer:
        std = np.ones(1) if self.std is None else self.std
        if std.shape != (1,):
            check_records(std.shape, self.labels.shape, "`labels`", "std")
        per_record = np.broadcast_to(std.ravel(), self.labels.size)
        return self._score(regression.gaussian_nll, per_record, unit=self.unit)


class PoissonNll(_Regression):
    """**λ − y·log λ + log y!**: minus the log of the Poisson mass."""

    path = "/v1/losses/poisson-nll"
    summary = "Poisson negative log-likelihood"
    example: ClassVar[dict[str, Any]] = {"labels": [0, 3, 12], "rates": [0.5, 2.5, 9]}
    score_fields = ("rates", "log_rates")

    labels: NonNegative
    """The observed counts. For a fraction, y! is Γ(y + 1)."""
    rates: Annotated[NonNegative, SCORES] | None = None
    """The predicted means λ. Send these or `log_rates`."""
    log_rates: LogRates | None = None
    """log λ. Send these or `rates`."""
    unit: UnitField = "nats"

    def run(self) -> LossAnswer:
        if self.rates is not None:
            return self._score(poisson.poisson_nll_from_rates, unit=self.unit)
        return self._score(poisson.poisson_nll_from_log_rates, unit=self.unit)
