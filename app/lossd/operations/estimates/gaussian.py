"""The request for a mean and a variance."""

from typing import Any, ClassVar, NotRequired, TypedDict

from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import Finite, Number, NumberList
from lossd.inputs.origin import ColumnsUsed
from lossd.kernel.estimates.gaussian import Normal, NormalSample
from lossd.kernel.estimates.intervals import around, normal_critical_value
from lossd.operations.estimates.base import (
    CandidateMeans,
    Estimate,
    Interval,
    Likelihoods,
    check_list,
    likelihoods,
)
from lossd.operations.operation import Schema, described


class MeanPrior(Schema):
    mean: float
    """Where the mean is expected to be."""
    std: float = Field(gt=0)
    """How far from there it may well be."""


@described
class GaussianMle(TypedDict):
    mean: float
    """The mean of the observations."""
    variance: Number
    """Their mean squared deviation, over n. It describes them even where `std` was sent."""
    std: Number
    """The root of `variance`."""


@described
class GaussianMap(TypedDict):
    mean: float
    """The posterior's mode, which is also its mean."""


@described
class GaussianPosterior(TypedDict):
    mean: float
    """The means of the sample and the prior, weighted by their precisions."""
    std: float
    """The uncertainty that is left in the mean."""
    interval: Interval
    """The equal-tailed credible interval of the mean."""


@described
class MeanLikelihoods(Likelihoods):
    sum_squared_errors: NumberList
    """Σ (x − candidate)². The least has the greatest likelihood."""


@described
class GaussianAnswer(ColumnsUsed):
    count: int
    """The number of observations."""
    mle: GaussianMle
    """The maximum likelihood estimates."""
    unbiased_variance: NotRequired[Number]
    """The squared deviations over n − 1. Left out for one observation."""
    log_likelihood: Number
    """At the MLE, and at `std` if it was sent, in nats. Infinity for constant data without it."""
    interval: NotRequired[Interval]
    """Of the mean: Student's t, or normal with `std`. Left out for one observation without it."""
    map: NotRequired[GaussianMap]
    """With a `prior`."""
    posterior: NotRequired[GaussianPosterior]
    """With a `prior`."""
    candidates: NotRequired[MeanLikelihoods]
    """With `candidates`, in their order."""


class Gaussian(Estimate):
    """The normal distribution under which the observations are likeliest.

    Its mean minimises **Σ (x − μ)²**: least squares is maximum likelihood under normal noise.
    With a known `std` σ and a Normal(m, τ²) prior on the mean, the MAP is
    **(Σx/σ² + m/τ²)/(n/σ² + 1/τ²)**.
    """

    path = "/v1/estimates/gaussian"
    summary = "A mean and a variance"
    example: ClassVar[dict[str, Any]] = {
        "observations": [2, 4, 6],
        "std": 1,
        "prior": {"mean": 0, "std": 2},
        "candidates": [3, 4, 5],
    }

    observations: Finite
    """The measurements, as a list."""
    std: float | None = Field(None, gt=0)
    """The standard deviation of one observation, if it is known."""
    prior: MeanPrior | None = None
    """A normal prior on the mean. It needs `std`."""
    candidates: CandidateMeans | None = None
    """A list of means whose likelihood is wanted, at `std` or else at the MLE's."""

    def answer_size(self) -> int:
        return 0 if self.candidates is None else 3 * self.candidates.size

    def run(self) -> GaussianAnswer:
        check_list(self.observations, "observations")
        sample = NormalSample(self.observations.ravel())
        answer: GaussianAnswer = {
            "count": sample.count,
            "mle": {"mean": sample.mean, "variance": sample.variance(), "std": sample.std},
            "log_likelihood": sample.log_likelihood(self.std),
        }
        if sample.count > 1:
            answer["unbiased_variance"] = sample.variance(lost_degrees=1)
        if interval := sample.mean_interval(self.level, self.std):
            answer["interval"] = interval
        if self.prior is not None:
            if self.std is None:
                raise InvalidError("is required with a `prior`, to weigh the data by", "std")
            mean, std = sample.posterior(self.std, Normal(self.prior.mean, self.prior.std))
            answer["map"] = {"mean": mean}
            answer["posterior"] = {
                "mean": mean,
                "std": std,
                "interval": around(mean, normal_critical_value(self.level) * std),
            }
        if self.candidates is not None:
            check_list(self.candidates, "candidates")
            scores, squares = sample.score_means(self.candidates.ravel(), self.std)
            answer["candidates"] = {**likelihoods(scores), "sum_squared_errors": squares}
        return answer
