"""A causal model's scores at position t are for the label at t + 1.

The labels move and the scores stay, so that no logit is copied. Positions are the records' last
axis. The first label has no scores, and moves to the last position, whose scores have no label.
"""

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.records import Shape
from lossd.kernel.blocks import Array


def predicted_labels(records: Shape) -> Array:
    """Flags, in the records' shape, for the labels that have scores before them."""
    if records[-1] < 2:
        raise InvalidError("needs two or more positions in each sequence", "shift")
    return np.broadcast_to(np.arange(records[-1]) > 0, records)


def shifted(values: Array, records: Shape) -> Array:
    """What goes with each label, a value or a row, moved to the position of its scores."""
    return np.roll(values.reshape(*records, -1), -1, axis=-2).reshape(values.shape)
