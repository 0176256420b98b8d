"""The one engine that turns any model's per-record losses into its part of a report."""

import math
from dataclasses import dataclass

import numpy as np

from lossd.inputs.names import Column, Names, factorize, name_at
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.classifier import Verdicts
from lossd.kernel.evaluation.sample import Estimate, Partition, Sample, equal_bins, largest_first
from lossd.operations.evaluations.answers import (
    Comparison,
    GroupReport,
    Histogram,
    ModelReport,
    WorstRecord,
)

_HISTOGRAM_BINS = 20
_LONGEST_NAME = 200


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…"


class Groups:
    """The largest groups, so that the answer stays small when someone groups by an id."""

    def __init__(self, column: Column, sample: Sample, counted: Array | None, most: int) -> None:
        short_codes, names = factorize(column)
        codes = np.repeat(short_codes, sample.all_shares.size // column.size).astype(np.intp)
        self.parts = Partition(sample, sample.select(codes), names.size)
        self.counts = np.bincount(codes if counted is None else codes[counted])
        present = int(np.count_nonzero(self.counts))
        shown = np.sort(largest_first(self.counts, min(most, present)))
        self.omitted = present - shown.size
        self.shown: dict[str, int] = {}
        for code in shown.tolist():
            name = _shortened(name_at(names, code))
            self.shown[f"{name} ({code})" if name in self.shown else name] = code


@dataclass(frozen=True)
class Reporter:
    """Its methods take per-record values of the sample's records alone."""

    sample: Sample
    size: int
    groups: Groups | None
    ids: Column | None
    level: float
    worst: int

    def describe(self, losses: Floats) -> ModelReport:
        estimate = self.sample.estimate(losses)
        report: ModelReport = {
            "cost": estimate.mean,
            "clipped": 0,
            "worst": self._worst(losses),
            "histogram": self._histogram(losses),
        }
        self._add_error(report, estimate)
        if self.groups is not None:
            report["groups"] = self._by_group(self.groups, losses)
        return report

    def add_verdicts(self, report: ModelReport, verdicts: Verdicts, bins: int) -> None:
        sample = self.sample
        brier, correct, predicted, observed = map(sample.select, verdicts)
        edges, codes = equal_bins(predicted, bins)
        parts = Partition(sample, codes, bins)
        predicted, observed = parts.means(predicted), parts.means(observed)
        report["brier"] = sample.mean(brier)
        report["accuracy"] = sample.mean(correct)
        report["ece"] = float(np.nansum(parts.shares * abs(predicted - observed)))
        report["calibration"] = [
            {
                "low": edges[at],
                "high": edges[at + 1],
                "count": int(parts.counts[at]),
                "predicted": predicted[at],
                "observed": observed[at],
            }
            for at in np.flatnonzero(parts.counts).tolist()
        ]

    def compare(self, model: str, losses: Floats, reference: str, others: Floats) -> Comparison:
        comparison: Comparison = {"model": model, "reference": reference}
        is_infinite = losses.max() == math.inf, others.max() == math.inf
        if not any(is_infinite):
            estimate = self.sample.estimate(losses - others)
            comparison["difference"] = estimate.mean
            self._add_error(comparison, estimate)
            if estimate.standard_error is not None:
                p_value = self.sample.p_value(estimate.mean, estimate.standard_error)
                if p_value is not None:
                    comparison["p_value"] = p_value
        elif not all(is_infinite):
            comparison["difference"] = math.inf if is_infinite[0] else -math.inf
        return comparison

    def _add_error(self, part: ModelReport | Comparison, estimate: Estimate) -> None:
        if estimate.standard_error is not None:
            part["standard_error"] = estimate.standard_error
            part["interval"] = self.sample.interval(
                estimate.mean, estimate.standard_error, self.level
            )

    def _worst(self, losses: Floats) -> list[WorstRecord]:
        records = []
        for at in largest_first(losses, self.worst).tolist():
            index = at if self.sample.rows is None else int(self.sample.rows[at])
            record: WorstRecord = {"index": index, "loss": losses[at]}
            if self.ids is not None:
                record["id"] = _id_at(self.ids, index * self.ids.size // self.size)
            records.append(record)
        return records

    def _histogram(self, losses: Floats) -> Histogram:
        is_finite = np.isfinite(losses)
        finite = np.where(is_finite, losses, 0.0)
        largest = float(finite.max())
        edges, codes = equal_bins(finite, _HISTOGRAM_BINS, largest if largest > 1e-300 else 1.0)
        codes[~is_finite] = _HISTOGRAM_BINS
        parts = Partition(self.sample, codes, _HISTOGRAM_BINS + 1)
        return {
            "edges": edges.tolist(),
            "counts": parts.counts[:-1].tolist(),
            "shares": parts.shares[:-1].tolist(),
        }

    def _by_group(self, groups: Groups, losses: Floats) -> dict[str, GroupReport]:
        costs = groups.parts.means(losses)
        reports: dict[str, GroupReport] = {}
        for name, code in groups.shown.items():
            reports[name] = {"count": int(groups.counts[code])}
            if not math.isnan(cost := float(costs[code])):
                reports[name]["cost"] = cost
        return reports


def _id_at(ids: Column, index: int) -> str | float:
    """An id as it was sent: text stays text, and a number a number if JSON readers can hold it."""
    if not isinstance(ids, Names) and ids.dtype.kind != "b":
        number: float = ids.item(index)
        if abs(number) < 2**53:
            return int(number) if number == int(number) else number
    return _shortened(name_at(ids, index))
