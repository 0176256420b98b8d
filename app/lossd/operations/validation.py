"""From a request's values to the request, forgiving what cannot change the answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError
from pydantic_core import ErrorDetails, InitErrorDetails

from lossd.errors import Path
from lossd.inputs.flaws import Flawed, FlawError
from lossd.inputs.roles import Kind
from lossd.operations.operation import Operation

_SINGLE = (str, int, float)
_WANTS_ONE = {"bool_type", "float_type", "int_type", "string_type", "literal_error"}
_WANTS_LIST = {"list_type", "tuple_type"}


def validated[Request: Operation](operation: type[Request], values: Mapping[str, Any]) -> Request:
    """Valid input takes one pass. Otherwise the request is built on placeholders, and is asked
    which of its records count."""
    validate = operation.__pydantic_validator__.validate_python
    try:
        request: Request = validate(values)
    except ValidationError as error:
        faults = error.errors(include_url=False)
        if (unbracketed := _with_brackets_mended(values, faults)) is not values:
            return validated(operation, unbracketed)
        if not (flawed := _flawed_columns(operation, faults)):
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


def _with_brackets_mended(
    values: Mapping[str, Any], faults: list[ErrorDetails]
) -> Mapping[str, Any]:
    """R has no single values, so its JSON has `[7]` for 7, or else `"losses"` for a list of one."""
    for fault in faults:
        path, sent = fault["loc"], fault["input"]
        if not all(isinstance(step, str) for step in path):
            continue
        items = sent.tolist() if isinstance(sent, np.ndarray) and sent.size == 1 else sent
        is_single = isinstance(items, list) and len(items) == 1 and isinstance(items[0], _SINGLE)
        if fault["type"] in _WANTS_ONE and is_single:
            values = _replaced(values, path, items[0])
        elif fault["type"] in _WANTS_LIST and isinstance(sent, str):
            values = _replaced(values, path, [sent])
    return values


def _flawed_columns(operation: type[Operation], faults: list[ErrorDetails]) -> dict[Path, Flawed]:
    """The flawed fields that hold records, as a list of options does not."""
    fields = operation.json_fields()
    return {
        fault["loc"]: cause.column
        for fault in faults
        if isinstance(cause := fault.get("ctx", {}).get("error"), FlawError)
        and fields[str(fault["loc"][0])].kind is not Kind.NUMBER_LIST
        and (len(fault["loc"]) == 1 or fault["loc"][0] == "models")
    }


def _replaced(values: Mapping[str, Any], path: Path, value: object) -> dict[str, Any]:
    name, rest = str(path[0]), path[1:]
    return {**values, name: _replaced(values[name], rest, value) if rest else value}
