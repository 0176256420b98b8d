"""The requests for logistic and linear regression."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar, NotRequired

from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import Finite, Labels, Name, Number, NumberList, NumericLabels
from lossd.inputs.labels import binary_labels, numeric_labels
from lossd.inputs.records import Shape
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array
from lossd.kernel.estimates.fit import Fit, NoFitError
from lossd.kernel.estimates.intervals import wald_intervals
from lossd.kernel.estimates.linear import fit_linear
from lossd.kernel.estimates.logistic import fit_logistic
from lossd.kernel.estimates.weights import Weights
from lossd.operations.estimates.base import (
    Interval,
    Intervals,
    ModelAnswer,
    ModelEstimate,
    check_list,
)
from lossd.operations.estimates.obstacles import explain_regression
from lossd.operations.operation import Schema, described

MAX_FEATURES = 1_000
MAX_LOGISTIC_WORK = 10**10
"""n·d², the cost of one Newton step."""

_Fitter = Callable[[Array, Array, Weights, float | None, bool], Fit]


class CoefficientPrior(Schema):
    std: float = Field(gt=0)
    """The standard deviation of every coefficient about 0. scikit-learn's C is its square."""


@described
class RegressionAnswer(ModelAnswer):
    coefficients: NumberList
    """One for each feature, in order: the MLE, or with a `prior` the MAP."""
    intercept: float
    """The prediction, or its logit, where every feature is 0. It is 0 without `fit_intercept`."""
    standard_errors: NotRequired[NumberList]
    """Of the coefficients, from the curvature at the fit, a prior's included; for a weighted
    logistic fit, the sandwich's. Left out where no record is spare to estimate unknown noise."""
    intercept_standard_error: NotRequired[Number]
    """The same, of a fitted intercept."""
    intervals: NotRequired[Intervals]
    """A `[low, high]` for each coefficient: by Student's t where the noise is estimated, and
    otherwise normal."""
    intercept_interval: NotRequired[Interval]
    """The same, of a fitted intercept."""
    log_likelihood: Number
    """Of the labels at this fit, in nats, without the prior."""
    noise_std: NotRequired[Number]
    """For a linear fit that was not sent it: the estimate, over n less the parameters."""
    l2_penalty: NotRequired[Number]
    """With a `prior`: 1/std², or for a linear fit noise_std²/std², which is ridge's alpha."""


class _Regression(ModelEstimate):
    passes: ClassVar[int]
    """About how many times a fit factors its Hessian."""

    features: Annotated[Finite, Role(Kind.NUMBERS, has_feature_axis=True)]
    """`[n, d]`, with d at most 1,000, or `[n]` for one feature. They need no scaling, and no
    column of ones."""
    fit_intercept: bool = True
    """`false` holds the intercept at 0."""
    prior: CoefficientPrior | None = None
    """A normal prior on the coefficients, and not on the intercept: the L2 penalty."""

    def _matrix(self) -> Array:
        shape = self.features.shape
        if len(shape) > 2:
            raise InvalidError(f"has shape {list(shape)}; send [n, d], a row a record", "features")
        matrix = self.features.reshape(shape[0], -1)
        if matrix.shape[1] > MAX_FEATURES:
            detail = f"has {shape[1]:,} columns, and the limit is {MAX_FEATURES:,}"
            raise InvalidError(detail, "features")
        return matrix

    def _records(self) -> Shape:
        check_list(self.labels, "labels")
        if self.labels.size != len(self.features):
            detail = (
                f"has {self.labels.size:,} values, but `features` has {len(self.features):,} rows"
            )
            raise InvalidError(f"{detail}; send one label for each row", "labels")
        return (self.labels.size,)

    def estimated_seconds(self) -> float:
        numbers, columns = self.features.size, self.features.size // len(self.features)
        return self.passes * (numbers * (5e-9 + 1e-10 * columns) + 1e-10 * columns**3)

    def _fit(self, fitter: _Fitter, labels: Array, noise_std: float = 1.0) -> RegressionAnswer:
        features, labelled = self._matrix(), self._labelled()
        weights = self._weights(labelled)
        prior_std = None if self.prior is None else self.prior.std
        try:
            fit = fitter(features, labels.ravel(), weights, prior_std, self.fit_intercept)
        except NoFitError as error:
            raise explain_regression(error, has_prior=prior_std is not None) from None
        answer = self._answer(fit, labelled)
        if prior_std is not None:
            answer["l2_penalty"] = (noise_std / prior_std) * (noise_std / prior_std)
        return answer

    def _answer(self, fit: Fit, labelled: Array | None) -> RegressionAnswer:
        features = slice(int(self.fit_intercept), None)
        answer: RegressionAnswer = {
            "count": self._count(labelled),
            "coefficients": fit.parameters[features],
            "intercept": fit.parameters.item(0) if self.fit_intercept else 0.0,
            "log_likelihood": fit.log_likelihood,
        }
        self._add_skipped(answer)
        if (errors := fit.standard_errors) is not None:
            intervals = wald_intervals(fit.parameters, errors, self.level, fit.degrees_of_freedom)
            answer["standard_errors"], answer["intervals"] = errors[features], intervals[features]
            if self.fit_intercept:
                answer["intercept_standard_error"] = errors.item(0)
                answer["intercept_interval"] = intervals.item(0, 0), intervals.item(0, 1)
        if fit.noise_std is not None:
            answer["noise_std"] = fit.noise_std
        return answer


class LogisticRegression(_Regression):
    """The coefficients β and intercept b that minimise the cross-entropy of the logits **x·β + b**.

    With a `prior` of standard deviation τ they are the MAP, which minimises
    **Σ cross-entropy + Σ β²/(2τ²)**. Separable classes and collinear features have no unique MLE,
    and are refused unless a `prior` is sent.
    """

    path = "/v1/estimates/logistic-regression"
    summary = "Logistic regression"
    passes = 10
    example: ClassVar[dict[str, Any]] = {
        "features": [[1], [2], [3], [4], [5], [6]],
        "labels": [0, 0, 1, 0, 1, 1],
        "prior": {"std": 1},
    }

    labels: Labels
    """Numbers in [0, 1], booleans, or any two values with `positive_label`."""
    positive_label: Name | None = None
    """The label that counts as 1."""

    def run(self) -> RegressionAnswer:
        records, columns = self._matrix().shape
        if records * columns**2 > MAX_LOGISTIC_WORK:
            raise InvalidError(
                f"has {records:,} rows, and with {columns:,} columns the limit is "
                f"{MAX_LOGISTIC_WORK // columns**2:,}; send fewer of either",
                "features",
            )
        labels = binary_labels(self.labels, self.positive_label, counted=self.counted("labels"))
        return self._fit(fit_logistic, labels)


class LinearRegression(_Regression):
    """The coefficients β and intercept b that minimise **Σ (x·β + b − y)²**.

    That is the MLE under normal noise. With noise σ and a `prior` of standard deviation τ they are
    the MAP, which minimises **Σ (x·β + b − y)² + (σ/τ)²·Σ β²**: ridge regression.
    """

    path = "/v1/estimates/linear-regression"
    summary = "Linear regression"
    passes = 3
    example: ClassVar[dict[str, Any]] = {
        "features": [[1], [2], [3], [4]],
        "labels": [2.1, 3.9, 6.2, 7.8],
    }

    labels: NumericLabels
    """The observed values."""
    noise_std: float | None = Field(None, gt=0)
    """The standard deviation of a label about its prediction, if it is known. A `prior` needs
    it."""

    def run(self) -> RegressionAnswer:
        if self.prior is not None and self.noise_std is None:
            raise InvalidError("is required with a `prior`, to weigh the data by", "noise_std")
        fitter = partial(fit_linear, noise_std=self.noise_std)
        labels = numeric_labels(self.labels, self.counted("labels"))
        return self._fit(fitter, labels, self.noise_std or 1.0)
