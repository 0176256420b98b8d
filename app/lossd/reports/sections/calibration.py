"""Whether events happen as often as a classifier says, in bins of equal width or equal mass."""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from lossd.kernel.blocks import Floats
from lossd.kernel.evaluation.partition import Partition, equal_bins, equal_edges
from lossd.reports.accumulators.base import Sums
from lossd.reports.accumulators.values import RankTable
from lossd.reports.batch import ClassifierBatch, Forecast, Section
from lossd.reports.records import Records
from lossd.reports.view import Draft, View

MOST_BINS = 1_000

_TABLE_CELLS = 1 << 12


@dataclass
class Calibration(Section):
    bins: Annotated[int, Field(ge=1, le=MOST_BINS)]
    by_width: dict[str, Sums]
    """The `_amounts` in each bin."""
    by_mass: dict[str, RankTable]
    """Those at each probability, as the edges are known only when all the records are."""

    @classmethod
    def of(cls, batch: ClassifierBatch) -> Self:
        section, records = cls(batch.bins, {}, {}), batch.records
        for name, forecast in batch.forecasts.items():
            amounts = _amounts(records, forecast)
            if batch.is_binned_by_mass:
                rows = np.stack([np.ones(records.size) if x is None else x for x in amounts])
                section.by_mass[name] = RankTable.of(forecast.predicted, rows, _TABLE_CELLS)
            else:
                bins = equal_bins(forecast.predicted, equal_edges(batch.bins))
                weights = bins.totals(amounts[0], records.size)
                counts = weights if amounts[0] is None else bins.totals(amounts[1], records.size)
                sums = [bins.totals(each, records.size) for each in amounts[2:]]
                section.by_width[name] = Sums(np.stack([weights, counts, *sums]))
        return section

    def write(self, report: Draft, view: View) -> None:
        for name, sums in self.by_width.items():
            report["models"][name] |= _figures(equal_edges(self.bins), sums.values)
        for name, table in self.by_mass.items():
            probabilities, amounts = table.entries()
            middles = (amounts[0].cumsum() - amounts[0] / 2) / amounts[0].sum()
            # The nudge sends a value that is just on an edge up, whatever the rounding.
            places = np.minimum((middles * self.bins + 1e-9).astype(np.intp), self.bins - 1)
            _, firsts, codes = np.unique(places, return_index=True, return_inverse=True)
            edges = np.concatenate([[0.0], probabilities[firsts[1:]], [1.0]])
            report["models"][name] |= _figures(edges, Partition(codes, firsts.size).sums(amounts))


def _amounts(records: Records, forecast: Forecast) -> list[Floats | None]:
    """Each record's weight w, count, w·p, w·outcome and w²·p·(1 − p). None stands for ones."""
    weights, copies = records.weights, records.frequencies
    predicted = records.weighted(forecast.predicted)
    variances = 1.0 - forecast.predicted
    variances *= predicted
    if weights is not None:
        variances *= weights if copies is None else weights / copies
    return [weights, copies, predicted, records.weighted(forecast.observed), variances]


def _figures(edges: Floats, sums: Floats) -> Draft:
    weights, counts, predicted, observed, variances = sums
    return {
        "ece": float(np.abs(predicted - observed).sum() / weights.sum()),
        "expected_ece": float(np.sqrt(2 / math.pi * variances).sum() / weights.sum()),
        "calibration": [
            {
                "low": edges.item(at),
                "high": edges.item(at + 1),
                "count": round(counts.item(at)),
                "predicted": predicted.item(at) / weights.item(at),
                "observed": observed.item(at) / weights.item(at),
            }
            for at in np.flatnonzero(weights).tolist()
        ],
    }
