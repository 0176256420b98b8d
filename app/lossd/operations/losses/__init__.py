"""The losses. To add one, define it in the kernel, give it a schema, and list it here."""

from lossd.operations.losses.classification import (
    BinaryCrossEntropy,
    Brier,
    CategoricalCrossEntropy,
    Focal,
)
from lossd.operations.losses.regression import (
    AbsoluteError,
    GaussianNll,
    Huber,
    Pinball,
    PoissonNll,
    SquaredError,
)

LOSSES = (
    BinaryCrossEntropy,
    CategoricalCrossEntropy,
    Brier,
    Focal,
    SquaredError,
    AbsoluteError,
    Huber,
    Pinball,
    GaussianNll,
    PoissonNll,
)
