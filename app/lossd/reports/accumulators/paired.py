"""One measure for several models on the same records, and each one's comparison with the first."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.significance import holm
from lossd.reports.accumulators.base import Accumulator, ScopeMaxima
from lossd.reports.accumulators.means import Estimates, Means
from lossd.reports.records import Records
from lossd.reports.view import Draft, View

ROUNDING = 2.0**-43
"""The share of a loss that the arithmetic may get wrong."""

_DEFAULT_MARGIN = 1e-6

Rounding = Callable[[Floats], Floats]
"""From the smaller of two values, how far apart rounding alone can put them."""


def relative_rounding(values: Floats) -> Floats:
    return ROUNDING * np.abs(values)


class Findings(NamedTuple):
    estimates: dict[str, Estimates]
    """For each model, over the view's scopes."""
    comparisons: list[Draft]
    margin: float
    clusters: int


@dataclass
class PairedMeans(Accumulator):
    names: list[str]
    """The reference, and then the other models."""
    means: Means
    """Of each model, and then of each difference from the reference."""
    largest_differences: ScopeMaxima
    real_differences: ScopeMaxima
    """Where some record's difference is more than rounding."""

    @classmethod
    def of(
        cls,
        records: Records,
        values: Mapping[str, Floats],
        reference: str,
        rounding: Rounding = relative_rounding,
    ) -> Self:
        names = [reference, *(name for name in values if name != reference)]
        first = values[reference]
        largest, real = np.zeros((2, len(names) - 1, records.scope_count))

        @np.errstate(all="ignore")
        def is_real(own: Floats, rows: slice) -> Array:
            return np.abs(own[rows] - first[rows]) > rounding(np.minimum(own[rows], first[rows]))

        def measures() -> Iterator[Floats]:
            yield from (values[name] for name in names)
            for at, name in enumerate(names[1:]):
                differences = _finite_differences(values[name], first)
                largest[at] = records.scope_maxima(np.abs(differences))
                real[at] = records.scope_flags(partial(is_real, values[name]))
                yield differences

        means = Means.of(records, measures())
        return cls(names, means, ScopeMaxima(largest), ScopeMaxima(real))

    def findings(self, view: View, is_one_sided: Array | None = None) -> Findings:
        """`is_one_sided` flags the view's scopes whose records cannot show a model to be better."""
        estimates, clusters = self.means.estimates(view.scopes, view.options.level)
        rows = [Estimates._make(each) for each in zip(*estimates, strict=True)]
        margin = view.options.margin
        if margin is None:
            size = abs(rows[0].means.item(0))
            margin = _DEFAULT_MARGIN * size if math.isfinite(size) else 0.0
        contests = [
            _Contest(
                rows[len(self.names) + at],
                rows[1 + at].means,
                rows[0].means,
                self.largest_differences.values[at, view.scopes],
                self.real_differences.values[at, view.scopes] > 0,
            )
            for at in range(len(self.names) - 1)
        ]
        adjusted = holm(np.array([contest.p_values[0] for contest in contests]))
        comparisons = []
        for name, contest, adjusted_p in zip(self.names[1:], contests, adjusted, strict=True):
            p_values = np.append(adjusted_p, holm(contest.p_values[1:]))
            is_significant = p_values < 1 - view.options.level
            if is_one_sided is not None:
                is_significant &= ~is_one_sided
            whole, *groups = contest.figures(is_significant, margin)
            comparison = {"model": name, "reference": self.names[0], **whole}
            comparison |= defined(
                standard_error=contest.standard_errors[0],
                p_value=contest.p_values[0],
                adjusted_p_value=adjusted_p,
            )
            if view.groups is not None:
                comparison["groups"] = dict(zip(view.groups, groups, strict=True))
            comparisons.append(comparison)
        by_name = dict(zip(self.names, rows, strict=False))
        return Findings(by_name, comparisons, margin, round(clusters.item(0)))


class _Contest:
    """A model against the reference, in each scope."""

    @np.errstate(all="ignore")
    def __init__(
        self, paired: Estimates, own: Floats, reference: Floats, largest: Floats, is_real: Array
    ) -> None:
        is_finite = np.isfinite(own) & np.isfinite(reference)
        self._is_one_infinite = np.isinf(own) != np.isinf(reference)
        self._differences = np.where(is_finite, paired.means, own - reference)
        self.standard_errors, self._lows, self._highs, self._largest = (
            np.where(is_finite, each, np.nan)
            for each in (paired.standard_errors, paired.lows, paired.highs, largest)
        )
        self.p_values = np.where(is_finite & is_real, paired.p_values, np.nan)

    def figures(self, is_significant: Array, margin: float) -> Iterator[Draft]:
        is_same = (self._largest <= margin) | ((self._lows >= -margin) & (self._highs <= margin))
        is_decided = self._is_one_infinite | (is_significant & ~is_same)
        for at, difference in enumerate(self._differences.tolist()):
            verdict = "same" if is_same[at] else "undecided"
            if is_decided[at]:
                verdict = "better" if difference < 0 else "worse"
            bounds = interval(self._lows[at], self._highs[at])
            yield {"verdict": verdict, **defined(difference=difference), **bounds}


@np.errstate(invalid="ignore")
def _finite_differences(values: Floats, reference: Floats) -> Floats:
    """Where either is infinite, the verdict does not rest on the differences."""
    differences: Floats = values - reference
    if not np.isfinite(differences).all():
        differences[~np.isfinite(differences)] = 0.0
    return differences


def defined(**figures: float) -> dict[str, float]:
    """The figures that are not NaN. An answer leaves out what is undefined."""
    return {name: float(value) for name, value in figures.items() if not math.isnan(value)}


def interval(
    low: float, high: float, least: float = -math.inf, most: float = math.inf
) -> dict[str, list[float]]:
    """An answer's `interval`, if there is one, kept within the range of its measure."""
    return {} if math.isnan(low) else {"interval": [max(float(low), least), min(float(high), most)]}
