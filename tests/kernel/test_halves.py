"""bfloat16 and float16, against NumPy's and ml_dtypes' own conversions."""

import tracemalloc

import numpy as np
import pytest
from ml_dtypes import bfloat16

from lossd.kernel.blocks import blockwise, extent, highest, lowest, widen

pytestmark = pytest.mark.parametrize("dtype", [bfloat16, np.float16])


def every_value(dtype):
    values = np.arange(2**16, dtype=np.uint16).view(dtype)
    with np.errstate(invalid="ignore"):
        return values, values.astype(np.float64)


def test_every_value_widens_exactly(dtype):
    values, exact = every_value(dtype)
    finite = np.isfinite(exact)
    assert widen(values[finite]).tobytes() == exact[finite].tobytes()
    for kept in (exact != np.inf, exact != -np.inf, exact > 0, exact < 0):
        np.testing.assert_array_equal(blockwise(lambda x: [x], values[kept])[0], exact[kept])


@pytest.mark.parametrize("size", [7, 9000])
def test_the_range_is_found_whatever_the_signs(dtype, size):
    values, exact = every_value(dtype)
    rng = np.random.default_rng(0)
    for kept in (exact > 0, exact >= 0, exact < 0, exact <= 0, ~np.isnan(exact)):
        chosen = rng.choice(np.flatnonzero(kept), 2 * size)
        strided = values[chosen][::2]
        assert lowest(strided) == exact[chosen][::2].min()
        assert highest(strided) == exact[chosen][::2].max()
        assert extent(strided) == np.minmax(exact[chosen][::2])


@pytest.mark.parametrize("size", [7, 9000])
@pytest.mark.parametrize("nan", [0x7FC0 | 0x3E00, 0xFFC0 | 0x3E00], ids=["positive", "negative"])
@pytest.mark.parametrize("others", [-1.0, 1.0])
def test_a_nan_of_either_sign_is_found(dtype, size, nan, others):
    values = np.full(size, others, dtype)
    values.view(np.uint16)[3] = nan
    assert np.isnan([lowest(values), highest(values), *extent(values)]).all()


def test_no_widened_copy_is_made(dtype):
    values = np.ones((400, 10_000), dtype)[:, 1:]
    tracemalloc.start()
    sums = blockwise(lambda block: [block.sum(axis=1)], values)[0]
    extremes = lowest(values), highest(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sums == 9_999).all()
    assert extremes == (1, 1)
    assert peak < values.nbytes / 8
