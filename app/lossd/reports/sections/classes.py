"""Each class by itself: of a categorical label, or among the labels of multi-label data."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lossd.kernel.blocks import Array
from lossd.kernel.distribution import nonnegative_product
from lossd.kernel.evaluation.partition import Partition, largest_present, ratios
from lossd.reports.accumulators.base import Accumulator, Sums
from lossd.reports.accumulators.scores import ClassScores, ClassSplit
from lossd.reports.accumulators.values import FINEST
from lossd.reports.batch import ClassifierBatch, Section
from lossd.reports.keys import distinct_names
from lossd.reports.storage import Stored
from lossd.reports.view import Draft, View

# The labels of multi-label data share this resolution, but each has at least the second.
_CELLS_IN_ALL, _FEWEST_CELLS = 1 << 20, 1 << 11


@dataclass
class _ClassCosts(Accumulator):
    counts: Sums
    weights: Sums
    costs: dict[str, Stored]
    """Means, as sums of huge losses would overflow."""

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        records, classes = batch.records, batch.classes
        weights = classes.totals(records.weights, records.size)
        shares = (1.0 if records.weights is None else records.weights) / classes.spread(weights)
        losses = batch.losses.items()
        costs = {name: classes.sums(nonnegative_product(shares, each)) for name, each in losses}
        return cls(Sums(classes.totals(records.frequencies, records.size)), Sums(weights), costs)

    def merge(self, later: Self, scopes: Partition) -> None:
        total = self.weights.values + later.weights.values
        for name in self.costs:
            own, next_ones = (
                nonnegative_product(ratios(each.weights.values, total), each.costs[name])
                for each in (self, later)
            )
            self.costs[name] = own + next_ones
        super().merge(later, scopes)

    def write(self, report: Draft, view: View, shown: Array) -> None:
        sent: Any = view.options.others.get("classes")
        names = distinct_names({at: sent[at] if sent else str(at) for at in shown.tolist()})
        report["classes_omitted"] = int(np.count_nonzero(self.counts.values)) - shown.size
        for model, costs in self.costs.items():
            figures = zip(names, self.counts.values[shown], costs[shown].tolist(), strict=True)
            report["models"][model]["classes"] = {
                name: {"count": round(count), "cost": cost} for name, count, cost in figures
            }


@dataclass
class Classes(Section):
    """The commonest classes of a categorical label."""

    costs: _ClassCosts
    right: dict[str, Sums]

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        codes, right = batch.classes.codes, {}
        for name, forecast in batch.forecasts.items():
            is_right = np.asarray(forecast.top_classes == codes, np.float64)
            right[name] = Sums(batch.classes.sums(batch.records.weighted(is_right)))
        return cls(_ClassCosts.of(batch), right)

    def write(self, report: Draft, view: View) -> None:
        shown = largest_present(self.costs.counts.values, view.options.max_groups)
        self.costs.write(report, view, shown)
        for name, right in self.right.items():
            recalls = ratios(right.values, self.costs.weights.values)[shown].tolist()
            for part, recall in zip(
                report["models"][name]["classes"].values(), recalls, strict=True
            ):
                part["recall"] = recall


@dataclass
class Labels(Section):
    """The first labels of multi-label data. Other data has none."""

    costs: _ClassCosts | None
    scores: dict[str, dict[int, ClassScores]]

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        labels, weights = batch.classes, batch.records.weights
        if labels.codes is None or batch.positives is None:
            return cls(None, {})
        kept = min(labels.parts, batch.options.max_groups)
        cells = min(max(_CELLS_IN_ALL // kept, _FEWEST_CELLS), FINEST)
        section = cls(_ClassCosts.of(batch), {name: {} for name in batch.forecasts})
        ends = np.bincount(labels.codes, minlength=labels.parts).cumsum()
        members = np.split(labels.codes.argsort(kind="stable"), ends[:kept])[:kept]
        for label, rows in enumerate(members):
            split = ClassSplit(batch.positives[rows], None if weights is None else weights[rows])
            for name, forecast in batch.forecasts.items():
                section.scores[name][label] = split.scores(forecast.scores[rows], cells)
        return section

    def write(self, report: Draft, view: View) -> None:
        if self.costs is None:
            return
        shown = np.flatnonzero(self.costs.counts.values[: view.options.max_groups])
        self.costs.write(report, view, shown)
        for name, scores in self.scores.items():
            for label, part in zip(shown, report["models"][name]["classes"].values(), strict=True):
                if ranking := scores[int(label)].ranking():
                    part["auc"] = ranking.area_under_roc()
