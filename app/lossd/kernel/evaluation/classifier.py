"""What a classifier gets right, apart from its cross-entropy."""

from typing import NamedTuple

import numpy as np

from lossd.kernel import information
from lossd.kernel.blocks import Array, Floats, blockwise
from lossd.kernel.distribution import Distribution, divided
from lossd.kernel.losses import binary


class Verdicts(NamedTuple):
    """One value a record. With soft labels, `correct` and `observed` are expectations."""

    brier: Floats
    correct: Floats
    predicted: Floats
    """The probability whose calibration is judged: the positive class's, or the top label's."""
    observed: Floats
    """Whether the event of that probability happened."""


def binary_verdicts(labels: Array, scores: Array, is_logits: bool) -> Verdicts:
    brier = binary.brier_from_logits if is_logits else binary.brier_from_probabilities

    def formula(labels: Floats, scores: Floats) -> list[Floats | None]:
        terms = brier(labels, scores, ["probabilities"])
        correct = np.where(scores > (0.0 if is_logits else 0.5), labels, 1.0 - labels)
        return [terms.losses, correct, terms.probabilities, labels]

    return Verdicts._make(blockwise(formula, labels, scores))


def categorical_verdicts(labels: Array, scores: Array, is_logits: bool) -> Verdicts:
    def formula(labels: Floats, scores: Floats) -> list[Floats]:
        model = (Distribution.from_logits if is_logits else Distribution.from_masses)(scores)
        top = np.arange(len(scores)), scores.argmax(axis=1)
        residuals = model.probabilities()
        confidence = residuals[top]
        if labels.ndim == 1:
            classes = labels.astype(np.intp)
            correct = (top[1] == classes).astype(np.float64)
            residuals[top[0], classes] = model.complements(classes)[:, 0]
        else:
            labels = divided(labels)
            correct = labels[top]
            residuals = (1.0 - labels) * residuals - labels * model.complements()
        return [(residuals * residuals).sum(axis=1), correct, confidence]

    brier, correct, confidence = blockwise(formula, labels, scores)
    return Verdicts(brier, correct, confidence, correct)


def area_under_roc(labels: Floats, scores: Array, weights: Floats) -> float | None:
    """The chance that a positive outranks a negative, with ties as half. None with one class."""
    positives, positive_weights = _ranked(scores, weights * labels)
    negatives, negative_weights = _ranked(scores, weights * (1.0 - labels))
    if not (positives.size and negatives.size):
        return None
    below = np.concatenate([[0.0], negative_weights.cumsum()])
    places = negatives.searchsorted(positives)
    outranked = below.take(places)
    tied = np.flatnonzero(negatives.take(places, mode="clip") == positives)
    outranked[tied] += below.take(negatives.searchsorted(positives.take(tied), "right"))
    outranked[tied] /= 2
    outranked /= below[-1]
    return min(float((positive_weights / positive_weights.sum()) @ outranked), 1.0)


def _ranked(scores: Array, weights: Floats) -> tuple[Array, Floats]:
    """The scores that have weight, in rising order, and their weights."""
    rows = np.flatnonzero(weights > 0)
    scores, weights = scores.take(rows), weights.take(rows)
    if not rows.size or weights.min() == weights.max():
        return np.sort(scores), weights  # Several times quicker than argsort.
    order = scores.argsort()
    return scores.take(order), weights.take(order)


def binary_baseline(labels: Floats, weights: Floats) -> float:
    """The cost, in nats, of always predicting the labels' frequencies: their entropy."""
    return _entropy(np.array([weights @ (1.0 - labels), weights @ labels]))


def categorical_baseline(labels: Array, weights: Floats) -> float:
    if labels.ndim == 1:
        return _entropy(np.bincount(labels.astype(np.intp), weights))
    row_weights = weights / labels.sum(axis=1, dtype=np.float64)
    return _entropy(np.einsum("i,ij->j", row_weights, labels, dtype=np.float64))


def _entropy(counts: Array) -> float:
    return float(information.measure_rows(information.entropy, information.Rows(counts[None]))[0])
