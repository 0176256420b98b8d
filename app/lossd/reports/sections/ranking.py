"""How well the scores of two classes rank the records, whatever their calibration."""

from dataclasses import dataclass
from typing import Self

from lossd.reports.accumulators.scores import ClassScores, ClassSplit
from lossd.reports.batch import ClassifierBatch, Section
from lossd.reports.view import Draft, View


@dataclass
class AreaUnderRoc(Section):
    models: dict[str, ClassScores]
    """Empty with more than two classes."""

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        if batch.positives is None:
            return cls({})
        split, forecasts = ClassSplit(batch.positives, batch.records.weights), batch.forecasts
        return cls({name: split.scores(each.scores) for name, each in forecasts.items()})

    def write(self, report: Draft, view: View) -> None:
        for name, scores in self.models.items():
            if ranking := scores.ranking():
                model = report["models"][name]
                for part in (model, *model["classes"].values()):
                    part["auc"] = ranking.area_under_roc()


@dataclass
class Discrimination(AreaUnderRoc):
    """AUC, average precision, and the parts of the cost that recalibration can and cannot mend."""

    def write(self, report: Draft, view: View) -> None:
        for name, scores in self.models.items():
            model, recalibrated = report["models"][name], report["baseline_cost"]
            if ranking := scores.ranking():
                model["auc"] = ranking.area_under_roc()
                model["average_precision"] = ranking.average_precision()
                recalibrated = ranking.isotonic_cost() / view.options.nats_per_unit
            model["miscalibration"] = max(model["cost"] - recalibrated, 0.0)
            model["discrimination"] = max(report["baseline_cost"] - recalibrated, 0.0)
