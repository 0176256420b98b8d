# Written by `make stubs`.
# ruff: noqa
# fmt: off
"""Reports that say how good each model is, and whether one is really better."""

from collections.abc import Mapping
from typing import Any, Literal
from lossd.library.arrays import ArrayLike

def binary(
    table: Any = None, /, *, labels: ArrayLike | None = None,
    logits: ArrayLike | Mapping[str, Any] | None = None,
    probabilities: ArrayLike | Mapping[str, Any] | None = None, weights: ArrayLike | None = None,
    frequencies: ArrayLike | None = None, groups: ArrayLike | None = None,
    clusters: ArrayLike | None = None, ids: ArrayLike | None = None,
    models: Mapping[str, Any] | None = None, partial: bool = False, reference: str | None = None,
    margin: float | None = None, worst: int = 10, max_groups: int = 1000, level: float = 0.95,
    unit: Literal['nats', 'bits'] = 'nats', bins: int = 10,
    binning: Literal['width', 'mass'] = 'width', epsilon: float = 2.220446049250313e-16,
    skip_unlabelled: bool = False, positive_label: str | float | None = None,
    classes: ArrayLike | None = None, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """How good is each yes-or-no model, where does it fail, and is it really better?

    The cost is the mean of −y·log p − (1 − y)·log(1 − p). Beside it come its interval, the
    baseline, Brier, accuracy, AUC, calibration, the worst records, groups and a verdict on each
    model against the reference.
    """

def categorical(
    table: Any = None, /, *, labels: ArrayLike | None = None,
    logits: ArrayLike | Mapping[str, Any] | None = None,
    probabilities: ArrayLike | Mapping[str, Any] | None = None, weights: ArrayLike | None = None,
    frequencies: ArrayLike | None = None, groups: ArrayLike | None = None,
    clusters: ArrayLike | None = None, ids: ArrayLike | None = None,
    models: Mapping[str, Any] | None = None, partial: bool = False, reference: str | None = None,
    margin: float | None = None, worst: int = 10, max_groups: int = 1000, level: float = 0.95,
    unit: Literal['nats', 'bits'] = 'nats', bins: int = 10,
    binning: Literal['width', 'mass'] = 'width', epsilon: float = 2.220446049250313e-16,
    skip_unlabelled: bool = False, classes: ArrayLike | None = None,
    ignore_index: int | None = None, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """How good is each K-class model, where does it fail, and is it really better?

    The cost is the mean of −Σₖ yₖ·log pₖ. Beside it come its interval, the baseline, Brier,
    accuracy, the top label's calibration, each class, the worst records, groups and a verdict on
    each model against the reference.
    """

def regression(
    table: Any = None, /, *, labels: ArrayLike | None = None,
    predictions: ArrayLike | Mapping[str, Any] | None = None, std: ArrayLike | None = None,
    weights: ArrayLike | None = None, frequencies: ArrayLike | None = None,
    groups: ArrayLike | None = None, clusters: ArrayLike | None = None,
    ids: ArrayLike | None = None, models: Mapping[str, Any] | None = None, partial: bool = False,
    reference: str | None = None, margin: float | None = None, worst: int = 10,
    max_groups: int = 1000, level: float = 0.95, unit: Literal['nats', 'bits'] = 'nats',
    loss: Literal['squared-error', 'absolute-error', 'huber', 'log-cosh', 'pinball', 'gaussian-nll', 'gaussian-crps', 'poisson-nll', 'tweedie-deviance'] = 'squared-error',
    delta: float | None = None, quantile: ArrayLike | None = None, power: float | None = None,
    skip_unlabelled: bool = False, separator: str | None = None, header: bool | None = None,
    sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """How near is each model to the labels, where does it miss, and is it really better?

    The cost is the mean of any regression loss, by default (ŷ − y)². Beside it come its
    interval, RMSE, MAE, bias, R², the worst records, groups and a verdict on each model against
    the reference.
    """

def tokens(
    table: Any = None, /, *, labels: ArrayLike | None = None,
    log_probabilities: ArrayLike | Mapping[str, Any] | None = None,
    logits: ArrayLike | Mapping[str, Any] | None = None,
    kl: ArrayLike | Mapping[str, Any] | None = None,
    same_top: ArrayLike | Mapping[str, Any] | None = None, weights: ArrayLike | None = None,
    frequencies: ArrayLike | None = None, groups: ArrayLike | None = None,
    clusters: ArrayLike | None = None, ids: ArrayLike | None = None, bytes: ArrayLike | None = None,
    models: Mapping[str, Any] | None = None, partial: bool = False, reference: str | None = None,
    margin: float | None = None, worst: int = 10, max_groups: int = 1000, level: float = 0.95,
    unit: Literal['nats', 'bits'] = 'nats', ignore_index: int = -100, skip_unlabelled: bool = False,
    shift: bool = False, vocabulary_size: int | None = None, separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """How well does each language model predict a corpus, and how far is it from the reference?

    The cost is the mean of −log p over the tokens, and `perplexity` is e to that cost. The
    documents are the `groups`, or else the rows, which may differ in length. Intervals take
    documents, not tokens, to be independent.
    """

def documents(
    table: Any = None, /, *, bytes: ArrayLike | None = None,
    log_likelihoods: ArrayLike | Mapping[str, Any] | None = None, weights: ArrayLike | None = None,
    frequencies: ArrayLike | None = None, groups: ArrayLike | None = None,
    clusters: ArrayLike | None = None, ids: ArrayLike | None = None, words: ArrayLike | None = None,
    models: Mapping[str, Any] | None = None, partial: bool = False, reference: str | None = None,
    margin: float | None = None, worst: int = 10, max_groups: int = 1000, level: float = 0.95,
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """Which language model predicts a corpus best, whatever its tokeniser?

    The cost is −Σ log-likelihood / Σ bytes over the documents. Perplexities per token cannot
    be compared between tokenisers, and this can. Comparisons pair the models by document.
    """

def completions(
    table: Any = None, /, *, models: Any | None = None, partial: bool = False,
    reference: str | None = None, margin: float | None = None, worst: int = 10, level: float = 0.95,
    unit: Literal['nats', 'bits'] = 'nats', separator: str | None = None,
    header: bool | None = None, sheet: str | None = None, charset: str | None = None,
) -> dict[str, Any]:
    """What do saved completions show of a model, and of how far another departs from it?

    Send one answer as the server gave it, JSON Lines of them, or several models' under `models`.
    Chat and legacy completions, a batch's output and vLLM's `prompt_logprobs` are all read. Each
    choice is a document. A figure that top-k lists cannot give is a bound, and is named as one.
    """

def merge(
    table: Any = None, /, *, states: ArrayLike | None = None, partial: bool = False,
    separator: str | None = None, header: bool | None = None, sheet: str | None = None,
    charset: str | None = None,
) -> dict[str, Any]:
    """The report on all the records of some shards, from the `state` that each gave to `partial`.

    A group or a cluster may span shards. The states must come from the same operation, with the
    same options and models.
    """
