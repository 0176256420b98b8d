"""Move data near 0 and scale it to about 1, so that sums of squares keep their digits."""

from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, widen

_CENTRE_SAMPLE = 255
# 2ᵉ and 2⁻ᵉ are both normal numbers up to here.
_LARGEST_EXPONENT = 1022


class Scaling(NamedTuple):
    """For each variable, the original is centre + scaled·2^exponent."""

    centres: Floats
    exponents: Array
    is_zero: Array
    """Whether the scaled variable is all 0, as a constant is once centred."""


@np.errstate(all="ignore")
def standardise(variables: Floats, out: Floats, centre: bool = True) -> Scaling:
    """Scale each row into `out`, and centre it unless told not to.

    The centre is a median of some of the values. Unlike a mean it cannot overflow, ignores an
    outlier, and leaves constant data exactly 0. The scale is a power of two, so it rounds nothing.
    """
    sample = variables[:, :: variables.shape[1] // _CENTRE_SAMPLE + 1]
    centres = np.sort(sample, axis=1)[:, sample.shape[1] // 2] * centre
    least, greatest = np.minmax(variables, axis=1)
    reaches = np.maximum(greatest - centres, centres - least)
    limit = 2.0 ** (_LARGEST_EXPONENT - 1)
    exponents = np.where(reaches > 0, np.frexp(reaches.clip(1 / limit, limit))[1], 0)
    factors = np.ldexp(1.0, -exponents)
    np.multiply(variables, factors[:, None], out=out)
    out -= (centres * factors)[:, None]
    return Scaling(centres, exponents, reaches == 0)


def standardised(values: Array, centre: bool = True) -> tuple[Floats, float, int]:
    """A scaled copy of one variable, its centre and its exponent."""
    scaled = np.empty(values.shape)
    centres, exponents, _ = standardise(widen(values)[None], scaled[None], centre)
    return scaled, centres.item(), exponents.item()
