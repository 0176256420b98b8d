"""A fit, or the reason that there is none."""

import math
from enum import Enum, auto
from typing import NamedTuple

from lossd.kernel.blocks import Floats


class Fit(NamedTuple):
    parameters: Floats
    """The intercept, if one was fitted, and then the coefficients."""
    standard_errors: Floats | None
    """In the same order. None where no degrees of freedom are left to estimate the noise."""
    log_likelihood: float
    noise_std: float | None = None
    """The estimate behind the standard errors of a linear fit whose noise was not known."""
    degrees_of_freedom: float = math.inf
    """Of that estimate."""


class Obstacle(Enum):
    TOO_FEW_RECORDS = auto()
    CONSTANT_FEATURE = auto()
    ZERO_FEATURE = auto()
    COLLINEAR_FEATURE = auto()
    ONE_CLASS = auto()
    SEPARABLE = auto()
    IMPOSSIBLE_LABEL = auto()
    NO_SIGNAL = auto()
    NOT_CONVERGED = auto()
    OUT_OF_RANGE = auto()


class NoFitError(ArithmeticError):
    def __init__(self, obstacle: Obstacle, index: int | None = None) -> None:
        super().__init__(obstacle.name)
        self.obstacle = obstacle
        self.index = index
        """The feature or the record at fault, where there is one."""
