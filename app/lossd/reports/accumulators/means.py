"""The weighted means of several measures in every scope, with errors that respect the clusters."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lossd.kernel.blocks import Array, Floats, extent
from lossd.kernel.evaluation.moments import POWERS_OF_VALUES, Moments, joined
from lossd.kernel.evaluation.partition import Partition
from lossd.kernel.evaluation.significance import SamplingError
from lossd.reports.accumulators.base import Accumulator, ScopeMaxima
from lossd.reports.accumulators.clusters import NamedClusters, Runs
from lossd.reports.records import Records
from lossd.reports.storage import Stored

# Values of these sizes can be cubed, with their weights, inside the range of float64.
_SMALLEST, _LARGEST = 2.0**-100, 2.0**150
_OF_ZEROS = -2000


class Estimates(NamedTuple):
    """Each is [measures, scopes], and NaN where it is undefined."""

    means: Floats
    standard_errors: Floats
    lows: Floats
    highs: Floats
    p_values: Floats


@dataclass
class Means(Accumulator):
    exponents: Stored
    """Each measure is held over this power of two, which is 0 unless its values are extreme."""
    infinite: ScopeMaxima
    """Where a measure has an infinite value. The sums count it as 0."""
    weight_moments: Stored
    measure_moments: Stored
    """The `Moments` of the clusters that have no name, and so cannot go on in a later batch."""
    named: NamedClusters
    runs: Runs | None
    """What stands in for the clusters, for as long as the data may be one document."""

    @classmethod
    def of(cls, records: Records, measures: Iterable[Floats]) -> Self:
        """Each measure has a value for each record, which may be +∞."""
        splits, pieces = records.cluster_splits, records.pieces
        exponents, infinite, moments = [], [], []
        sums = [np.concatenate([split.named_weights for split in splits])]
        piece_sums = [] if pieces is None else [pieces.totals(records.weights, records.size)]
        for measure in measures:
            values, exponent, is_infinite = _finite_and_scaled(measure, records)
            parts = [split.summarise(values) for split in splits]
            exponents.append(exponent)
            infinite.append(is_infinite)
            moments.append(np.concatenate([of_unnamed for of_unnamed, _ in parts], axis=1))
            sums.append(np.concatenate([of_named for _, of_named in parts]))
            if pieces is not None:
                piece_sums.append(pieces.sums(records.weighted(values)))
        runs = None
        if pieces is not None:
            runs = Runs(pieces.totals(records.frequencies, records.size), np.stack(piece_sums))
        return cls(
            np.array(exponents, np.float64),
            ScopeMaxima(np.stack(infinite)),
            np.concatenate([split.unnamed.of_weights for split in splits], axis=1),
            np.stack(moments, axis=1),
            NamedClusters(*records.named_clusters, np.stack(sums)),
            runs,
        )

    def merge(self, later: Self, scopes: Partition) -> None:
        exponents = np.maximum(self.exponents, later.exponents)
        self._rescale(exponents)
        later._rescale(exponents)
        self.infinite.merge(later.infinite, scopes)
        self.named.append(later.named, np.asarray(scopes.codes), self.weight_moments.shape[1])
        pooled = joined(self._unnamed, later._unnamed).pooled(scopes)
        self.weight_moments, self.measure_moments = pooled
        self.runs = self.runs and later.runs and self.runs.followed_by(later.runs)

    @np.errstate(all="ignore")
    def estimates(self, scopes: Array, level: float) -> tuple[Estimates, Floats]:
        """The figures of some scopes, and how many clusters each has."""
        moments = Moments(*(each[..., scopes] for each in self._moments()))
        clusters, weights, *_ = moments.of_weights
        is_infinite = self.infinite.values[:, scopes] > 0
        means = np.where(weights > 0, moments.of_measures[0], np.nan)
        standard_errors, error = moments.errors()
        error = SamplingError(np.where(is_infinite, np.nan, error.scale), *error[1:])
        is_known = ~np.isnan(error.scale)
        scaled = [
            np.where(is_infinite, np.inf, means),
            np.where(is_known, standard_errors, np.nan),
            *error.interval(means, level),
        ]
        exponents = self.exponents.astype(np.intp)[:, None]
        p_values = np.where(is_known, error.p_value(means), np.nan)
        return Estimates._make([*(np.ldexp(x, exponents) for x in scaled), p_values]), clusters

    @property
    def _unnamed(self) -> Moments:
        return Moments(self.weight_moments, self.measure_moments)

    def _moments(self) -> Moments:
        count = self.weight_moments.shape[1]
        moments = joined(self._unnamed, self.named.moments(count))
        moments = moments.pooled(Partition(np.tile(np.arange(count), 2), count))
        if self.runs is not None and moments.of_weights[0, 0] == 1:
            for each, of_runs in zip(moments, self.runs.moments(), strict=True):
                each[..., :1] = of_runs
        return moments

    def _rescale(self, exponents: Floats) -> None:
        shifts = (self.exponents - exponents).astype(np.intp)[:, None]
        if shifts.any():
            powers = POWERS_OF_VALUES[:, None, None]
            self.measure_moments = np.ldexp(self.measure_moments, powers * shifts)
            for sums in [self.named.sums, *([self.runs.sums] if self.runs else [])]:
                sums[1:] = np.ldexp(sums[1:], shifts)
        self.exponents = exponents


def _finite_and_scaled(values: Floats, records: Records) -> tuple[Floats, int, Floats]:
    """The values as they are summed, their exponent, and the scopes that held an infinite one."""
    largest = max(map(abs, extent(values))) if values.size else 0.0
    if largest == math.inf:
        is_infinite = np.isinf(values)
        finite, exponent, _ = _finite_and_scaled(np.where(is_infinite, 0.0, values), records)
        return finite, exponent, records.scope_flags(is_infinite.__getitem__)
    nowhere = np.zeros(records.scope_count)
    if _SMALLEST < largest < _LARGEST:
        return values, 0, nowhere
    exponent = math.frexp(largest / _LARGEST if largest > 1 else largest)[1]
    return np.ldexp(values, -exponent), exponent if largest else _OF_ZEROS, nowhere
