"""The request for a report on predictions among several classes."""

from functools import partial
from typing import Any, ClassVar, NotRequired, cast

import numpy as np

from lossd.inputs.arrays import Classes, Integer, Labels, LogitRows, ProbabilityRows
from lossd.inputs.labels import ClassLabels, categorical_labels, labelled_records
from lossd.inputs.names import name_of
from lossd.inputs.records import (
    Shape,
    as_rows,
    check_class_axis,
    check_class_scores,
    check_records,
    counted_records,
)
from lossd.kernel.blocks import Array, Floats, widen
from lossd.kernel.distribution import divided, row_sums
from lossd.kernel.evaluation.classifier import categorical_outcomes, second_class_scores
from lossd.kernel.evaluation.partition import Partition
from lossd.kernel.losses import categorical
from lossd.operations.evaluations.base import MODELS, ModelName
from lossd.operations.evaluations.classifier import (
    ClassifierEvaluation,
    ClassifierFigures,
    ClassifierReport,
)
from lossd.operations.operation import Schema, described
from lossd.reports.batch import Forecast
from lossd.reports.kinds.categorical import CategoricalBatch, CategoricalTally
from lossd.reports.records import Records


@described
class CategoricalFigures(ClassifierFigures):
    max_row_sum_error: NotRequired[float]
    """The furthest that a row of probabilities was from summing to 1, before it was divided."""


@described
class CategoricalReport(ClassifierReport):
    models: NotRequired[dict[str, CategoricalFigures]]
    """Each model's figures, by name."""


class CategoricalModel(Schema):
    logits: LogitRows | None = None
    """The model's raw scores, `[..., K]`. Send these or `probabilities`."""
    probabilities: ProbabilityRows | None = None
    """Rows within 0.05 of summing to 1; each is divided by its sum. Send these or `logits`."""


class EvaluateCategorical(ClassifierEvaluation):
    """How good is each K-class model, where does it fail, and is it really better?

    The cost is the mean of **−Σₖ yₖ·log pₖ**. Beside it come its interval, the baseline, Brier,
    accuracy, the top label's calibration, each class, the worst records, groups and a verdict on
    each model against the reference.
    """

    path = "/v1/evaluations/categorical"
    summary = "Evaluate multi-class classifiers"
    example: ClassVar[dict[str, Any]] = {
        "labels": ["cat", "dog", "fox"],
        "classes": ["dog", "cat", "fox"],
        "models": {
            "old": {"probabilities": [[0.3, 0.5, 0.2], [0.4, 0.5, 0.1], [0.2, 0.2, 0.6]]},
            "new": {"logits": [[0.5, 2.0, -1.0], [1.2, 0.1, 0.3], [-1.0, 0.2, 2.4]]},
        },
        "worst": 1,
    }

    labels: Labels
    """A class index for each record, a name with `classes`, or a row of probabilities."""
    models: dict[ModelName, CategoricalModel] = MODELS
    classes: Classes | None = None
    """The class of each column, in order. With it, labels are names, even if they are numbers."""
    ignore_index: Integer | None = None
    """A record with this label is left out. The default is -100."""

    def run(self) -> CategoricalReport:
        return cast(CategoricalReport, self._finished(self.tally()))

    def counted(self, field: str) -> Array | None:
        return self._with_weight(self._labels()[1])

    def tally(self) -> CategoricalTally:
        shape = self._shape()
        labels, present, labelled = self._labels()
        records, counted = self._records(shape[:-1] or (1,), present), self._with_weight(present)
        losses, forecasts = {}, {}
        for name in self.models:
            scores, path = self._scores(name)
            check_records(scores.shape, shape, "the first model", *path)
            sum_error = check_class_scores(scores.reshape(shape), counted, *path)
            rows, is_logits = as_rows(scores.reshape(shape)), path[-1] == "logits"
            loss = partial(categorical.cross_entropy, is_logits)
            losses[name], clipping = self._losses(records, loss, labels.values, rows)
            outcomes = map(records.select, categorical_outcomes(labels.values, rows, is_logits))
            top, confidence, is_right, squared_errors = outcomes
            pairs = records.select(rows) if shape[-1] == 2 else np.empty((0, 2))
            forecasts[name] = Forecast(
                is_logits=is_logits,
                predicted=confidence,
                observed=is_right,
                is_right=is_right,
                squared_errors=squared_errors,
                clipping=clipping,
                scores=second_class_scores(pairs, is_logits),
                top_classes=top,
                row_sum_error=sum_error,
            )
        names = None if self.classes is None else [*map(name_of, self.classes)]
        classes, class_weights, positives = _classes(records, labels.values, shape[-1])
        batch = CategoricalBatch(
            options=self._options(classes=names, class_count=shape[-1]),
            records=records,
            losses=losses,
            skipped=0 if labelled is None else records.count_of(~labelled),
            forecasts=forecasts,
            class_weights=class_weights,
            classes=classes,
            positives=positives,
            bins=self.bins,
            is_binned_by_mass=self.binning == "mass",
            class_names=names,
        )
        return CategoricalTally.of(batch)

    def _shape(self) -> Shape:
        scores, path = self._scores(next(iter(self.models)))
        check_class_axis(scores, *path)
        return cast(Shape, scores.shape)

    def _labels(self) -> tuple[ClassLabels, Array | None, Array | None]:
        """The labels, flags for the records that are scored, and flags for those with a label."""
        shape = self._shape()
        records = shape[:-1] or (1,)
        labelled = labelled_records(self.labels, records, self.skip_unlabelled)
        counted = self._with_weight(labelled)
        labels = categorical_labels(self.labels, shape, self.classes, self.ignore_index, counted)
        not_ignored = None if labels.counted is None else labels.counted.reshape(records)
        return labels, counted_records(labels=labelled, ignore_index=not_ignored), labelled


def _classes(
    records: Records, labels: Array, count: int
) -> tuple[Partition, Floats, Floats | None]:
    """Each record's class, the weight of each class, and with two, how far each is the second.

    A soft label is in its likeliest class, and shares its weight among them all.
    """
    labels = records.select(labels)
    if labels.ndim == 1:
        classes = Partition(labels.astype(np.intp), count)
        positives = widen(labels) if count == 2 else None
        return classes, classes.totals(records.weights, records.size), positives
    weights = np.einsum("i,ij->j", records.weighted(1 / row_sums(labels)), labels, dtype=np.float64)
    positives = divided(widen(labels))[:, 1] if count == 2 else None
    return Partition(labels.argmax(axis=1), count), weights, positives
