"""The request for a report on yes-or-no predictions."""

from functools import partial
from typing import Annotated, Any, ClassVar, NotRequired, cast

import numpy as np

from lossd.inputs.arrays import Classes, Labels, Logits, Name, Number, Probabilities
from lossd.inputs.flaws import values_of
from lossd.inputs.labels import binary_labels, check_class_count, labelled_records
from lossd.inputs.names import Column, name_of
from lossd.inputs.roles import Kind, Role
from lossd.inputs.scores import positive_scores
from lossd.kernel.blocks import Array, widen
from lossd.kernel.evaluation.classifier import binary_outcomes
from lossd.kernel.evaluation.partition import WHOLE, Partition
from lossd.kernel.losses import binary
from lossd.operations.evaluations.base import MODELS, ModelName
from lossd.operations.evaluations.classifier import (
    ClassifierEvaluation,
    ClassifierFigures,
    ClassifierReport,
)
from lossd.operations.operation import Schema, described
from lossd.reports.batch import Forecast
from lossd.reports.kinds.binary import BinaryBatch, BinaryTally


@described
class BinaryFigures(ClassifierFigures):
    average_precision: NotRequired[float]
    """The precision at each score, averaged over the positives. Not with one class."""
    miscalibration: Number
    """`cost` less the cost after isotonic recalibration: what recalibrating would save."""
    discrimination: float
    """`baseline_cost` less that cost: what the model's ranking is worth."""
    bias: float
    """The mean probability less the mean label."""


@described
class BinaryReport(ClassifierReport):
    models: NotRequired[dict[str, BinaryFigures]]
    """Each model's figures, by name."""


class BinaryModel(Schema):
    logits: Logits | None = None
    """The model's raw scores: one a record, or one for each of the two classes. Send these or
    `probabilities`."""
    probabilities: Probabilities | None = None
    """The probability of the positive class, or of each of the two. Send these or `logits`."""


class EvaluateBinary(ClassifierEvaluation):
    """How good is each yes-or-no model, where does it fail, and is it really better?

    The cost is the mean of **−y·log p − (1 − y)·log(1 − p)**. Beside it come its interval, the
    baseline, Brier, accuracy, AUC, calibration, the worst records, groups and a verdict on each
    model against the reference.
    """

    path = "/v1/evaluations/binary"
    summary = "Evaluate binary classifiers"
    example: ClassVar[dict[str, Any]] = {
        "labels": [1, 0, 1, 1, 0, 0],
        "models": {
            "old": {"probabilities": [0.6, 0.4, 0.5, 0.7, 0.2, 0.6]},
            "new": {"logits": [2.2, -1.4, 0.3, 1.1, -2.5, -0.2]},
        },
        "groups": ["web", "web", "web", "app", "app", "app"],
        "worst": 2,
    }

    labels: Labels
    """Numbers in [0, 1], booleans, or any two values with `positive_label`. `[n]`, or `[n, k]`
    for multi-label."""
    models: dict[ModelName, BinaryModel] = MODELS
    positive_label: Name | None = None
    """The label that counts as 1. With it, labels are names, even if they are numbers."""
    classes: Annotated[Classes, Role(Kind.CLASSES, is_of_labels=True)] | None = None
    """For multi-label data, the name of each of the k labels."""

    def run(self) -> BinaryReport:
        return cast(BinaryReport, self._finished(self.tally()))

    def counted(self, field: str) -> Array | None:
        return self._with_weight(self._labelled())

    def tally(self) -> BinaryTally:
        shape, labelled = self.labels.shape, self._labelled()
        records = self._records(shape, labelled)
        counted = self._with_weight(labelled)
        labels = widen(binary_labels(self.labels, self.positive_label, counted=counted).ravel())
        positives = records.select(labels)
        losses, forecasts = {}, {}
        for name in self.models:
            scores, path = self._scores(name)
            scores = positive_scores(scores, shape, *path, counted=counted)
            is_logits = path[-1] == "logits"
            loss = partial(binary.cross_entropy, is_logits)
            losses[name], clipping = self._losses(records, loss, labels, scores)
            outcomes = map(records.select, binary_outcomes(labels, scores, is_logits))
            predicted, is_right, squared_errors = outcomes
            forecasts[name] = Forecast(
                is_logits=is_logits,
                predicted=predicted,
                observed=positives,
                is_right=is_right,
                squared_errors=squared_errors,
                clipping=clipping,
                scores=records.select(scores),
            )
        label_count = shape[-1] if len(shape) > 1 else 1
        classes, names = WHOLE, None
        if label_count > 1:
            check_class_count(self.classes, label_count)
            classes = Partition(records.places(np.arange(records.size)) % label_count, label_count)
            names = self.classes and [*map(name_of, self.classes)]
        positive = None if self.positive_label is None else name_of(self.positive_label)
        batch = BinaryBatch(
            options=self._options(positive_label=positive, classes=names, labels=label_count),
            records=records,
            losses=losses,
            skipped=0 if labelled is None else records.count_of(~labelled),
            forecasts=forecasts,
            class_weights=np.array([records.weighted(x).sum() for x in (1 - positives, positives)]),
            classes=classes,
            positives=positives,
            bins=self.bins,
            is_binned_by_mass=self.binning == "mass",
            sent_labels=cast(Column, values_of(self.labels)),
            are_labels_names=positive is not None,
        )
        return BinaryTally.of(batch)

    def _labelled(self) -> Array | None:
        return labelled_records(self.labels, self.labels.shape, self.skip_unlabelled)
