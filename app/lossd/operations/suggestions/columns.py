"""What is known of a column, from its name, its summary and a sample of its cells."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lossd.inputs.names import folded
from lossd.inputs.samples import ColumnSample
from lossd.kernel.blocks import Floats
from lossd.operations.suggestions.vocabulary import FILLER, Words, words_in

Suggestion = dict[str, Any]

_NO_CLASS = {"", "na", "n/a", "#n/a", "#nv", "nan", "null", "<na>"}
_ROUNDING = 1e-4
# A few bad cells must not unseat a column of scores: its evaluation will name them.
_MOST = 0.75


class Profile:
    def __init__(self, summary: Mapping[str, Any], sample: ColumnSample, rows: int) -> None:
        self.name: str = summary["name"]
        self.words = words_in(self.name)
        self.sample, self._summary, self._rows = sample, summary, rows
        self.is_list = sample.numbers is not None and sample.numbers.ndim > 1

    def has(self, words: Words) -> bool:
        return not words.isdisjoint(self.words)

    def besides(self, words: Words) -> tuple[str, ...]:
        return tuple(word for word in self.words if word not in words)

    def is_only(self, words: Words) -> bool:
        """Whether the name has some of these words, and says nothing else."""
        return self.has(words) and not self.besides(words | FILLER)

    @cached_property
    def numbers(self) -> Floats:
        """Those of the sample, flat and without gaps. Booleans are not counted as numbers."""
        numbers = self.sample.numbers
        if numbers is None or self._summary["type"] == "boolean":
            return np.empty(0)
        return numbers[~np.isnan(numbers)]

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.numbers != np.floor(self.numbers)).any())

    @property
    def is_numeric(self) -> bool:
        """Whether it has one number a row."""
        return self.numbers.size > 0 and not self.is_list

    def is_mostly_within(self, low: float, high: float) -> bool:
        within = (self.numbers >= low - _ROUNDING) & (self.numbers <= high + _ROUNDING)
        return within.size > 0 and bool(within.mean() >= _MOST)

    @property
    def least(self) -> float:
        return float(self._summary.get("min", self.numbers.min(initial=np.inf)))

    @property
    def is_unique(self) -> bool:
        """Whether it could name the rows: no value repeats."""
        summary = self._summary
        return not self.has_fractions and summary["distinct"] + summary["empty"] == self._rows

    @cached_property
    def classes(self) -> dict[str, str]:
        """If its values could be classes: each as it is written, by its folded name."""
        if self.has_fractions or self.is_list:
            return {}
        values = {folded(name): name for name in self._summary.get("values", self.sample.names)}
        return {key: name for key, name in values.items() if key not in _NO_CLASS}


def profiles(
    summaries: Sequence[Mapping[str, Any]], samples: Sequence[ColumnSample], rows: int
) -> list[Profile]:
    """Of the columns that a query can name."""
    counts = Counter(summary["name"] for summary in summaries)
    named = (
        Profile(summary, sample, rows)
        for summary, sample in zip(summaries, samples, strict=True)
        if not summary["is_index"] and counts[summary["name"]] == 1
    )
    # R's broom saves each row's leverage as `.hat`.
    return [column for column in named if column.words not in ((), ("hat",))]


def only[Item](items: Iterable[Item]) -> Item | None:
    found = list(items)
    return found[0] if len(found) == 1 else None


def names_of(columns: Iterable[Profile]) -> list[str]:
    return [column.name for column in columns]


def sum_to_one(columns: Sequence[Profile]) -> bool:
    """Whether these columns, or the lists of one, make a distribution in most rows."""
    parts = [column.sample.numbers for column in columns if column.sample.numbers is not None]
    with np.errstate(all="ignore"):
        sums = np.column_stack(parts).sum(axis=1)
    # Rounding to two places may leave each column this far out.
    close = np.abs(sums[~np.isnan(sums)] - 1) <= min(0.0051 * max(len(parts), 2), 0.05)
    is_unit = all(column.is_mostly_within(0, 1) for column in columns)
    return is_unit and close.size > 0 and bool(close.mean() >= _MOST)


def by_chance(rows: int) -> float:
    """The largest correlation that a column of noise is likely to have."""
    return float(2.5 / np.sqrt(rows))


def correlation(first: Floats | None, second: Floats | None) -> float:
    """Of two sampled columns, over the rows where both are finite. 0 where it is undefined."""
    if first is None or second is None or first.shape != second.shape:
        return 0.0
    both = np.isfinite(first) & np.isfinite(second)
    if np.count_nonzero(both) < 3:
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(first[both], second[both])[0, 1]))
