"""The Hessian of a regression, X'·diag(h)·X + diag(ridge²), held as a triangular root."""

from collections.abc import Iterator
from typing import Self

import numpy as np
lazy from scipy.linalg.lapack import dpotrf, dtrtri

from lossd.kernel.blocks import Array, Floats, highest

_BLOCK_NUMBERS = 131_072
# Past this, what sets a column apart from the others is little more than their rounding.
_SINGULAR_CONDITION = 1e11


def record_blocks(variables: int, records: int) -> Iterator[slice]:
    """Blocks that fit the cache, or for wide data, are long enough to outweigh a d × d result."""
    step = max(_BLOCK_NUMBERS // variables, 2 * variables)
    return (slice(start, start + step) for start in range(0, records, step))


def _weighted_blocks(variables: Floats, curvatures: Floats) -> Iterator[Floats]:
    for block in record_blocks(*variables.shape):
        yield variables[:, block] * np.sqrt(curvatures[block])


def _qr_root(variables: Floats, curvatures: Floats, ridge: Floats) -> Floats:
    root = np.diag(ridge)
    for block in _weighted_blocks(variables, curvatures):
        root = np.asarray(np.linalg.qr(np.hstack([block, root.T]).T, mode="r"))
    return root


class Curvature:
    """The Hessian as R'·R, with R upper triangular. `variables` is X', one row a column of X."""

    def __init__(self, root: Array) -> None:
        self.column_norms: Floats = np.hypot.reduce(root, axis=0)
        unit_root = root / self.column_norms
        unit_root[np.isnan(unit_root)] = 0.0
        # A floor on the pivots makes a singular root merely one with a huge inverse.
        pivots = unit_root.diagonal()
        np.fill_diagonal(unit_root, np.copysign(np.maximum(np.abs(pivots), 1e-30), pivots))
        inverse = dtrtri(unit_root)[0]
        self._conditions = np.fmin(np.abs(inverse).max(axis=0), np.inf)  # NaN counts as ∞
        self.condition = highest(self._conditions)
        """Roughly the condition number of R, with its columns scaled to length 1."""
        self.inverse_root: Floats = inverse / self.column_norms[:, None]

    @classmethod
    def of(cls, variables: Floats, curvatures: Floats, ridge: Floats, digits: int) -> Self:
        """By Cholesky if that keeps so many digits, and otherwise by QR.

        Cholesky is five times as quick, but forms the Hessian, which squares the condition number.
        """
        hessian = np.diag(ridge * ridge)
        for block in _weighted_blocks(variables, curvatures):
            hessian += block @ block.T
        root, has_failed = dpotrf(hessian)
        if not has_failed and (curvature := cls(root)).condition < 10 ** ((16 - digits) / 2):
            return curvature
        return cls(_qr_root(variables, curvatures, ridge))

    def first_dependent(self) -> int | None:
        """The first column that is, to rounding, a combination of those before it."""
        if self.condition <= _SINGULAR_CONDITION:
            return None
        return int((self._conditions > _SINGULAR_CONDITION).argmax())

    def sandwich_root(self, variables: Floats, squared_slopes: Floats, ridge: Floats) -> Floats:
        """A root of H⁻¹·M·H⁻¹, where M is the Hessian with squared slopes for its curvatures."""
        middle = _qr_root(variables, squared_slopes, ridge)
        root: Floats = self.inverse_root @ (middle @ self.inverse_root).T
        return root

    def newton_step(self, gradient: Floats) -> Floats:
        step: Floats = -(self.inverse_root @ (gradient @ self.inverse_root))
        return step
