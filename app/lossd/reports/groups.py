"""Which group each scope is. Only the largest are kept, so grouping by an id stays bounded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from lossd.inputs.names import Column, factorize, names_in, taken
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.hashing import Keys, mix
from lossd.kernel.evaluation.partition import WHOLE, Partition, largest_present
from lossd.reports.keys import distinct_names, keys_of, keys_of_texts, shortened
from lossd.reports.storage import Stored, StoredKeys
from lossd.reports.view import Options, View

MOST_KEPT = 1 << 16

_WHOLE_KEY, _DROPPED_KEY = 0, 1
_MARKS = 1 << 22


@dataclass
class Groups:
    """The scopes in order: the whole, and then each group. Dropped groups share a scope."""

    keys: StoredKeys
    names: list[str]
    counts: Stored
    """The records of each, zero weights included. It is 0 for what is not a group."""
    dropped: Annotated[int, Field(ge=0)]
    marks: StoredKeys
    """Bits that the keys of dropped groups set, or none. If such a group comes again its figures
    would be partial, so it stays dropped."""

    @classmethod
    def of(
        cls, columns: Mapping[str, Column], size: int, counts: Floats | None
    ) -> tuple[Self, list[Partition]]:
        """The groups, and the partition of `size` records by the whole and by each column.

        Each column is keyed by what goes before its values in a name. `counts` is how many times
        each record counts.
        """
        keys, names, sizes = [np.array([_WHOLE_KEY], np.uint64)], [""], [np.zeros(1)]
        partitions, dropped = [WHOLE], [keys[0][:0]]
        for (prefix, column), salt in zip(columns.items(), keys_of_texts([*columns]), strict=True):
            codes, distinct = factorize(column)
            codes = codes if codes.size == size else codes.repeat(size // codes.size)
            parts = Partition(codes.astype(np.intp), distinct.size)
            own_keys, own_sizes = mix(keys_of(distinct) + salt), parts.totals(counts, size)
            kept = largest_present(own_sizes, MOST_KEPT)
            names += [shortened(prefix + name) for name in names_in(taken(distinct, kept))]
            keys.append(own_keys[kept])
            sizes.append(own_sizes[kept])
            if kept.size < distinct.size:
                places = _places(kept, distinct.size)
                dropped.append(own_keys[(places == kept.size) & (own_sizes > 0)])
                parts = Partition(parts.spread(places), kept.size + 1)
                names.append("")
                keys.append(np.array([_DROPPED_KEY], np.uint64))
                sizes.append(np.zeros(1))
            partitions.append(parts)
        lost = np.concatenate(dropped)
        groups = cls(np.concatenate(keys), names, np.concatenate(sizes), lost.size, _marked(lost))
        return groups, partitions

    def merge(self, later: Self) -> Partition:
        """Take in the next batch's groups. Gives what each scope of either side becomes."""
        keys, names = np.append(self.keys, later.keys), self.names + later.names
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        order = firsts.argsort()
        firsts, codes = firsts[order], order.argsort()[codes]
        counts = Partition(codes, firsts.size).sums(np.append(self.counts, later.counts))
        is_partial = self._may_have_dropped(keys[firsts]) | later._may_have_dropped(keys[firsts])
        kept = np.append(0, largest_present(np.where(is_partial, 0.0, counts), MOST_KEPT))
        places = _places(kept, firsts.size)
        lost = keys[firsts][(places == kept.size) & (counts > 0)]
        if lost.size or self.dropped or later.dropped:
            marks = [each for each in (self.marks, later.marks, _marked(lost)) if each.size]
            self.marks = np.bitwise_or.reduce(marks)
            self.dropped = max(self.dropped, later.dropped, _distinct_marked(self.marks))
        self.keys = np.append(keys[firsts[kept]], np.uint64(_DROPPED_KEY))
        self.names = [names[at] for at in firsts[kept].tolist()] + [""]
        self.counts = np.append(counts[kept], 0.0)
        return Partition(places[codes], kept.size + 1)

    def view(self, options: Options) -> View:
        shown = largest_present(self.counts, options.max_groups)
        names = distinct_names({scope: self.names[scope] for scope in shown.tolist()})
        counts = [*map(round, self.counts[shown].tolist())]
        return View(options, np.append(0, shown), names if options.groups else None, counts)

    def total(self) -> int:
        """How many groups there are. It is an estimate, once dropped groups have been merged."""
        return int(np.count_nonzero(self.counts)) + self.dropped

    def _may_have_dropped(self, keys: Keys) -> Array:
        if not self.marks.size:
            return np.zeros(keys.size, np.bool_)
        is_marked = (self.marks[keys % _MARKS // 64] >> keys % 64 & 1).astype(np.bool_)
        return is_marked & ~np.isin(keys, self.keys)


def _places(kept: Array, size: int) -> Array:
    """Each position's place among those kept, or the place after the last."""
    places = np.full(size, kept.size)
    places[kept] = np.arange(kept.size)
    return places


def _marked(keys: Keys) -> Keys:
    marks = np.zeros(_MARKS // 64 if keys.size else 0, np.uint64)
    np.bitwise_or.at(marks, keys % _MARKS // 64, np.uint64(1) << keys % 64)
    return marks


def _distinct_marked(marks: Keys) -> int:
    """About how many keys set these bits, by linear counting. Whang et al. (1990)."""
    unset = max(_MARKS - int(np.bitwise_count(marks).sum()), 1)
    return round(_MARKS * math.log(_MARKS / unset))
