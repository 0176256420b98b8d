"""How far each language model departs from the reference: KL, the top token and the label's p."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.reports.accumulators.base import Average, Sums
from lossd.reports.accumulators.means import Estimates, Means
from lossd.reports.accumulators.paired import PairedMeans, defined, interval
from lossd.reports.accumulators.values import QuantileTable
from lossd.reports.batch import Batch, Section
from lossd.reports.view import Draft, View

_LEVELS = (0, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1)


@dataclass(frozen=True, kw_only=True)
class DivergenceBatch(Batch):
    kl: Mapping[str, Floats] = field(default_factory=dict)
    """From the reference, in the report's unit, for the models that have it."""
    same_top: Mapping[str, Array] = field(default_factory=dict)


@dataclass
class Divergence(Section):
    kl: PairedMeans | None
    """The first candidate is the one that the others are compared with."""
    same_top: dict[str, Means]
    delta_p: dict[str, Means]
    delta_p_squares: dict[str, Average]
    kl_values: dict[str, QuantileTable]
    delta_p_values: dict[str, QuantileTable]
    tokens: Sums
    """How many have weight."""

    @classmethod
    def of(cls, batch: DivergenceBatch) -> Self:
        records, options, weights = batch.records, batch.options, batch.records.weights
        kl = {name: batch.kl[name] for name in options.models if name in batch.kl}
        delta_p = {
            name: _gain(losses, batch.losses[options.reference], options.nats_per_unit)
            for name, losses in batch.losses.items()
            if name != options.reference
        }
        tokens = records.size if records.frequencies is None else records.frequencies.sum()
        return cls(
            PairedMeans.of(records, kl, next(iter(kl))) if kl else None,
            {name: Means.of(records, [x.astype(np.float64)]) for name, x in batch.same_top.items()},
            {name: Means.of(records, [x]) for name, x in delta_p.items()},
            {name: Average.of(x * x, weights) for name, x in delta_p.items()},
            {name: QuantileTable.of(x, weights) for name, x in kl.items()},
            {name: QuantileTable.of(x, weights) for name, x in delta_p.items()},
            Sums(np.array([tokens], np.float64)),
        )

    def write(self, report: Draft, view: View) -> None:
        kl = {}
        if self.kl is not None:
            findings = self.kl.findings(view)
            kl, report["divergence_comparisons"] = findings.estimates, findings.comparisons
        for name, delta_p in self.delta_p.items():
            divergence = report["models"][name]["divergence"] = {}
            if name in kl:
                quantiles = self._quantiles(self.kl_values[name])
                divergence["kl"] = {**_mean(kl[name], 0.0, math.inf), "quantiles": quantiles}
            if name in self.same_top:
                divergence["same_top"] = self._share(self.same_top[name], view)
            divergence["delta_p"] = {
                **_mean(_overall(delta_p, view), -1.0, 1.0),
                "rms": math.sqrt(self.delta_p_squares[name].mean),
                "quantiles": self._quantiles(self.delta_p_values[name]),
            }

    def _share(self, flags: Means, view: View) -> Draft:
        """If all the tokens agree, or none, there is no spread to go by, and yet the next token
        may differ. The interval is then Clopper and Pearson's."""
        share = _mean(_overall(flags, view), 0.0, 1.0)
        if "interval" in share and math.isclose(share["mean"], round(share["mean"])):
            least = ((1 - view.options.level) / 2) ** (1 / self.tokens.values.item())
            share["interval"] = [least, 1.0] if share["mean"] else [0.0, 1 - least]
        return share

    def _quantiles(self, table: QuantileTable) -> dict[str, float]:
        values = table.quantiles(np.array(_LEVELS), self.tokens.values.item())
        return dict(zip(map(str, _LEVELS), values.tolist(), strict=True))


@np.errstate(all="ignore")
def _gain(losses: Floats, reference: Floats, nats_per_unit: float) -> Floats:
    """The model's probability less the reference's, with its digits where they nearly agree."""
    gaps = (reference - losses) * nats_per_unit
    gaps[np.isnan(gaps)] = 0.0  # Both gave the token no chance.
    larger = np.exp(np.minimum(losses, reference) * -nats_per_unit)
    gains: Floats = np.copysign(larger * np.expm1(-np.abs(gaps)), gaps) + 0.0
    return gains


def _overall(means: Means, view: View) -> Estimates:
    return means.estimates(view.scopes[:1], view.options.level)[0]


def _mean(estimates: Estimates, least: float, most: float) -> Draft:
    mean, error, low, high, _ = (each.item(0) for each in estimates)
    mean = min(max(mean, least), most)
    return {**defined(mean=mean, standard_error=error), **interval(low, high, least, most)}
