"""Field types that check a whole array in NumPy, and describe it in OpenAPI."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, cast

import numpy as np
from pydantic import BeforeValidator, Field, GetPydanticSchema
from pydantic_core.core_schema import no_info_plain_validator_function

from lossd.errors import InvalidError, quote
from lossd.inputs.flaws import (
    Flawed,
    FlawError,
    index_of,
    missing_in,
    rectangular,
    settled,
    with_flaws,
)
from lossd.inputs.names import BLANK, Column, Names, blanks, name_at, name_of, renamed
from lossd.inputs.ragged import Ragged
from lossd.inputs.roles import Kind, Role
from lossd.kernel.blocks import Array, Floats, is_within
from lossd.limits import MAX_RANK

_LARGEST = sys.float_info.max
_COLUMNS = (np.ndarray, Names, Flawed, Ragged)

ROW_SUM_TOLERANCE = 0.05
# A little over 1e-4, so that 1.0001 is within it in float32 too.
_ROUNDING = 1.001e-4


def refuse_first(is_wrong: Array, describe: Callable[[int], str], *path: str) -> None:
    """Refuse the first wrong value, if there is one. `describe` is given its flat position."""
    position = int(is_wrong.argmax())
    if is_wrong.item(position):
        raise InvalidError(describe(position), *path, *index_of(position, is_wrong.shape))


def check_column(value: object) -> Column | Flawed:
    """A rectangular array that is not empty, whatever its values."""
    if not isinstance(value, _COLUMNS) or not value.shape:
        raise InvalidError("should be an array, in square brackets")
    if not value.size:
        raise InvalidError("is empty" if value.shape[0] else "is empty; it has no rows")
    if len(value.shape) > MAX_RANK:
        raise InvalidError(f"nests more than {MAX_RANK} deep")
    return value if isinstance(value, np.ndarray) else rectangular(value)


def refuse_text(names: Names, mend: str, *path: str) -> InvalidError:
    detail = f"{quote(name_at(names, names.first_text))} {mend}"
    return InvalidError(detail, *path, *index_of(names.first_text, names.shape))


@dataclass(frozen=True, slots=True)
class Domain:
    """A closed range that every number of an array must lie in, if its record counts."""

    low: float
    high: float
    otherwise: str
    """What to say of a number outside it."""
    takes_scalar: bool = False
    takes_booleans: bool = False
    """Whether JSON's booleans are 1 and 0 here, as a file's are everywhere."""
    rounding: float = 0.0
    """A number this little outside the range is read as the bound."""

    def validate(self, value: object) -> Array:
        """A field's validator. Its `FlawError` is forgiven where the records do not count."""
        if self.takes_scalar and type(value) in (int, float):
            number = float(str(value))
            if not self.low <= number <= self.high:
                raise InvalidError(self._describe(number))
            return np.array([number])
        column = check_column(value)
        if not (isinstance(column, np.ndarray) and self._holds(column)):
            column = self._examined(column)
            if isinstance(column, Flawed):
                raise FlawError(column)
        if self.low == -math.inf and column.dtype.kind == "b":
            raise InvalidError("holds booleans, where logarithms belong")
        return column

    def check(self, column: Column | Flawed, *path: str, counted: Array | None = None) -> Array:
        """The numbers, all within the range. One outside it is refused if its record counts."""
        if isinstance(column, np.ndarray) and self._holds(column):
            return column
        column = self._examined(column, *path)
        if isinstance(column, Flawed):
            return cast(Array, settled(column, counted, *path))
        return column

    def _examined(self, column: Column | Flawed, *path: str) -> Array | Flawed:
        values: Any = column.values if isinstance(column, Flawed) else column
        if isinstance(values, Names):
            raise refuse_text(values, "is not a number", *path)
        if isinstance(column, Flawed) and self.takes_booleans and values.dtype.kind == "b":
            column = replace(column, is_flawed=column.is_missing)
        low, high = np.float64(self.low - self.rounding), np.float64(self.high + self.rounding)
        with np.errstate(invalid="ignore"):
            is_outside = ~((values >= low) & (values <= high)).ravel()
            is_nan = (values != values).ravel()
        flawed = with_flaws(column, is_outside, lambda at: self._describe(values.item(at)), is_nan)
        # A weight that is at fault must not excuse itself, so the placeholder is 1 where it can be.
        placeholder = np.array(min(1.0, self.high), values.dtype)
        mended = np.where(flawed.is_flawed.reshape(values.shape), placeholder, values)
        if self.rounding and mended.dtype.kind not in "biu":
            mended[mended < self.low], mended[mended > self.high] = max(self.low, 0.0), self.high
        return replace(flawed, values=mended) if flawed.is_flawed.any() else mended

    def _holds(self, values: Array) -> bool:
        return is_within(values, self.low, self.high)

    def _describe(self, value: float) -> str:
        if math.isnan(value):
            return "NaN is not a number"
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
NON_NEGATIVE = Domain(0.0, _LARGEST, "is negative", takes_booleans=True)
PROBABILITY = Domain(0.0, 1.0, _NOT_A_PROBABILITY, rounding=_ROUNDING)
ROW_PROBABILITY = Domain(0.0, 1 + ROW_SUM_TOLERANCE, _NOT_A_PROBABILITY, rounding=_ROUNDING)
LOG_PROBABILITY = Domain(
    -math.inf, 0.0, "is above 0; are these logits, or losses?", rounding=_ROUNDING
)
POSITIVE = Domain(math.ulp(0.0), _LARGEST, "is not above 0", takes_scalar=True)

SCORES = Role(Kind.NUMBERS, form_of="scores")
CLASSLESS_SCORES = Role(Kind.NUMBERS, form_of="scores", has_model_patterns=True)
CLASS_SCORES = Role(Kind.NUMBERS, form_of="scores", has_class_axis=True)

Finite = Annotated[Array, Role(Kind.NUMBERS), numbers_in(FINITE, nested(float))]
NonNegative = Annotated[Array, Role(Kind.NUMBERS), numbers_in(NON_NEGATIVE, nested(_AtLeastZero))]
Positive = Annotated[
    Array, Role(Kind.NUMBERS), numbers_in(POSITIVE, _AboveZero | nested(_AboveZero))
]
"""One number or an array; one number arrives as an array of one."""
Probabilities = Annotated[
    Array, replace(SCORES, sums_to_one=True), numbers_in(PROBABILITY, nested(_Unit))
]
ProbabilityRows = Annotated[
    Array,
    replace(CLASS_SCORES, sums_to_one=True),
    numbers_in(ROW_PROBABILITY, nested(_AtLeastZero)),
]
Logits = Annotated[Array, SCORES, numbers_in(Domain(-math.inf, math.inf, ""), nested(_Extended))]
LogitRows = Annotated[Logits, CLASS_SCORES]
Predictions = Annotated[Finite, SCORES]
LogRates = Annotated[Array, SCORES, numbers_in(Domain(-math.inf, _LARGEST, ""), nested(_Extended))]
LogProbabilities = Annotated[
    Array, CLASSLESS_SCORES, numbers_in(LOG_PROBABILITY, nested(_Extended))
]
ClassWeights = Annotated[
    Array,
    Role(Kind.NUMBER_LIST),
    # The bound keeps a weighted probability's slope from overflowing on both sides at once.
    numbers_in(Domain(0.0, 1e100, "is outside [0, 1e100]"), nested(_AtLeastZero, 1)),
]
Labels = Annotated[
    Column | Flawed, Role(Kind.LABELS), checked_by(check_column, nested(_Name | None))
]
"""Still unchecked: a function of `inputs.labels` reads them, once it is known which count."""
NumericLabels = Annotated[
    Column | Flawed, Role(Kind.NUMBERS), checked_by(check_column, nested(float | None))
]
"""Still unchecked, until `Domain.check` is told which count."""


def check_ids(value: object, blank: str = "") -> Column:
    """Names, of which those that are null or NaN become the blank one."""
    column = check_column(value)
    if isinstance(column, Flawed):
        settled(replace(column, is_flawed=column.is_flawed & ~column.is_missing), None)
    is_missing = missing_in(column)
    names = cast(Column, column.values) if isinstance(column, Flawed) else column
    return names if is_missing is None else renamed(names, is_missing, blank)


def check_groups(value: object) -> Column:
    names = check_ids(value, BLANK)
    return names if (is_blank := blanks(names)) is None else renamed(names, is_blank, BLANK)


NameColumn = Annotated[Column, Role(Kind.NAMES), checked_by(check_groups, nested(_Name | None))]
"""An empty or missing name is `BLANK`."""
Ids = Annotated[Column, Role(Kind.IDS), checked_by(check_ids, nested(_Name | None))]
"""A missing id is the empty name, which `names.blanks` finds."""
Clusters = Annotated[Ids, Role(Kind.NAMES, takes_own_column=False)]


def _check_name(value: object) -> str | float:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise InvalidError("should be a name, a finite number or a boolean")


def _check_one_name(value: object) -> str | float:
    return _check_name(value[0] if isinstance(value, list) and len(value) == 1 else value)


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


Name = Annotated[str | float, Role(Kind.CLASS), checked_by(_check_one_name, _Name)]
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
