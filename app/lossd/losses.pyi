# Written by `make stubs`.
# ruff: noqa
# fmt: off
"""Each record's loss, its gradient and its Hessian, and their weighted mean."""

from collections.abc import Iterable
from typing import Any, Literal
from lossd.library.arrays import ArrayLike

def binary_cross_entropy(
    table: Any = None, /, *, labels: ArrayLike | None = None, logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None, weights: ArrayLike | None = None,
    skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians', 'probabilities']] = ('losses', 'gradients'),
    positive_label: str | float | None = None, class_weights: ArrayLike | None = None,
    epsilon: float = 2.220446049250313e-16, label_smoothing: float = 0.0,
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """−y·log p − (1 − y)·log(1 − p), where p = σ(z) if logits z are sent.

    Also called log loss. `total` is the negative log-likelihood of the labels.
    """

def categorical_cross_entropy(
    table: Any = None, /, *, labels: ArrayLike | None = None, logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None, weights: ArrayLike | None = None,
    skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians', 'probabilities']] = ('losses', 'gradients'),
    classes: ArrayLike | None = None, ignore_index: int | None = None, shift: bool = False,
    temperature: float = 1.0, class_weights: ArrayLike | None = None,
    epsilon: float = 2.220446049250313e-16, label_smoothing: float = 0.0,
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """−Σₖ yₖ·log pₖ, where p = softmax(z) if logits z are sent.

    Scores have the shape `[..., K]`. `total` is the negative log-likelihood of the labels, and
    `perplexity` is e to the cost in nats.
    """

def brier(
    table: Any = None, /, *, labels: ArrayLike | None = None, logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None, weights: ArrayLike | None = None,
    skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians', 'probabilities']] = ('losses', 'gradients'),
    positive_label: str | float | None = None, class_weights: ArrayLike | None = None,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """(p − y)², where p = σ(z) if logits z are sent.
    """

def focal(
    table: Any = None, /, *, labels: ArrayLike | None = None, logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None, weights: ArrayLike | None = None,
    skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians', 'probabilities']] = ('losses', 'gradients'),
    positive_label: str | float | None = None, class_weights: ArrayLike | None = None,
    gamma: float = 2.0, epsilon: float = 2.220446049250313e-16,
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """(1 − pₜ)^γ times the cross-entropy, where pₜ = y·p + (1 − y)·(1 − p).

    It is cross-entropy with the easy records turned down. For the paper's α, send
    `class_weights` of `[1 − α, α]`.
    """

def hinge(
    table: Any = None, /, *, labels: ArrayLike | None = None, logits: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    positive_label: str | float | None = None, class_weights: ArrayLike | None = None,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """y·max(0, 1 − z) + (1 − y)·max(0, 1 + z): a support vector machine's loss.
    """

def squared_error(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """(ŷ − y)². The cost is the mean squared error, which the mean minimises.
    """

def absolute_error(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """|ŷ − y|. The cost is the mean absolute error, which the median minimises.
    """

def huber(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    delta: float = 1.0, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """½r² up to |r| = δ, then δ·(|r| − ½δ), where r = ŷ − y.
    """

def log_cosh(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """log cosh(ŷ − y): like ½r² for a small error r, and like |r| for a large one.
    """

def pinball(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    quantile: ArrayLike | None = None, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """max(q·(y − ŷ), (q − 1)·(y − ŷ)), which the q-th quantile minimises.
    """

def gaussian_nll(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, std: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """½·((ŷ − y)/σ)² + log σ + ½·log 2π: minus the log of the normal density.
    """

def gaussian_crps(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, std: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """σ·(z·(2Φ(z) − 1) + 2φ(z) − 1/√π), where z = (ŷ − y)/σ.

    It is the continuous ranked probability score of a normal forecast, in the labels' own units.
    """

def poisson_nll(
    table: Any = None, /, *, labels: ArrayLike | None = None, rates: ArrayLike | None = None,
    log_rates: ArrayLike | None = None, weights: ArrayLike | None = None,
    skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """λ − y·log λ + log y!: minus the log of the Poisson mass.
    """

def tweedie_deviance(
    table: Any = None, /, *, labels: ArrayLike | None = None, predictions: ArrayLike | None = None,
    weights: ArrayLike | None = None, skip_unlabelled: bool = False,
    include: Iterable[Literal['losses', 'gradients', 'hessians']] = ('losses', 'gradients'),
    power: float = 1.5, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """2·(y²⁻ᵖ/((1 − p)(2 − p)) − y·ŷ¹⁻ᵖ/(1 − p) + ŷ²⁻ᵖ/(2 − p)), as scikit-learn defines it.

    A power p of 0 gives the squared error, 1 Poisson's deviance and 2 the gamma's. From 1 up the
    predictions must be above 0, and the labels at least 0; from 2 up, the labels above 0 too.
    """
