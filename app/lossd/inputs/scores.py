"""A binary model's scores, whether it gives one for each record or one for each class."""

import numpy as np

from lossd.inputs.records import Shape, check_class_scores, check_records, same_records
from lossd.kernel.blocks import Array


def positive_scores(
    scores: Array, labels: Shape, *path: str, counted: Array | None = None
) -> Array:
    """The positive class's probability or logit for each label, flat. The path's end says which.

    Two scores for a label are the negative class's and the positive one's.
    """
    if same_records(scores.shape, labels) or not (
        scores.shape[-1] == 2 and same_records(scores.shape[:-1], labels)
    ):
        check_records(scores.shape, labels, "`labels`", *path)
        return scores.ravel()
    check_class_scores(scores, counted, *path)
    negative, positive = scores.reshape(-1, 2).T
    if path[-1] == "probabilities":
        return np.ascontiguousarray(positive)
    # Equal infinities are left only in records that do not count.
    with np.errstate(all="ignore"):
        return np.where(positive == negative, 0.0, positive.astype(np.float64) - negative)
