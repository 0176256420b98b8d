"""From a request's values to the request, forgiving flaws in the records that do not count."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import InitErrorDetails

from lossd.errors import Path
from lossd.inputs.flaws import Flawed, FlawError
from lossd.inputs.roles import Kind
from lossd.operations.operation import Operation

Request = TypeVar("Request", bound=Operation)


def validated(operation: type[Request], values: Mapping[str, Any]) -> Request:
    """Valid input takes one pass. Otherwise the request is built on placeholders, and is asked
    which of its records count."""
    validate = operation.__pydantic_validator__.validate_python
    try:
        request: Request = validate(values)
    except ValidationError as error:
        if not (flawed := _flawed_columns(operation, error)):
            raise
    else:
        return request
    for path, column in flawed.items():
        values = _replaced(values, path, column.values)
    request = validate(values)
    refusals: list[InitErrorDetails] = [
        {"type": "value_error", "loc": path, "input": None, "ctx": {"error": remaining.first()}}
        for path, column in flawed.items()
        if (remaining := column.among(request.counted(str(path[-1])))).is_flawed.any()
    ]
    if refusals:
        raise ValidationError.from_exception_data(operation.__name__, refusals)
    return request


def _flawed_columns(operation: type[Operation], error: ValidationError) -> dict[Path, Flawed]:
    """The flawed fields that hold records, as a list of options does not."""
    fields = operation.json_fields()
    return {
        fault["loc"]: cause.column
        for fault in error.errors(include_url=False, include_input=False)
        if isinstance(cause := fault.get("ctx", {}).get("error"), FlawError)
        and fields[str(fault["loc"][0])].kind is not Kind.NUMBER_LIST
        and (len(fault["loc"]) == 1 or fault["loc"][0] == "models")
    }


def _replaced(values: Mapping[str, Any], path: Path, value: object) -> dict[str, Any]:
    name, rest = str(path[0]), path[1:]
    return {**values, name: _replaced(values[name], rest, value) if rest else value}
