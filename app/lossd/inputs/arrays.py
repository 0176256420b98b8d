"""Field types that check a whole array in NumPy, and describe it in OpenAPI."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, GetPydanticSchema
from pydantic_core.core_schema import no_info_plain_validator_function

from lossd.errors import InvalidError, quote
from lossd.inputs.names import Column, Names, name_at, name_of
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats, highest, lowest
from lossd.limits import MAX_RANK

_LARGEST = sys.float_info.max

_COLUMNS = (np.ndarray, Names)

ROW_SUM_TOLERANCE = 0.05


def index_of(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index along each axis of a flat position."""
    return tuple(map(int, np.unravel_index(position, shape)))


def refuse_first(is_wrong: Array, describe: Callable[[int], str], *path: str) -> None:
    """Refuse the first wrong value, if there is one. `describe` is given its flat position."""
    position = int(is_wrong.argmax())
    if is_wrong.item(position):
        raise InvalidError(describe(position), *path, *index_of(position, is_wrong.shape))


def check_column(value: object) -> Column:
    if not isinstance(value, _COLUMNS) or not value.shape:
        raise InvalidError("should be an array, in square brackets")
    if not value.size:
        raise InvalidError("is empty")
    if len(value.shape) > MAX_RANK:
        raise InvalidError(f"nests more than {MAX_RANK} deep")
    return value


def refuse_text(names: Names, mend: str, *path: str) -> InvalidError:
    detail = f"{quote(name_at(names, names.first_text))} {mend}"
    return InvalidError(detail, *path, *index_of(names.first_text, names.shape))


@dataclass(frozen=True, slots=True)
class Domain:
    """A closed range that every number of an array must lie in."""

    low: float
    high: float
    otherwise: str
    """What to say of a number outside it."""
    takes_scalar: bool = False

    def validate(self, value: object) -> Array:
        if self.takes_scalar and type(value) in (int, float):
            number = float(str(value))
            if not self.low <= number <= self.high:
                raise InvalidError(self._describe(number))
            return np.array([number])
        values = check_column(value)
        if isinstance(values, Names):
            raise refuse_text(values, "is not a number")
        if self.low == -math.inf and values.dtype.kind == "b":
            raise InvalidError("holds booleans, where logarithms belong")
        self.check(values)
        return values

    def check(self, values: Array, *path: str) -> None:
        if self.low <= lowest(values) and (self.high == math.inf or highest(values) <= self.high):
            return
        is_inside = (values >= np.float64(self.low)) & (values <= np.float64(self.high))
        refuse_first(~is_inside, lambda at: self._describe(values.item(at)), *path)

    def _describe(self, value: float) -> str:
        if math.isnan(value):
            return "NaN is not a number; send one there, even for a record that has no weight"
        if math.isinf(value) and self.high == _LARGEST:
            return f"{show(value)} is not finite"
        return f"{show(value)} {self.otherwise}"


def show(number: float) -> str:
    """A number as a message gives it."""
    if math.isnan(number):
        return "NaN"
    return name_of(number) if abs(number) < 1e15 or math.isinf(number) else repr(number)


def nested(item: Any, rank: int = MAX_RANK) -> Any:
    """For the spec: arrays of an item, nested from 1 to `rank` deep."""
    level = Annotated[list[item], Field(min_length=1)]
    return level if rank == 1 else level | nested(level, rank - 1)


def checked_by(check: Callable[[object], object], spec: Any) -> GetPydanticSchema:
    """Validate a field with one function, and give it another type in the spec."""
    return GetPydanticSchema(
        lambda _, handler: no_info_plain_validator_function(
            check, json_schema_input_schema=handler.generate_schema(spec)
        )
    )


def numbers_in(domain: Domain, spec: Any) -> GetPydanticSchema:
    return checked_by(domain.validate, spec)


def shown_as(spec: Any) -> GetPydanticSchema:
    """For an answer's field that holds NumPy values: its type in the spec."""
    return GetPydanticSchema(lambda _, handler: handler(spec))


_Extended = float | Literal["Infinity", "-Infinity"]
_Unit = Annotated[float, Field(ge=0, le=1)]
_AtLeastZero = Annotated[float, Field(ge=0)]
_AboveZero = Annotated[float, Field(gt=0)]
_Name = str | float | bool

_NOT_A_PROBABILITY = "is outside [0, 1]; are these logits?"
FINITE = Domain(-_LARGEST, _LARGEST, "is not finite")
NON_NEGATIVE = Domain(0.0, _LARGEST, "is negative")
PROBABILITY = Domain(0.0, 1.0, _NOT_A_PROBABILITY)
ROW_PROBABILITY = Domain(0.0, 1 + ROW_SUM_TOLERANCE, _NOT_A_PROBABILITY)
POSITIVE = Domain(math.ulp(0.0), _LARGEST, "is not above 0", takes_scalar=True)

SCORES = Role(Kind.NUMBERS, form_of="scores")
CLASS_SCORES = Role(Kind.NUMBERS, form_of="scores", has_class_axis=True)

Finite = Annotated[Array, Role(Kind.NUMBERS), numbers_in(FINITE, nested(float))]
NonNegative = Annotated[Array, Role(Kind.NUMBERS), numbers_in(NON_NEGATIVE, nested(_AtLeastZero))]
Positive = Annotated[
    Array, Role(Kind.NUMBERS), numbers_in(POSITIVE, _AboveZero | nested(_AboveZero))
]
"""One number or an array; one number arrives as an array of one."""
Probabilities = Annotated[Array, SCORES, numbers_in(PROBABILITY, nested(_Unit))]
ProbabilityRows = Annotated[Array, CLASS_SCORES, numbers_in(ROW_PROBABILITY, nested(_AtLeastZero))]
Logits = Annotated[Array, SCORES, numbers_in(Domain(-math.inf, math.inf, ""), nested(_Extended))]
LogitRows = Annotated[Logits, CLASS_SCORES]
Predictions = Annotated[Finite, SCORES]
LogRates = Annotated[Array, SCORES, numbers_in(Domain(-math.inf, _LARGEST, ""), nested(_Extended))]
LogProbabilities = Annotated[
    Array,
    SCORES,
    numbers_in(
        Domain(-math.inf, 0.0, "is above 0; are these logits, or losses?"), nested(_Extended)
    ),
]
ClassWeights = Annotated[
    Array,
    Role(Kind.NUMBER_LIST),
    # The bound keeps a weighted probability's slope from overflowing on both sides at once.
    numbers_in(Domain(0.0, 1e100, "is outside [0, 1e100]"), nested(_AtLeastZero, 1)),
]
Labels = Annotated[Column, Role(Kind.LABELS), checked_by(check_column, nested(_Name))]
NameColumn = Annotated[Column, Role(Kind.NAMES), checked_by(check_column, nested(_Name))]
Ids = Annotated[NameColumn, Role(Kind.IDS)]


def _check_name(value: object) -> str | float:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InvalidError("should be a name, a finite number or a boolean")


def _check_classes(value: object) -> list[str | float]:
    if not isinstance(value, list):
        raise InvalidError("should be a list of class names")
    seen = set()
    for at, item in enumerate(value):
        try:
            name = name_of(_check_name(item))
        except InvalidError as error:
            raise InvalidError(str(error), at) from None
        if name in seen:
            raise InvalidError(f"{quote(name)} is listed twice", at)
        seen.add(name)
    return value


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


Name = Annotated[str | float, Role(Kind.CLASS), checked_by(_check_name, _Name)]
Classes = Annotated[
    list[str | float],
    Role(Kind.CLASSES),
    checked_by(_check_classes, list[_Name]),
]
WHOLE = BeforeValidator(_whole)
"""Takes 3.0 as a whole number. Bounds go before it, or they do not reach the spec."""
Integer = Annotated[int, Field(ge=-(2**53), le=2**53), WHOLE]
Level = Annotated[float, Field(gt=0, lt=1)]

Number = Annotated[float, shown_as(_Extended)]
"""A result that may be infinite."""
NumberList = Annotated[Floats, shown_as(list[_Extended])]
NumberArray = Annotated[Floats, shown_as(nested(_Extended))]
