"""The measures of information, and the drift of a sample that they reveal."""

from lossd.operations.information.drift import Drift
from lossd.operations.information.measures import (
    CrossEntropy,
    Entropy,
    JsDivergence,
    KlDivergence,
    Surprise,
)

MEASURES = (Surprise, Entropy, CrossEntropy, KlDivergence, JsDivergence, Drift)
