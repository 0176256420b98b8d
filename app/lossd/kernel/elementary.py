"""Elementary functions that NumPy works out slowly on most processors."""

import numpy as np

from lossd.kernel.blocks import Floats

# NumPy converts a Python float at every call, which a request of a few records feels.
ZERO, ONE, MINUS_ONE = np.array(0.0), np.array(1.0), np.array(-1.0)


def log1p(addends: Floats, sums: Floats | None = None) -> Floats:
    """log(1 + x), for finite x above −1. `sums` is 1 + x, if the caller has it.

    It is the logarithm of the rounded sum, less what the rounding added. That is as accurate as
    `np.log1p`, and without AVX-512 about twice as quick.
    """
    sums = addends + ONE if sums is None else sums
    rounding = sums - ONE
    rounding -= addends
    rounding /= sums
    logs: Floats = np.log(sums)
    logs -= rounding
    return logs
