"""What a classifier gets right, apart from its cross-entropy."""

from typing import NamedTuple

import numpy as np

from app.kernel import information
from app.kernel.blocks import Array, Floats, blockwise
from app.kernel.distribution import Distribution, divided
from app.kernel.losses import binary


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
    order = scores.argsort()
    ranked, labels, weights = scores.take(order), labels.take(order), weights.take(order)
    starts = np.flatnonzero(np.concatenate([[True], ranked[1:] != ranked[:-1]]))
    positives = np.add.reduceat(weights * labels, starts)
    negatives = np.add.reduceat(weights * (1.0 - labels), starts)
    if not (positives.any() and negatives.any()):
        return None
    outranked = (negatives.cumsum() - 0.5 * negatives) / negatives.sum()
    return min(float((positives / positives.sum()) @ outranked), 1.0)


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
