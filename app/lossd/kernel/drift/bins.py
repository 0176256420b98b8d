"""Bins at a reference's quantiles. Each holds its upper edge, and the outer two are open."""

import numpy as np

from lossd.kernel.blocks import BLOCK_NUMBERS, Array, Floats, blockwise


@np.errstate(all="ignore")
def quantile_edges(reference: Floats, values: Floats, bins: int) -> Floats:
    """The inner edges, in order. NaN is passed over in the reference and among all the values.

    A value so common that it takes two quantiles gets a bin of its own. Otherwise the rare 0 in a
    column of 1s would share their bin, and no change in its share could show.
    """
    finite = reference[np.isfinite(reference)]
    if not finite.size:
        return finite
    finite.sort()  # Sorting whole is quicker than partitioning at many places.
    positions = np.arange(bins + 1) * (finite.size - 1) / bins
    quantiles = np.interp(positions, np.arange(finite.size), finite)
    tied = np.unique(quantiles[1:][quantiles[1:] == quantiles[:-1]])
    below = [np.where(values < value, values, -np.inf).max() for value in tied]
    edges: Floats = np.unique(np.concatenate([quantiles[1:-1], tied, below]))
    return edges[np.isfinite(edges)]


def bin_indices(values: Floats, edges: Floats) -> Array:
    """Each value's bin. NaN gets the one after the last."""

    def formula(block: Floats) -> list[Array]:
        # A binary search mispredicts its branches, so it is slower than trying every edge.
        indices = np.isnan(block).astype(np.min_scalar_type(edges.size + 1))
        indices *= edges.size + 1
        for edge in edges:
            indices += (block > edge).view(np.uint8)
        return [indices]

    indices: Array = blockwise(formula, values)[0]
    return indices


def cross_tabulate(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """How often each pair of a row's index and a column's occurs."""
    counts = np.zeros(shape[0] * shape[1], np.intp)
    step = max(BLOCK_NUMBERS, counts.size)
    for start in range(0, rows.size, step):
        cells = rows[start : start + step].astype(np.intp)
        cells *= shape[1]
        cells += columns[start : start + step]
        counts += np.bincount(cells, minlength=counts.size)
    return counts.reshape(shape)
