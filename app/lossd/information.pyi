# Written by `make stubs`.
# ruff: noqa
# fmt: off
"""Surprise, entropy and divergences between distributions."""

from collections.abc import Iterable
from typing import Any, Literal
from lossd.library.arrays import ArrayLike

def surprise(
    table: Any = None, /, *, probabilities: ArrayLike | None = None,
    weights: ArrayLike | None = None, unit: Literal['nats', 'bits'] = 'nats',
    include: Iterable[Literal['values']] = ('values',), separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """−log p: the information in an event of probability p.
    """

def entropy(
    table: Any = None, /, *, p: ArrayLike | None = None, p_logits: ArrayLike | None = None,
    p_counts: ArrayLike | None = None, weights: ArrayLike | None = None,
    unit: Literal['nats', 'bits'] = 'nats', include: Iterable[Literal['values']] = ('values',),
    classes: ArrayLike | None = None, pseudocount: float = 0.0, separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """H(p) = −Σ p·log p: the mean surprise of a draw from p.
    """

def cross_entropy(
    table: Any = None, /, *, p: ArrayLike | None = None, p_logits: ArrayLike | None = None,
    p_counts: ArrayLike | None = None, q: ArrayLike | None = None,
    q_logits: ArrayLike | None = None, q_counts: ArrayLike | None = None,
    weights: ArrayLike | None = None, unit: Literal['nats', 'bits'] = 'nats',
    include: Iterable[Literal['values']] = ('values',), classes: ArrayLike | None = None,
    pseudocount: float = 0.0, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """H(p, q) = −Σ p·log q: the mean surprise of a model q at draws from p.

    Nothing is clipped: q = 0 where p > 0 gives `"Infinity"`.
    """

def kl_divergence(
    table: Any = None, /, *, p: ArrayLike | None = None, p_logits: ArrayLike | None = None,
    p_counts: ArrayLike | None = None, q: ArrayLike | None = None,
    q_logits: ArrayLike | None = None, q_counts: ArrayLike | None = None,
    weights: ArrayLike | None = None, unit: Literal['nats', 'bits'] = 'nats',
    include: Iterable[Literal['values', 'gradients']] = ('values',),
    classes: ArrayLike | None = None, pseudocount: float = 0.0, temperature: float = 1.0,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """KL(p‖q) = Σ p·log(p/q) = H(p, q) − H(p): what it costs to use q when p is true.

    It is never negative, and keeps its digits for nearly equal distributions. For distillation,
    send the teacher as p and the student as `q_logits`: the gradient is (q − p)/T.
    """

def js_divergence(
    table: Any = None, /, *, p: ArrayLike | None = None, p_logits: ArrayLike | None = None,
    p_counts: ArrayLike | None = None, q: ArrayLike | None = None,
    q_logits: ArrayLike | None = None, q_counts: ArrayLike | None = None,
    weights: ArrayLike | None = None, unit: Literal['nats', 'bits'] = 'nats',
    include: Iterable[Literal['values']] = ('values',), classes: ArrayLike | None = None,
    pseudocount: float = 0.0, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """½·KL(p‖m) + ½·KL(q‖m), where m = (p + q)/2.

    It is symmetric and at most log 2. This is the divergence; SciPy's `jensenshannon` is its root.
    """

def drift(
    table: Any = None, /, *, values: ArrayLike | None = None, groups: ArrayLike | None = None,
    reference: str | None = None, bins: int = 10, categorical: bool = False,
    pseudocount: float = 0.5, unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """How far each sample's values lie from a reference's, and whether chance explains it.

    PSI = Σ (p − q)·log(p/q) over the bins, which is KL(p‖q) + KL(q‖p). Small samples of one
    distribution often pass the customary 0.1, so read it beside `expected_psi` and the p-value.
    """
