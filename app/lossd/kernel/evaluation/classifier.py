"""What a classifier gets right, apart from its cross-entropy. Each gives one value a record."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise, widen
from lossd.kernel.distribution import Distribution, divided
from lossd.kernel.losses import binary


def binary_outcomes(labels: Floats, scores: Array, is_logits: bool) -> Sequence[Floats]:
    """The positive class's probability, whether the likelier class was right, and (p − y)²."""
    scores = widen(scores)
    is_right = np.less_equal(scores, 0.0 if is_logits else 0.5).astype(np.float64)
    np.abs(np.subtract(labels, is_right, is_right), is_right)
    if is_logits:
        brier = partial(binary.brier_from_logits, wanted=["probabilities"])
        squared_errors, _, _, probabilities, _ = blockwise(brier, labels, scores)
        return probabilities, is_right, squared_errors
    errors = scores - labels
    return scores, is_right, np.square(errors, errors)


def categorical_outcomes(labels: Array, scores: Array, is_logits: bool) -> Sequence[Array]:
    """The likeliest class, its probability, whether it was right, and Σ (p − y)²."""

    def formula(labels: Floats, scores: Floats) -> list[Array]:
        model = (Distribution.from_logits if is_logits else Distribution.from_masses)(scores)
        top = np.arange(len(scores)), scores.argmax(axis=1)
        residuals = model.probabilities()
        confidence = residuals[top]
        if labels.ndim == 1:
            classes = labels.astype(np.intp)
            is_right = (top[1] == classes).astype(np.float64)
            residuals[top[0], classes] = model.complements(classes)[:, 0]
        else:
            labels = divided(labels)
            is_right = labels[top]
            residuals = (1.0 - labels) * residuals - labels * model.complements()
        return [top[1], confidence, is_right, (residuals * residuals).sum(axis=1)]

    return blockwise(formula, labels, scores)


@np.errstate(all="ignore")
def second_class_scores(rows: Array, is_logits: bool) -> Floats:
    """From rows of two scores, one that rises with the second class's probability."""
    first, second = np.asarray(rows, np.float64).T
    scores: Floats = second - first if is_logits else second / (first + second)
    return scores
