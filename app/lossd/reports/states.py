"""A tally as the text that callers store, and back.

The fields of a tally and of all that it holds are the stored format. A change to them needs a new
`storage.VERSION`, and a migration here from the old one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from pydantic import TypeAdapter

from lossd.errors import Error, InvalidError
from lossd.reports import storage
from lossd.reports.kinds import KINDS
from lossd.reports.tally import Tally
from lossd.reports.view import Draft

_FAULTS = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError)
_EMPTY = "empty"


def partial_report(tally: Tally | None) -> Draft:
    """A shard with no rows has no tally. Its state merges with any other."""
    if tally is None:
        return {"state": storage.pack(_EMPTY, TypeAdapter(None), None), "count": 0}
    tally.compact()
    return {"state": storage.pack(tally.kind, _adapter(tally.kind), tally), "count": tally.count}


def read_state(state: str) -> Tally | None:
    with refusing_damage():
        kind, structure, arrays = storage.unpack(state)
        if kind == _EMPTY:
            return None
        if kind not in KINDS:
            raise InvalidError("is of a kind of report that only a newer lossd can merge")
        return _adapter(kind).validate_python(structure, context=arrays)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """The checksum finds accidents. A state that was edited can fail anywhere that it is used."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Error:
        raise
    except _FAULTS:
        raise InvalidError("is damaged or cut short; send it exactly as it was given") from None


def check_figures(part: object) -> None:
    """Raise a fault of damage for what no report of real records holds."""
    if isinstance(part, dict | list):
        for item in [*part, *part.values()] if isinstance(part, dict) else part:
            check_figures(item)
    elif isinstance(part, str):
        part.encode()
    elif part != part or (isinstance(part, int) and abs(part) >= 2**63):
        raise ValueError("a figure is not a number, or not a count")


@cache
def _adapter(kind: str) -> TypeAdapter[Tally]:
    return TypeAdapter(KINDS[kind])
