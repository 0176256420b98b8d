"""Score the chosen tokens from language models' logits, refusing rows that have no softmax."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lossd.errors import InvalidError, Path
from lossd.inputs.records import check_logit_rows, refuse_softmax
from lossd.kernel.blocks import Array, Floats, lowest
from lossd.kernel.logits import score_logits


class LogitFigures(NamedTuple):
    """For each model, one value a token, in nats."""

    losses: dict[str, Floats]
    tops: dict[str, Array]
    """The likeliest token."""
    kl: dict[str, Floats]
    """From the reference, if that has logits too."""


def without_padding(logits: Array, vocabulary_size: int | None, *path: str) -> Array:
    """A view of `[..., V]` logits, with at least one axis of tokens."""
    width = logits.shape[-1]
    if width < (vocabulary_size or 2):
        wanted = "a model needs two or more" if vocabulary_size is None else "`vocabulary_size`"
        detail = f"has rows of {width}, which is fewer than {wanted}; the vocabulary goes last"
        raise InvalidError(detail, *path)
    return np.atleast_2d(logits[..., :vocabulary_size])


def score_tokens(
    logits: Mapping[str, Array], reference: str, positions: Array, labels: Array
) -> LogitFigures:
    """`positions` are the flat positions of the rows to score, one for each label."""
    figures = LogitFigures({}, {}, {})
    others = [name for name in logits if name != reference]
    for names in [[reference, *others]] if reference in logits else [[name] for name in others]:
        first = logits[names[0]]
        for name in names:
            _check_model(logits[name], first.shape[-1], positions, "models", name, "logits")
        rows = np.unravel_index(positions, first.shape[:-1])
        scored = score_logits([logits[name].reshape(first.shape) for name in names], rows, labels)
        for name, losses, tops, kl in zip(names, *scored, strict=True):
            if (is_undefined := np.isnan(losses)).any():
                _refuse_row(logits[name], positions[is_undefined.argmax()], name)
            figures.losses[name], figures.tops[name] = losses, tops
            if name != names[0]:
                figures.kl[name] = kl
    return figures


def _check_model(logits: Array, width: int, positions: Array, *path: str) -> None:
    if logits.shape[-1] != width:
        raise InvalidError(
            f"has a vocabulary of {logits.shape[-1]}, but the reference has {width}. If the larger "
            "is padded, send `vocabulary_size`; if the tokenisers differ, use "
            "`evaluations/documents`",
            *path,
        )
    # Real logits show themselves in one row. The full check would copy a slice of an array.
    first = logits[np.unravel_index(positions[:1], logits.shape[:-1])]
    if first.size and lowest(first) >= 0:
        is_scored = np.zeros(logits.shape[:-1], np.bool_)
        is_scored.flat[positions] = True
        try:
            refuse_softmax(logits, is_scored, *path)
        except InvalidError:
            detail = "has rows that each sum to 1, so a softmax was already applied; send its input"
            raise InvalidError(detail, *path) from None


def _refuse_row(logits: Array, position: int, model: str) -> None:
    index = tuple(map(int, np.unravel_index(position, logits.shape[:-1])))
    row = logits[index].astype(np.float64)
    path: Path = ("models", model, "logits", *index)
    if (is_nan := np.isnan(row)).any():
        raise InvalidError("NaN is not a number", *path, int(is_nan.argmax()))
    try:
        check_logit_rows(row, None)
    except InvalidError as error:
        raise InvalidError(str(error), *path) from None
