"""The report on yes-or-no predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from lossd.errors import InvalidError, quote
from lossd.inputs.names import Column, folded, names_in
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.partition import Partition
from lossd.reports.batch import ClassifierBatch, Section, as_sent
from lossd.reports.sections.accuracy import Accuracy
from lossd.reports.sections.adjustments import Adjustments
from lossd.reports.sections.bias import Bias
from lossd.reports.sections.calibration import Calibration
from lossd.reports.sections.classes import Labels
from lossd.reports.sections.costs import Costs
from lossd.reports.sections.histogram import Histogram
from lossd.reports.sections.ranking import Discrimination
from lossd.reports.sections.worst import Worst
from lossd.reports.tally import Tally
from lossd.reports.view import Draft, View


@dataclass(frozen=True, kw_only=True)
class BinaryBatch(ClassifierBatch):
    positives: Floats
    sent_labels: Column
    are_labels_names: bool

    def particulars(self, model: str, positions: Array) -> Mapping[str, list[Any]]:
        labels = self.records.pick(self.sent_labels, positions)
        predictions = self.forecasts[model].predicted[positions]
        return {"label": as_sent(labels), "prediction": predictions.tolist()}

    def outcomes(self) -> Floats:
        return self.positives

    def residuals(self) -> Mapping[str, Floats]:
        return {name: each.predicted - self.positives for name, each in self.forecasts.items()}


@dataclass
class NegativeLabel(Section):
    """Shards of one class each can hide a third class, or a misspelt positive one."""

    name: str | None

    @classmethod
    def of(cls, batch: BinaryBatch) -> Self:
        if not batch.are_labels_names or batch.positives.all():
            return cls(None)
        first = batch.positives.argmin(axis=0, keepdims=True)
        return cls(names_in(batch.records.pick(batch.sent_labels, first))[0])

    def merge(self, later: Self, scopes: Partition) -> None:
        if self.name is None:
            self.name = later.name
        elif later.name is not None and folded(later.name) != folded(self.name):
            raise InvalidError(
                f"has the label {quote(later.name)}, and the records before it have "
                f"{quote(self.name)}; binary labels have two classes, and neither of these is the "
                "`positive_label`"
            )

    def write(self, report: Draft, view: View) -> None:
        pass


@dataclass
class BinaryTally(Tally):
    kind = "binary"

    negative_label: NegativeLabel
    costs: Costs
    adjustments: Adjustments
    accuracy: Accuracy
    discrimination: Discrimination
    bias: Bias
    calibration: Calibration
    labels: Labels
    worst: Worst
    histogram: Histogram
