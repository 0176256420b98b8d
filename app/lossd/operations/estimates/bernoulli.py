"""The request for a success rate."""

from typing import Annotated, Any, ClassVar, NotRequired, TypedDict

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import WHOLE, Labels, Name, refuse_first, show
from lossd.inputs.labels import binary_labels
from lossd.inputs.names import Column
from lossd.inputs.origin import ColumnsUsed
from lossd.kernel.estimates.counts import (
    coin_log_likelihoods,
    dirichlet_posterior,
    max_log_likelihood,
)
from lossd.kernel.estimates.intervals import beta_interval, wilson_intervals
from lossd.operations.estimates.base import (
    MAX_CONCENTRATION,
    MAX_COUNT,
    CandidateRates,
    Estimate,
    Interval,
    Likelihoods,
    check_list,
    likelihoods,
)
from lossd.operations.operation import Schema, described


class BetaPrior(Schema):
    alpha: float = Field(gt=0, le=MAX_CONCENTRATION)
    """Moves the MAP as alpha − 1 more successes would."""
    beta: float = Field(gt=0, le=MAX_CONCENTRATION)
    """Moves the MAP as beta − 1 more failures would."""


@described
class BetaPosterior(TypedDict):
    alpha: float
    """The prior's alpha plus the successes."""
    beta: float
    """The prior's beta plus the failures."""
    mean: float
    """The probability that the next trial succeeds."""
    interval: Interval
    """The equal-tailed credible interval."""


@described
class BernoulliAnswer(ColumnsUsed):
    count: int
    """The number of trials."""
    mle: float
    """Successes over trials."""
    log_likelihood: float
    """Of the observed sequence at the MLE, in nats, with no binomial coefficient."""
    interval: Interval
    """Wilson's confidence interval."""
    map: NotRequired[float]
    """The posterior's mode, which may be 0 or 1. With a `prior`."""
    posterior: NotRequired[BetaPosterior]
    """With a `prior`."""
    candidates: NotRequired[Likelihoods]
    """With `candidates`, in their order."""


class Bernoulli(Estimate):
    """The rate p that maximises **pˢ·(1 − p)ᶠ**, for s successes and f failures.

    That is s/(s + f). With a Beta(α, β) prior, the answer also has the posterior, which is
    Beta(α + s, β + f), and its mode, the MAP: **(s + α − 1)/(s + f + α + β − 2)**.
    """

    path = "/v1/estimates/bernoulli"
    summary = "A success rate"
    example: ClassVar[dict[str, Any]] = {
        "successes": 7,
        "trials": 10,
        "prior": {"alpha": 2, "beta": 2},
        "candidates": [0.3, 0.5, 0.7],
    }

    observations: Labels | None = None
    """0 and 1, booleans, or any two values with `positive_label`. Send these, or `successes` and
    `trials`."""
    positive_label: Name | None = None
    """The observation that counts as a success."""
    successes: Annotated[int, Field(ge=0, le=MAX_COUNT), WHOLE] | None = None
    """How many trials succeeded."""
    trials: Annotated[int, Field(ge=1, le=MAX_COUNT), WHOLE] | None = None
    """How many trials there were."""
    prior: BetaPrior | None = None
    """A beta prior on p."""
    candidates: CandidateRates | None = None
    """A list of values of p whose likelihood is wanted."""

    def answer_size(self) -> int:
        return 0 if self.candidates is None else 2 * self.candidates.size

    def run(self) -> BernoulliAnswer:
        successes, trials = self._tally()
        failures = trials - successes
        counts = np.array([successes, failures], np.float64)
        low, high = wilson_intervals(counts, self.level)[0].tolist()
        answer: BernoulliAnswer = {
            "count": trials,
            "mle": successes / trials,
            "log_likelihood": max_log_likelihood(counts),
            "interval": (low, high),
        }
        if self.prior is not None:
            posterior = dirichlet_posterior(counts, np.array([self.prior.alpha, self.prior.beta]))
            if posterior.mode is not None:
                answer["map"] = posterior.mode.item(0)
            alpha, beta = posterior.alpha.tolist()
            answer["posterior"] = {
                "alpha": alpha,
                "beta": beta,
                "mean": posterior.mean.item(0),
                "interval": beta_interval(alpha, beta, self.level),
            }
        if self.candidates is not None:
            check_list(self.candidates, "candidates")
            scores = coin_log_likelihoods(successes, failures, self.candidates.ravel())
            answer["candidates"] = likelihoods(scores)
        return answer

    def _tally(self) -> tuple[int, int]:
        """The successes and the trials."""
        name, sent = self.one_of("observations", "successes")
        if name == "observations":
            if self.trials is not None:
                raise InvalidError("goes with `successes`; `observations` are counted", "trials")
            return self._count_successes(sent), sent.size
        if self.positive_label is not None:
            raise InvalidError("names one of the `observations`; none were sent", "positive_label")
        if self.trials is None:
            raise InvalidError("is required with `successes`", "trials")
        if sent > self.trials:
            raise InvalidError(f"{sent} is more than the {self.trials} `trials`", "successes")
        return sent, self.trials

    def _count_successes(self, observations: Column) -> int:
        check_list(observations, "observations")
        outcomes = binary_labels(observations, self.positive_label, "observations")
        is_success = outcomes == 1
        if outcomes.dtype.kind not in "biu":  # Whole numbers in [0, 1] need no check.
            refuse_first(
                (outcomes != 0) & ~is_success,
                lambda at: f"{show(outcomes.item(at))} is not 0 or 1; a trial fails or succeeds",
                "observations",
            )
        return int(np.count_nonzero(is_success))
