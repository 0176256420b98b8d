"""A classifier's Brier score and accuracy, and those of a guess that knows only the labels."""

from dataclasses import dataclass
from typing import Self

from lossd.kernel.evaluation.ranking import entropies
from lossd.reports.accumulators.base import Average, Sums
from lossd.reports.batch import ClassifierBatch, Section
from lossd.reports.view import Draft, View


@dataclass
class Accuracy(Section):
    class_weights: Sums
    brier: dict[str, Average]
    accuracy: dict[str, Average]

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        forecasts, weights = batch.forecasts.items(), batch.records.weights
        return cls(
            Sums(batch.class_weights),
            {name: Average.of(each.squared_errors, weights) for name, each in forecasts},
            {name: Average.of(each.is_right, weights) for name, each in forecasts},
        )

    def write(self, report: Draft, view: View) -> None:
        weights = self.class_weights.values
        report["baseline_cost"] = entropies(weights[None]).item() / view.options.nats_per_unit
        report["baseline_accuracy"] = float(weights.max() / weights.sum())
        for name, model in report["models"].items():
            model["brier"], model["accuracy"] = self.brier[name].mean, self.accuracy[name].mean
