"""Requests for the losses of a classifier."""

from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    Classes,
    ClassWeights,
    Integer,
    Labels,
    LogitRows,
    Logits,
    Name,
    Probabilities,
    ProbabilityRows,
    refuse_first,
    show,
)
from lossd.inputs.labels import binary_labels, categorical_labels
from lossd.inputs.records import as_rows, check_class_axis, check_class_scores, record_weights
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.losses import binary, categorical
from lossd.kernel.losses.scoring import Scored, Weighting, score
from lossd.kernel.losses.terms import Loss
from lossd.kernel.reduction import NATS_PER, Unit, exp_or_infinity
from lossd.operations.losses.base import (
    LossAnswer,
    LossRequest,
    UnitField,
    elementwise_records,
    summarise,
)

DEFAULT_EPSILON = 2.0**-52

Epsilon = Annotated[
    float,
    Field(
        ge=0,
        le=0.5,
        description="The probability given to an outcome is raised to at least this before its "
        "logarithm is taken. The default is scikit-learn's, Keras uses 1e-7, and 0 turns the floor "
        "off. Logits are never clipped.",
    ),
]
Smoothing = Annotated[
    float, Field(ge=0, le=1, description="s: each label y becomes (1 − s)·y + s/K, for K classes.")
]


class _Classification(LossRequest):
    score_fields = ("logits", "probabilities")

    logits: Logits | None = None
    """The model's raw scores. Send these or `probabilities`."""
    class_weights: ClassWeights | None = None
    """One weight for each class; for a binary loss, `[negative, positive]`."""
    epsilon: Epsilon = DEFAULT_EPSILON

    def _class_weights(self, class_count: int) -> Floats | None:
        if self.class_weights is None:
            return None
        if self.class_weights.shape != (class_count,):
            raise InvalidError(f"should be a list of {class_count}, one a class", "class_weights")
        return np.asarray(self.class_weights, np.float64)


def _check_some_weight(weights: Floats | None, masses: Floats | None) -> None:
    if masses is not None and not (masses if weights is None else masses[weights > 0]).any():
        raise InvalidError("give every record 0, so there is nothing to average", "class_weights")


def _add_floor(answer: LossAnswer, scored: Scored, unit: Unit) -> None:
    answer["unit"] = unit
    answer["clipped"] = scored.clipped
    if scored.unclipped_cost is not None:
        answer["unclipped_cost"] = scored.unclipped_cost


def _likelihood(answer: LossAnswer, unit: Unit) -> float:
    return exp_or_infinity(-answer["total"] * NATS_PER[unit])


class _Binary(_Classification):
    masses_scale_losses: ClassVar[bool] = True

    labels: Labels
    """Numbers in [0, 1], booleans, or any two values with `positive_label`. `[n]`, or `[n, k]`
    for multi-label."""
    probabilities: Probabilities | None = None
    """The probability of the positive class. Send these or `logits`."""
    positive_label: Name | None = None
    """The label that counts as 1. With it, labels are names, even if they are numbers."""

    def _loss(self, from_logits: bool, labels: Array, class_weights: Floats | None) -> Loss:
        raise NotImplementedError

    def _add_figures(self, answer: LossAnswer, scored: Scored) -> None:
        """Add what this loss has beyond the common summary."""

    def _score(self, unit: Unit) -> LossAnswer:
        name, scores = self.one_of("logits", "probabilities")
        records = elementwise_records(self.labels.shape, scores.shape, name)
        labels = binary_labels(self.labels, self.positive_label)
        weights = record_weights(self.weights, records)
        class_weights = self._class_weights(2)
        masses = None
        if class_weights is not None:
            masses = binary.binary_masses(labels.ravel(), class_weights)
            _check_some_weight(weights, masses)
        scored = score(
            self._loss(name == "logits", labels, class_weights),
            (labels.ravel(), scores.ravel()),
            self.include,
            Weighting(weights, masses, self.masses_scale_losses),
            unit,
        )
        answer = summarise(scored.mean, scores.size)
        self._add_figures(answer, scored)
        return self._with_arrays(answer, scored.terms, records, scores.shape)


class BinaryCrossEntropy(_Binary):
    """**−y·log p − (1 − y)·log(1 − p)**, where p = σ(z) if logits z are sent.

    Also called log loss. `total` is the negative log-likelihood of the labels.
    """

    path = "/v1/losses/binary-cross-entropy"
    summary = "Binary cross-entropy"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1, 1], "logits": [2.2, -1.4, 0, -3]}
    masses_scale_losses = False

    label_smoothing: Smoothing = 0.0
    unit: UnitField = "nats"

    def _loss(self, from_logits: bool, labels: Array, class_weights: Floats | None) -> Loss:
        loss = binary.cross_entropy(from_logits, self.epsilon)
        return partial(loss, smoothing=self.label_smoothing, class_weights=class_weights)

    def _add_figures(self, answer: LossAnswer, scored: Scored) -> None:
        _add_floor(answer, scored, self.unit)
        if not self.label_smoothing and self.class_weights is None:
            answer["likelihood"] = _likelihood(answer, self.unit)

    def run(self) -> LossAnswer:
        return self._score(self.unit)


class Brier(_Binary):
    """**(p − y)²**, where p = σ(z) if logits z are sent.

    It takes no logarithm, so `epsilon` changes nothing.
    """

    path = "/v1/losses/brier"
    summary = "Brier score"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1], "probabilities": [0.9, 0.2, 0.4]}

    def _loss(self, from_logits: bool, labels: Array, class_weights: Floats | None) -> Loss:
        return binary.brier_from_logits if from_logits else binary.brier_from_probabilities

    def run(self) -> LossAnswer:
        return self._score("nats")


class Focal(_Binary):
    """**−(1 − pₜ)^γ·log pₜ**, where pₜ is the probability given to the label, which is 0 or 1.

    It is cross-entropy with the easy records turned down. For the paper's α, send
    `class_weights` of `[1 − α, α]`.
    """

    path = "/v1/losses/focal"
    summary = "Focal loss"
    example: ClassVar[dict[str, Any]] = {"labels": [1, 0, 1], "logits": [2.2, -1.4, -3], "gamma": 2}

    gamma: float = Field(2.0, ge=0, le=100)
    """How fast easy records fade. 0 gives cross-entropy."""
    unit: UnitField = "nats"

    def _loss(self, from_logits: bool, labels: Array, class_weights: Floats | None) -> Loss:
        refuse_first(
            (labels != 0) & (labels != 1),
            lambda at: f"{show(labels.item(at))} is not 0 or 1; focal loss takes hard labels",
            "labels",
        )
        if from_logits:
            return partial(binary.focal_from_logits, gamma=self.gamma)
        return partial(binary.focal_from_probabilities, gamma=self.gamma, epsilon=self.epsilon)

    def _add_figures(self, answer: LossAnswer, scored: Scored) -> None:
        _add_floor(answer, scored, self.unit)

    def run(self) -> LossAnswer:
        return self._score(self.unit)


class CategoricalCrossEntropy(_Classification):
    """**−Σₖ yₖ·log pₖ**, where p = softmax(z) if logits z are sent.

    Scores have the shape `[..., K]`. `total` is the negative log-likelihood of the labels, and
    `perplexity` is e to the cost in nats.
    """

    path = "/v1/losses/categorical-cross-entropy"
    summary = "Categorical cross-entropy"
    example: ClassVar[dict[str, Any]] = {
        "labels": ["cat", "dog"],
        "classes": ["dog", "cat", "fox"],
        "logits": [[0.5, 2.0, -1.0], [1.2, 1.1, 0.3]],
    }
    has_class_axis = True

    labels: Labels
    """A class index for each record, a name with `classes`, or a row of probabilities."""
    logits: LogitRows | None = None
    """The model's raw scores, `[..., K]`. Send these or `probabilities`."""
    probabilities: ProbabilityRows | None = None
    """Rows within 0.05 of summing to 1; each is divided by its sum. Send these or `logits`."""
    classes: Classes | None = None
    """The class of each column, in order. With it, labels are names, even if they are numbers."""
    ignore_index: Integer | None = None
    """A record with this label is left out of every sum, and its per-record values are 0. The
    default is -100."""
    label_smoothing: Smoothing = 0.0
    unit: UnitField = "nats"

    def run(self) -> LossAnswer:
        name, scores = self.one_of("logits", "probabilities")
        check_class_axis(scores, name)
        records = scores.shape[:-1] or (1,)
        labels = categorical_labels(self.labels, scores.shape, self.classes, self.ignore_index)
        sum_errors = [labels.row_sum_error, check_class_scores(scores, labels.counted, name)]
        weights = record_weights(self.weights, records, labels.counted)
        class_weights = self._class_weights(scores.shape[-1])
        masses = None
        if class_weights is not None:
            masses = categorical.categorical_masses(labels.values, class_weights)
            _check_some_weight(weights, masses)

        loss = categorical.cross_entropy(name == "logits", self.epsilon)
        scored = score(
            partial(loss, smoothing=self.label_smoothing, class_weights=class_weights),
            (labels.values, as_rows(scores)),
            self.include,
            Weighting(weights, masses),
            self.unit,
        )

        count = len(labels.values)
        if labels.counted is not None:
            count = int(np.count_nonzero(labels.counted))
            if scored.terms.probabilities is not None:
                scored.terms.probabilities[~labels.counted] = 0.0
        answer = summarise(scored.mean, count)
        _add_floor(answer, scored, self.unit)
        if not self.label_smoothing and class_weights is None:
            answer["likelihood"] = _likelihood(answer, self.unit)
            answer["perplexity"] = exp_or_infinity(answer["cost"] * NATS_PER[self.unit])
        if found := [error for error in sum_errors if error is not None]:
            answer["max_row_sum_error"] = max(found)
        return self._with_arrays(answer, scored.terms, records, scores.shape)
