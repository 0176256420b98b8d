"""The textbook formulas for one record, in so many digits that no cancellation matters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import exp, fsum, log, mpf, workdps

DIGITS = 400  # 1 − σ(700) alone uses up 304.

Outputs = dict[str, Any]
Vector = list[mpf]


def each(formula: Callable[..., Outputs], arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A formula's outputs for every record, rounded to float64 at the very end."""
    with workdps(DIGITS):
        columns = [np.frompyfunc(mpf, 1, 1)(array).tolist() for array in arrays.values()]
        records = [dict(zip(arrays, row, strict=True)) for row in zip(*columns, strict=True)]
        outputs = [formula(**record) for record in records]
    return {name: np.array([output[name] for output in outputs], float) for name in outputs[0]}


def binary_from_probabilities(labels: mpf, probabilities: mpf) -> Outputs:
    given = probabilities if labels else 1 - probabilities
    return {"losses": -log(given), "gradients": (1 - 2 * labels) / given}


def binary_from_logits(labels: mpf, logits: mpf) -> Outputs:
    p = 1 / (1 + exp(-logits))
    return binary_from_probabilities(labels, p) | {"gradients": p - labels}


def categorical_from_logits(labels: mpf, logits: Vector) -> Outputs:
    p = _normalised([exp(z) for z in logits])
    gradients = [each - (k == labels) for k, each in enumerate(p)]
    return {"losses": -log(p[int(labels)]), "gradients": gradients}


def kl(**sides: Vector) -> Outputs:
    return {"values": _kl(*_distributions(sides))}


def js(**sides: Vector) -> Outputs:
    p, q = _distributions(sides)
    middle = [(a + b) / 2 for a, b in zip(p, q, strict=True)]
    return {"values": (_kl(p, middle) + _kl(q, middle)) / 2}


def _kl(p: Vector, q: Vector) -> mpf:
    return fsum(a * log(a / b) for a, b in zip(p, q, strict=True))


def _distributions(sides: dict[str, Vector]) -> list[Vector]:
    return [
        _normalised([exp(z) for z in row] if name.endswith("logits") else row)
        for name, row in sides.items()
    ]


def _normalised(row: Vector) -> Vector:
    total = fsum(row)
    return [each / total for each in row]
