"""Field types with a value for each token, whose documents may differ in length."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, cast

import numpy as np
from pydantic import GetPydanticSchema

from lossd.errors import InvalidError
from lossd.inputs.arrays import (
    CLASSLESS_SCORES,
    LOG_PROBABILITY,
    NON_NEGATIVE,
    check_ids,
    checked_by,
    nested,
)
from lossd.inputs.flaws import EMPTY, Flawed, FlawError, values_of
from lossd.inputs.names import Column, taken
from lossd.inputs.ragged import Ragged, as_ragged
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array


class Continued(Flawed):
    """A column of a later batch of a data set. If it is flat, its document began before it."""


def continued(value: Any, depth: int = 3) -> Any:
    """A request's values as those of a later batch. The deepest are a model's."""
    if isinstance(value, dict) and depth:
        return {name: continued(member, depth - 1) for name, member in value.items()}
    return Continued(**vars(value)) if isinstance(value, Flawed) else value


def _without_opening_nulls(column: Flawed) -> Flawed:
    """An echoed prompt's first token has no log-probability, for nothing came before it."""
    values = column.values
    rank = len(values.shape)
    if rank > 2 or not values.size or (rank == 1 and isinstance(column, Continued)):
        return column
    ragged = values if isinstance(values, Ragged) else as_ragged(values)
    starts = ragged.starts()
    opened = (ragged.lengths > 0) & column.is_missing.take(starts, mode="clip")
    if ragged.opened_by_null is not None or not opened.any():
        return column
    kept = np.delete(np.arange(ragged.size), starts[opened])
    return Flawed(
        Ragged(taken(ragged.values, kept), ragged.lengths - opened, ragged.is_null, opened),
        column.is_flawed[kept],
        column.is_missing[kept],
        lambda at: column.describe(kept.item(at)),
    )


def _with_placeholders(column: Flawed | Ragged, ragged: Ragged, is_null: Array) -> Flawed:
    """Each null document as one missing token, which is forgiven if the document does not count."""
    if not ragged.size:
        raise InvalidError(EMPTY, int(is_null.argmax()))
    places = ragged.starts()[is_null]
    sources = np.insert(np.arange(ragged.size), places, 0)
    is_added = np.insert(np.zeros(ragged.size, np.bool_), places, True)
    rows = replace(ragged, values=taken(ragged.values, sources), lengths=ragged.lengths + is_null)
    if not isinstance(column, Flawed):
        return Flawed(rows, is_added, is_added)
    return Flawed(
        rows,
        column.is_flawed[sources] | is_added,
        column.is_missing[sources] | is_added,
        lambda at: EMPTY if is_added[at] else column.describe(sources.item(at)),
    )


def by_document(
    check: Callable[[object], Column], item: Any, drops_opening_nulls: bool = True
) -> GetPydanticSchema:
    """Validate a field as `check` does, and also as `Ragged` documents. `item` is for the spec."""

    def validate(value: object) -> Column | Ragged:
        if not isinstance(value, Flawed | Ragged):
            return check(value)
        if drops_opening_nulls and isinstance(value, Flawed):
            value = _without_opening_nulls(value)
        ragged = values_of(value)
        if not isinstance(ragged, Ragged) or ragged.nesting:
            return check(value)
        if ragged.is_null is not None and not ragged.lengths[ragged.is_null].all():
            value = _with_placeholders(value, ragged, ragged.is_null)
            ragged = cast(Ragged, value.values)
        flat = replace(value, values=ragged.values) if isinstance(value, Flawed) else ragged.values
        try:
            return replace(ragged, values=check(flat))
        except FlawError as error:
            mended = replace(ragged, values=cast(Column, error.column.values))
            raise FlawError(replace(error.column, values=mended)) from None

    return checked_by(validate, nested(item | None))


TokenLogProbabilities = Annotated[
    Array | Ragged,
    CLASSLESS_SCORES,
    by_document(LOG_PROBABILITY.validate, float | Literal["-Infinity"]),
]
TokenNonNegative = Annotated[
    Array | Ragged, Role(Kind.NUMBERS), by_document(NON_NEGATIVE.validate, float | bool)
]
TokenIds = Annotated[
    Column | Ragged, Role(Kind.IDS), by_document(check_ids, str | float, drops_opening_nulls=False)
]
