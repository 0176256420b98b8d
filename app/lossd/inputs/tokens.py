"""Language models' inputs: token ids, which tokens count, and scores that would mislead."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self, cast

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    CLASS_SCORES,
    LOG_PROBABILITY,
    Domain,
    check_column,
    checked_by,
    nested,
    refuse_text,
    show,
)
from lossd.inputs.documents import by_document
from lossd.inputs.flaws import EMPTY, Flawed, FlawError, index_of
from lossd.inputs.names import Column, Names
from lossd.inputs.ragged import Ragged, as_ragged
from lossd.inputs.records import Shape, same_records
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.halves import is_half

PLACEHOLDER = -9999.0
"""What OpenAI-style servers give as the log-probability of a token outside their top list."""

# Fewer certain tokens in a row than this are ordinary.
_LEAST_PADDING = 5
# Shorter runs of zeros are padding if they are this many times commoner than zeros are elsewhere.
_PADDING_CONTRAST = 10

_LOGIT = Domain(-math.inf, math.inf, "")
_DIVERGENCE = Domain(0.0, math.inf, "is negative", rounding=LOG_PROBABILITY.rounding)
_FLAG = Domain(0.0, 1.0, "is not true, false, 1 or 0", takes_booleans=True)


def _check_logits(value: object) -> Array:
    """Scoring finds any NaN, so an array of floats is spared a pass here."""
    is_floats = isinstance(value, np.ndarray) and value.dtype.kind != "b"
    return cast(Array, check_column(value)) if is_floats else _LOGIT.validate(value)


def _check_token_ids(value: object) -> Array:
    """Numbers, with NaN for a label that is missing."""
    column = check_column(value)
    ids: Any = column.values if isinstance(column, Flawed) else column
    if isinstance(ids, Names):
        raise refuse_text(ids, "is not a token id")
    if ids.dtype.kind == "b":
        raise InvalidError("holds booleans, where token ids belong; is this a mask, for `weights`?")
    if not isinstance(column, Flawed):
        return np.asarray(ids, np.float64)
    filled: Array = np.where(column.is_flawed.reshape(ids.shape), np.nan, ids)
    if (is_wrong := column.is_flawed & ~column.is_missing).any():
        raise FlawError(replace(column, values=filled, is_flawed=is_wrong))
    return filled


_AGAINST_REFERENCE = Role(Kind.NUMBERS, skips_model="reference")

TokenLogits = Annotated[
    Array,
    CLASS_SCORES,
    checked_by(_check_logits, nested(float | Literal["Infinity", "-Infinity"])),
]
TokenLabels = Annotated[
    Array | Ragged,
    Role(Kind.NUMBERS),
    by_document(_check_token_ids, int, drops_opening_nulls=False),
]
TokenDivergences = Annotated[
    Array | Ragged,
    _AGAINST_REFERENCE,
    by_document(_DIVERGENCE.validate, float | Literal["Infinity"]),
]
TokenFlags = Annotated[Array | Ragged, _AGAINST_REFERENCE, by_document(_FLAG.validate, bool | int)]


@dataclass(frozen=True)
class Layout:
    """How a request's tokens lie: in an array, or in documents of unequal length."""

    shape: Shape
    """Of the records. Documents of unequal length are one flat list of them."""
    documents: Ragged | None = None

    @classmethod
    def of(cls, scores: Sequence[Array | Ragged], others: Sequence[object]) -> Self:
        """From each model's array of one value a token, and the request's other fields."""
        ragged = [each for each in scores if isinstance(each, Ragged)]
        if not ragged and not any(isinstance(each, Ragged) for each in others):
            return cls(scores[0].shape)
        documents = ragged[0] if ragged else as_ragged(cast(Array, scores[0]))
        return cls((documents.size,), documents)

    def aligned(self, column: Column | Ragged, *path: str) -> Any:
        """A field with a value for each token or for each document, as the records take it."""
        if self.documents is not None:
            return self.documents.align(column, *path)
        if isinstance(column, Ragged):
            detail = "has rows of unequal length, or opened by null; pad them to the logits' length"
            raise InvalidError(detail, *path)
        return column

    def flat(self, column: Array | Ragged, *path: str) -> Array:
        """A field that must have a value for each token."""
        if self.documents is not None and not isinstance(column, Ragged):
            column = as_ragged(column)
        values: Array = self.aligned(column, *path)
        self.check_shape(values.shape, *path)
        return values.ravel()

    def check_shape(self, shape: Shape, *path: str) -> None:
        if not same_records(shape, self.shape):
            raise InvalidError(
                f"has tokens of shape {list(shape)}, but the first model has {list(self.shape)}. "
                "Every model must score the same tokens, and logits have the vocabulary last",
                *path,
            )

    def refuse_first(self, is_wrong: Array, describe: Callable[[int], str], *path: str) -> None:
        """Refuse the first wrong token, given flat flags, at the place where it was sent."""
        if is_wrong[at := int(is_wrong.argmax())]:
            index = self.documents.index_of(at) if self.documents else index_of(at, self.shape)
            raise InvalidError(describe(at), *path, *index)

    def check_labels(self, labels: Floats, counted: Array, vocabulary: float) -> None:
        def describe(at: int) -> str:
            if math.isnan(label := labels.item(at)):
                return f"{EMPTY}; `skip_unlabelled` leaves out the tokens that have no label"
            span = "" if vocabulary == math.inf else f" from 0 to {show(vocabulary - 1)}"
            return f"{show(label)} is not a token id{span}; if it is padding, send `ignore_index`"

        is_id = (labels >= 0) & (labels < vocabulary) & (labels == np.floor(labels))
        self.refuse_first(counted & ~is_id, describe, "labels")

    def refuse_placeholders(self, log_probabilities: Array, counted: Array, *path: str) -> None:
        # A 16-bit float cannot hold the placeholder, and rounds it.
        dtype = log_probabilities.dtype if is_half(log_probabilities) else np.float64
        self.refuse_first(
            counted & (log_probabilities == np.array(PLACEHOLDER, dtype)),
            lambda _: (
                "-9999 is the placeholder that OpenAI-style APIs give a token outside their top "
                "list. Leaving such tokens out would flatter the model, as they are its worst. "
                "Get their real values, or give the saved answers to `evaluations/completions`, "
                "which bounds the cost"
            ),
            *path,
        )

    def refuse_zero_padding(self, is_zero: Array, *path: str) -> None:
        """`is_zero` flags the tokens that count, and whose log-probability is 0 in every model."""
        if self.documents is None:
            if len(self.shape) < 2:
                return
            lengths = np.full(math.prod(self.shape[:-1]), self.shape[-1])
        else:
            lengths, opened = self.documents.lengths, self.documents.opened_by_null
            if opened is None or lengths.size < 2 or np.ptp(lengths + opened):
                return
        if (start := _first_padding(is_zero, lengths)) is not None:
            self.refuse_first(
                np.arange(is_zero.size) == start,
                lambda _: (
                    "is in a run of exact zeros at the edge of its row, which looks like padding "
                    "and would be scored as certain tokens. Say which tokens count, with `weights` "
                    "of 0 and 1 or `labels` of -100, or send the rows without their padding"
                ),
                *path,
            )


def _first_padding(is_zero: Array, lengths: Array) -> int | None:
    """Where the first run of zeros that pads a row starts. `is_zero` has the rows end to end."""
    if not is_zero.any():
        return None
    ends = lengths.cumsum()
    starts = ends - lengths
    others = np.concatenate([[-1], np.flatnonzero(~is_zero), [is_zero.size]])
    leading = np.minimum(others[others.searchsorted(starts)] - starts, lengths)
    trailing = np.minimum(ends - 1 - others[others.searchsorted(ends) - 1], lengths)
    places = np.append(
        starts[_is_padding(leading, is_zero)], (ends - trailing)[_is_padding(trailing, is_zero)]
    )
    return int(places.min()) if places.size else None


def _is_padding(runs: Array, is_zero: Array) -> Array:
    """Flags for the rows, given how many zeros each has at one of its edges.

    Texts of nearly one length leave short runs, which differ from row to row. A lone zero, or the
    same few in every row, may be a certain end of text.
    """
    is_run = runs > 1
    share_elsewhere = (is_zero.sum() - runs.sum()) / max(is_zero.size - runs.sum(), 1)
    is_pattern = (
        runs[is_run].sum() >= _LEAST_PADDING
        and runs.min() < runs.max()
        and is_run.mean() > _PADDING_CONTRAST * share_elsewhere
    )
    return is_run if is_pattern else runs >= _LEAST_PADDING
