"""The report on predictions among several classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lossd.kernel.blocks import Array
from lossd.reports.batch import ClassifierBatch
from lossd.reports.keys import shortened
from lossd.reports.sections.accuracy import Accuracy
from lossd.reports.sections.adjustments import Adjustments
from lossd.reports.sections.calibration import Calibration
from lossd.reports.sections.classes import Classes
from lossd.reports.sections.costs import Costs
from lossd.reports.sections.histogram import Histogram
from lossd.reports.sections.ranking import AreaUnderRoc
from lossd.reports.sections.worst import Worst
from lossd.reports.tally import Tally


@dataclass(frozen=True, kw_only=True)
class CategoricalBatch(ClassifierBatch):
    class_names: Sequence[str] | None

    def particulars(self, model: str, positions: Array) -> Mapping[str, list[Any]]:
        sides = {"label": self.classes.codes, "prediction": self.forecasts[model].top_classes}
        return {key: self._named(at[positions]) for key, at in sides.items() if at is not None}

    def _named(self, indices: Array) -> list[Any]:
        names = self.class_names
        return [shortened(names[at]) if names else at for at in indices.tolist()]


@dataclass
class CategoricalTally(Tally):
    kind = "categorical"

    costs: Costs
    adjustments: Adjustments
    accuracy: Accuracy
    calibration: Calibration
    classes: Classes
    area_under_roc: AreaUnderRoc
    worst: Worst
    histogram: Histogram
