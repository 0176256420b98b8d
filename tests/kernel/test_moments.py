"""The sums behind a clustered error, against their definitions, however the parts lie."""

import numpy as np
import pytest

from lossd.kernel.blocks import BLOCK_NUMBERS
from lossd.kernel.evaluation.moments import WeightedClusters
from lossd.kernel.evaluation.partition import Partition
from tests.support import assert_close


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("parts", [3, 256, 257])
def test_each_part_has_the_moments_of_its_own_clusters(parts, is_sorted, is_weighted):
    rng, size = np.random.default_rng(parts), 2 * BLOCK_NUMBERS + 77
    codes = rng.integers(parts, size=size)
    codes = np.sort(codes) if is_sorted else codes
    values = rng.exponential(size=size) + codes
    weights = rng.random(size) if is_weighted else np.ones(size)
    clusters = WeightedClusters(Partition(codes, parts), size, weights if is_weighted else None)
    moments = clusters.moments(values)
    for part in (0, 1, parts - 1):
        x, w = values[codes == part], weights[codes == part]
        d = w * (x - (mean := np.average(x, weights=w)))
        assert_close(clusters.of_weights[:, part], [np.sum(w**power) for power in range(4)])
        expected = [mean, d @ d, d @ w, d**2 @ d, d**2 @ w, d @ w**2]
        assert_close(moments[:, part], expected, 1e-11, 1e-9)
