# Written by `make stubs`.
# ruff: noqa
# fmt: off
"""Maximum likelihood and Bayesian estimates, with their uncertainty."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal
from lossd.library.arrays import ArrayLike

def bernoulli(
    table: Any = None, /, *, observations: ArrayLike | None = None, level: float = 0.95,
    positive_label: str | float | None = None, successes: int | None = None,
    trials: int | None = None, prior: Mapping[str, Any] | None = None,
    candidates: ArrayLike | None = None, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """The rate p that maximises pˢ·(1 − p)ᶠ, for s successes and f failures.

    That is s/(s + f). With a Beta(α, β) prior, the answer also has the posterior, which is
    Beta(α + s, β + f), and its mode, the MAP: (s + α − 1)/(s + f + α + β − 2).
    """

def categorical(
    table: Any = None, /, *, observations: ArrayLike | None = None, counts: ArrayLike | None = None,
    level: float = 0.95, classes: ArrayLike | None = None, prior: Mapping[str, Any] | None = None,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """The probabilities that maximise Π pₖ^nₖ, where class k was seen nₖ times.

    Those are nₖ/n. With a Dirichlet(α) prior, the answer also has the posterior, which is
    Dirichlet(αₖ + nₖ), and its mode, the MAP: (nₖ + αₖ − 1)/Σ (nⱼ + αⱼ − 1).
    """

def gaussian(
    table: Any = None, /, *, observations: ArrayLike | None = None, level: float = 0.95,
    std: float | None = None, prior: Mapping[str, Any] | None = None,
    candidates: ArrayLike | None = None, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """The normal distribution under which the observations are likeliest.

    Its mean minimises Σ (x − μ)²: least squares is maximum likelihood under normal noise.
    With a known `std` σ and a Normal(m, τ²) prior on the mean, the MAP is
    (Σx/σ² + m/τ²)/(n/σ² + 1/τ²).
    """

def logistic_regression(
    table: Any = None, /, *, labels: ArrayLike | None = None, features: ArrayLike | None = None,
    weights: ArrayLike | None = None, frequencies: ArrayLike | None = None, level: float = 0.95,
    skip_unlabelled: bool = False, fit_intercept: bool = True,
    prior: Mapping[str, Any] | None = None, positive_label: str | float | None = None,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """The coefficients β and intercept b that minimise the cross-entropy of the logits x·β + b.

    With a `prior` of standard deviation τ they are the MAP, which minimises
    Σ cross-entropy + Σ β²/(2τ²). Separable classes and collinear features have no unique MLE,
    and are refused unless a `prior` is sent.
    """

def linear_regression(
    table: Any = None, /, *, labels: ArrayLike | None = None, features: ArrayLike | None = None,
    weights: ArrayLike | None = None, frequencies: ArrayLike | None = None, level: float = 0.95,
    skip_unlabelled: bool = False, fit_intercept: bool = True,
    prior: Mapping[str, Any] | None = None, noise_std: float | None = None,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """The coefficients β and intercept b that minimise Σ (x·β + b − y)².

    That is the MLE under normal noise. With noise σ and a `prior` of standard deviation τ they are
    the MAP, which minimises Σ (x·β + b − y)² + (σ/τ)²·Σ β²: ridge regression.
    """

def calibration(
    table: Any = None, /, *, labels: ArrayLike | None = None, logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None, weights: ArrayLike | None = None,
    frequencies: ArrayLike | None = None, level: float = 0.95, skip_unlabelled: bool = False,
    positive_label: str | float | None = None, classes: ArrayLike | None = None,
    ignore_index: int | None = None, shift: bool = False, epsilon: float = 2.220446049250313e-16,
    include: Iterable[Literal['probabilities']] = (), separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """The scaling of a classifier's logits z that makes the labels likeliest.

    One score a record, `[n]`, gets Platt scaling: σ(slope·z + intercept). Rows of classes,
    `[..., K]`, get temperature scaling: softmax(z/T). Fit on records that the model was not
    trained on.
    """
