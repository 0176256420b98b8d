"""The request for the probabilities of several classes."""

import math
from typing import Annotated, Any, ClassVar, NotRequired, TypedDict

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    Classes,
    Domain,
    Labels,
    NonNegative,
    Positive,
    shown_as,
)
from lossd.inputs.flaws import settled
from lossd.inputs.labels import check_names, class_indices
from lossd.inputs.names import Column, Names, name_of, value_counts
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.estimates.counts import dirichlet_posterior, max_log_likelihood, shares
from lossd.kernel.estimates.intervals import wilson_intervals
from lossd.operations.estimates.base import (
    MAX_CONCENTRATION,
    MAX_COUNT,
    Estimate,
    Intervals,
    check_list,
)
from lossd.operations.operation import Schema, described

MAX_FOUND_CLASSES = 100_000

_CONCENTRATION = Domain(0.0, MAX_CONCENTRATION, f"is over {MAX_CONCENTRATION:g}")
_COUNT = Domain(0.0, MAX_COUNT, "is over 2^53, the largest exact count")

_ClassList = list[str | float] | Array
_PerClass = Annotated[Floats, shown_as(list[float])]


class DirichletPrior(Schema):
    alpha: Annotated[Positive, Role(Kind.NUMBER_LIST)]
    """One number, or one for each class. It moves the MAP as alpha − 1 more sightings would."""


@described
class DirichletPosterior(TypedDict):
    alpha: _PerClass
    """The prior's alpha plus each class's count."""
    mean: _PerClass
    """The probability of each class at the next draw."""


@described
class CategoricalAnswer(ColumnsUsed):
    count: int
    """The number of observations: the sum of `counts`, rounded up."""
    classes: Annotated[_ClassList, shown_as(list[str | float | bool])]
    """The order of every other list."""
    mle: _PerClass
    """Each class's share of the observations."""
    intervals: Intervals
    """Wilson's confidence interval of each share, taken alone."""
    log_likelihood: float
    """Of the observed sequence at the MLE, in nats, with no multinomial coefficient."""
    map: NotRequired[_PerClass]
    """The posterior's mode, with a `prior`. Left out where there is no single mode."""
    posterior: NotRequired[DirichletPosterior]
    """With a `prior`."""


class Categorical(Estimate):
    """The probabilities that maximise **Π pₖ^nₖ**, where class k was seen nₖ times.

    Those are nₖ/n. With a Dirichlet(α) prior, the answer also has the posterior, which is
    Dirichlet(αₖ + nₖ), and its mode, the MAP: **(nₖ + αₖ − 1)/Σ (nⱼ + αⱼ − 1)**.
    """

    path = "/v1/estimates/categorical"
    summary = "Class probabilities"
    example: ClassVar[dict[str, Any]] = {
        "observations": ["sun", "sun", "rain", "sun"],
        "classes": ["sun", "rain", "snow"],
        "prior": {"alpha": 2},
    }

    observations: Labels | None = None
    """The class of each draw: names, numbers or booleans. Send these or `counts`."""
    counts: NonNegative | None = None
    """How often each class was seen. Fractions are allowed."""
    classes: Classes | None = None
    """Every class, seen or not, in the order wanted. The default is the distinct observations,
    sorted, or the positions of the counts."""
    prior: DirichletPrior | None = None
    """A Dirichlet prior on the probabilities."""

    def answer_size(self) -> int:
        lists = 4 if self.prior is None else 7
        return 0 if self.counts is None else lists * self.counts.size

    def run(self) -> CategoricalAnswer:
        name, sent = self.one_of("observations", "counts")
        check_list(sent, name)
        if name == "observations":
            classes, counts = self._tally(settled(sent, None, name))
        else:
            classes, counts = self._given_counts(sent)
        answer: CategoricalAnswer = {
            "count": math.ceil(counts.sum()),
            "classes": classes,
            "mle": shares(counts),
            "intervals": wilson_intervals(counts, self.level),
            "log_likelihood": max_log_likelihood(counts),
        }
        if self.prior is not None:
            posterior = dirichlet_posterior(counts, _checked_alpha(self.prior.alpha, counts.size))
            if posterior.mode is not None:
                answer["map"] = posterior.mode
            answer["posterior"] = {"alpha": posterior.alpha, "mean": posterior.mean}
        return answer

    def _tally(self, observations: Column) -> tuple[_ClassList, Floats]:
        if self.classes is None:
            classes, counts = _found_classes(observations)
        else:
            classes = self.classes
            indices = class_indices(observations, list(map(name_of, classes)), "observations")
            counts = np.bincount(indices.ravel(), minlength=len(classes))
        return list(map(_as_shown, classes)), counts.astype(np.float64)

    def _given_counts(self, sent: Array) -> tuple[_ClassList, Floats]:
        _COUNT.check(sent, "counts")
        counts = np.asarray(sent, np.float64).ravel()
        if not counts.any():
            raise InvalidError("are all 0, so nothing was observed", "counts")
        if counts.sum() > MAX_COUNT:
            raise InvalidError("add up to over 2^53, the largest exact count", "counts")
        if self.classes is None:
            return np.arange(counts.size), counts
        if len(self.classes) != counts.size:
            detail = f"lists {len(self.classes)} classes, but there are {counts.size} `counts`"
            raise InvalidError(detail, "classes")
        return list(map(_as_shown, self.classes)), counts


def _found_classes(observations: Column) -> tuple[list[str | float], Array]:
    """The distinct observations, sorted, and the count of each."""
    check_names(observations, "observations")
    distinct, counts = value_counts(observations)
    if distinct.size > MAX_FOUND_CLASSES:
        raise InvalidError(
            f"hold {distinct.size:,} distinct values, and the limit is {MAX_FOUND_CLASSES:,}; "
            "if they are classes and not measurements, send their `counts`",
            "observations",
        )
    values: list[Any] = (
        distinct.texts.to_pylist() if isinstance(distinct, Names) else distinct.tolist()
    )
    order = sorted(range(len(values)), key=values.__getitem__)
    return [values[at] for at in order], counts[order]


def _as_shown(name: str | float) -> str | float:
    """A whole number without its '.0', or as text where a JSON reader would round it."""
    if isinstance(name, str | bool):
        return name
    if abs(name) > MAX_COUNT:
        return name_of(name)
    return int(name) if name == int(name) else name


def _checked_alpha(alpha: Array, class_count: int) -> Array:
    if alpha.shape not in ((1,), (class_count,)):
        detail = f"has shape {list(alpha.shape)}; send one number, or {class_count}, one a class"
        raise InvalidError(detail, "prior", "alpha")
    _CONCENTRATION.check(alpha.squeeze(), "prior", "alpha")
    return alpha
