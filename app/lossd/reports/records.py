"""One batch's records: how much each weighs, and which cluster and groups it is in."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lossd.inputs.names import Column, blanks, factorize, taken
from lossd.kernel.blocks import Array, Floats, highest
from lossd.kernel.evaluation.hashing import Keys
from lossd.kernel.evaluation.moments import WeightedClusters
from lossd.kernel.evaluation.partition import Partition
from lossd.reports.accumulators.clusters import Runs
from lossd.reports.groups import Groups
from lossd.reports.keys import keys_of, with_whole_numbers

# Weights of these sizes can be cubed, with their values, inside the range of float64.
_LIGHTEST, _HEAVIEST = 2.0**-200, 2.0**100
_GLANCE = 4096


class Clusters(NamedTuple):
    """The independent units of a batch."""

    codes: Array | None = None
    """Each record's cluster, from 0. None where each record is its own."""
    keys: Keys | None = None
    """By code, the hash of a cluster's name, or 0 for one that has none. None if none has."""
    may_be_runs: bool = False
    """Whether runs of records stand in for the clusters, should the data hold only one."""

    @classmethod
    def of_items(cls, items: int, size: int) -> Clusters:
        """Each item of the first axis is a cluster."""
        return cls(None if items == size else np.arange(items).repeat(size // items))

    @classmethod
    def named(cls, names: Column, size: int, items: int) -> Clusters:
        """One name for each record or each item. The records of an item with none are a cluster."""
        sent_codes, distinct = factorize(with_whole_numbers(names))
        keys = keys_of(distinct)
        codes: Array = sent_codes.astype(np.intp)
        codes = codes if names.size == size else codes.repeat(size // names.size)
        if (is_blank := blanks(distinct)) is not None:
            own_items = np.arange(items).repeat(size // items)
            codes = np.where(is_blank.take(codes), keys.size + own_items, codes)
            keys = np.append(keys, np.zeros(items, np.uint64))
        return cls(None if keys.size == size else codes, keys)


class Records:
    """The records that have weight. One of weight 0 counts in no figure but `count`."""

    def __init__(
        self,
        sent: int,
        *,
        weights: Floats | None,
        frequencies: Floats | None,
        counted: Array | None,
        clusters: Clusters,
        groups: Mapping[str, Column],
        ids: Column | None = None,
    ) -> None:
        """Each array is flat, with a value for each record sent; `counted` is False to ignore one.

        A column has a value for each record, or for each of some items of equal size.
        """
        self.ids, self.group_columns, self._sent_frequencies = ids, groups, frequencies
        counts = _product(frequencies, counted)
        if weights is not None:
            weights = _product(weights, None if counts is None else counts > 0)
        weights, self.weight_exponent = _scaled(weights)
        weights = _product(weights, counts)
        self.sent, self.count = sent, sent if counts is None else round(counts.sum())
        self.rows = None if weights is None or weights.all() else np.flatnonzero(weights)
        """Where these records are among those sent. None if they are all of them."""
        self.size = sent if self.rows is None else self.rows.size
        self.frequencies = None if frequencies is None else self.select(frequencies)
        self.weights = None if weights is None else self.select(weights)
        """Each record's weight times its frequency. None if they are all 1."""
        if self.frequencies is None and self.weights is not None and (self.weights == 1).all():
            self.weights = None
        self.total_weight = float(self.size if self.weights is None else self.weights.sum())
        self.groups, partitions = Groups.of(groups, sent, counts)
        self._partitions = [partition.select(self.rows) for partition in partitions]
        self.scope_count = len(self.groups.names)
        self._clusters = clusters

    def count_of(self, flags: Array) -> int:
        """How many records some of those that were sent stand for."""
        copies = self._sent_frequencies
        return int(np.count_nonzero(flags) if copies is None else copies[flags.ravel()].sum())

    def select(self, values: Array) -> Array:
        """These records' part of an array that has every record sent."""
        return values if self.rows is None else values[self.rows]

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def places(self, positions: Array) -> Array:
        """Where some of these records are among those sent."""
        return positions if self.rows is None else self.rows[positions]

    def pick(self, column: Column, positions: Array) -> Column:
        """Some records' values, from a column that has one for each record or item sent."""
        return taken(column, self.places(positions) // (self.sent // column.size))

    def scope_sums(self, values: Floats | None) -> Floats:
        """Each scope's weighted sum. None sums the weights themselves."""
        amounts = self.weights if values is None else self.weighted(values)
        return np.concatenate([parts.totals(amounts, self.size) for parts in self._partitions])

    def scope_maxima(self, values: Floats, rows: slice | None = None) -> Floats:
        return np.concatenate([parts.select(rows).maxima(values) for parts in self._partitions])

    def scope_flags(self, test: Callable[[slice], Array]) -> Floats:
        """1 for each scope where a record passes a test. The first few records often settle it."""
        for rows in (slice(_GLANCE), slice(None)):
            flags = self.scope_maxima(test(rows).astype(np.float64), rows)
            if self.size <= _GLANCE or flags.all():
                break
        return flags

    @cached_property
    def cluster_splits(self) -> list[ClusterSplit]:
        return [ClusterSplit(self, self._clusters, parts) for parts in self._partitions]

    @cached_property
    def named_clusters(self) -> tuple[Keys, Keys]:
        """The scope and the key of each named cluster, in the order of the splits."""
        starts = np.cumsum([0, *(parts.parts for parts in self._partitions[:-1])])
        splits = self.cluster_splits
        scopes = [start + split.named_scopes for start, split in zip(starts, splits, strict=True)]
        keys = np.concatenate([split.named_keys for split in splits])
        return np.concatenate(scopes).astype(np.uint64), keys

    @cached_property
    def pieces(self) -> Partition | None:
        """Short runs of records, while the data may be one document."""
        whole = self.cluster_splits[0]
        count = whole.named_keys.size + whole.unnamed.of_weights.item(0)
        if not self._clusters.may_be_runs or count > 1:
            return None
        return Runs.pieces(np.ones(self.size) if self.frequencies is None else self.frequencies)


class ClusterSplit:
    """The clusters of each part of the records. A cluster that spans parts is one in each."""

    def __init__(self, records: Records, clusters: Clusters, parts: Partition) -> None:
        self._record_weights, self._members = records.weights, None
        weights, copies, keys = records.weights, records.frequencies, clusters.keys
        if clusters.codes is None:
            size, keys = records.size, None if keys is None else records.select(keys)
        else:
            codes = records.select(clusters.codes)
            pairs = codes if parts.codes is None else codes * parts.parts + parts.codes
            member_codes, distinct = factorize(pairs) if pairs.size else (pairs, pairs)
            size = distinct.size
            self._members = Partition(member_codes.astype(np.intp), size)
            own_clusters, own_parts = np.divmod(np.asarray(distinct), parts.parts)
            parts = parts if parts.codes is None else Partition(own_parts, parts.parts)
            keys = None if keys is None else keys.take(own_clusters)
            weights = self._members.totals(weights, records.size)
            copies = None if copies is None else self._members.maxima(copies)
        self._weights = weights
        self._named = np.empty(0, np.intp) if keys is None else np.flatnonzero(keys)
        self._unnamed = slice(None) if keys is None else np.flatnonzero(keys == 0)
        self.named_keys: Keys = np.empty(0, np.uint64) if keys is None else keys[self._named]
        self.named_weights = np.ones(self._named.size) if weights is None else weights[self._named]
        self.named_scopes = self._named * 0 if parts.codes is None else parts.codes[self._named]
        self.unnamed = WeightedClusters(
            parts.select(self._unnamed),
            size - self._named.size,
            None if weights is None else weights[self._unnamed],
            None if copies is None else copies[self._unnamed],
        )

    def summarise(self, values: Floats) -> tuple[Floats, Floats]:
        """A measure's moments over the unnamed clusters, and its sum in each named one."""
        if self._members is not None and self._weights is not None:
            weighted = values if self._record_weights is None else values * self._record_weights
            values = self._members.sums(weighted) / self._weights
        return self.unnamed.moments(values[self._unnamed]), values[self._named] * self.named_weights


def _product(first: Array | None, second: Array | None) -> Floats | None:
    if first is None or second is None:
        either = second if first is None else first
        return None if either is None else np.asarray(either, np.float64)
    return np.multiply(first, second, dtype=np.float64)


def _scaled(weights: Floats | None) -> tuple[Floats | None, int]:
    """Extreme weights over a power of two, which changes no figure; and that power."""
    heaviest = 0.0 if weights is None else highest(weights)
    if weights is None or not heaviest or _LIGHTEST < heaviest < _HEAVIEST:
        return weights, 0
    exponent = math.frexp(heaviest)[1]
    return np.ldexp(weights, -exponent), exponent
