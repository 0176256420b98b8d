"""What the losses of a classifier share."""

from typing import Annotated

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    ClassWeights,
)
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.losses.scoring import Weighting

DEFAULT_EPSILON = 2.0**-52

Epsilon = Annotated[
    float,
    Field(
        ge=0,
        le=0.5,
        description="The probability given to an outcome is raised to at least this before its "
        "logarithm is taken. The default is scikit-learn's, Keras uses 1e-7, and 0 turns the floor "
        "off. Logits are never clipped.",
    ),
]
Smoothing = Annotated[
    float, Field(ge=0, le=1, description="s: each label y becomes (1 − s)·y + s/K, for K classes.")
]
ClassWeightsField = Annotated[
    ClassWeights | None,
    Field(description="One weight for each class; for a binary loss, `[negative, positive]`."),
]


def checked_class_weights(class_weights: Array, class_count: int) -> Floats:
    if class_weights.shape != (class_count,):
        raise InvalidError(f"should be a list of {class_count}, one a class", "class_weights")
    return np.asarray(class_weights, np.float64)


def class_weighting(weights: Floats | None, label_weights: Floats) -> Weighting:
    if not (label_weights if weights is None else label_weights[weights > 0]).any():
        raise InvalidError("give every record 0, so there is nothing to average", "class_weights")
    return Weighting(weights, label_weights)
