"""Describe, for the spec, the query that goes with a file."""

from collections.abc import Iterator
from typing import Any

from lossd.formats.options import READER_OPTIONS
from lossd.inputs.roles import Kind, Role
from lossd.operations.operation import Operation
from lossd.service.http.schemas import Components, Schema

_NUMBER = {"type": "number", "format": "double"}
_TEXTS = {"type": "array", "items": {"type": "string"}}
_TYPES: dict[Kind, Schema] = {
    Kind.TEXT: {"type": "string"},
    Kind.CLASS: {"type": "string"},
    Kind.NUMBER: _NUMBER,
    Kind.FLAG: {"type": "boolean"},
    Kind.KEYWORDS: _TEXTS,
    Kind.CLASSES: _TEXTS,
    Kind.NUMBER_LIST: {"type": "array", "items": _NUMBER},
}


def query_parameters(operation: type[Operation], components: Components) -> list[dict[str, str]]:
    parameters = [
        {"name": name, "in": "query", "description": description, "schema": schema}
        for name, description, schema in _fields(operation, components)
    ]
    return [
        components.share("parameters", each["name"], each)
        for each in map(_clear_of_java_names, parameters)
    ]


def _fields(
    operation: type[Operation], components: Components
) -> Iterator[tuple[str, str, Schema]]:
    """The name, description and type of each."""
    for name, role in operation.file_fields().items():
        if role.is_column:
            yield name, _describe_column(name, role), _TEXTS
        elif role.kind is Kind.OBJECT:
            field = components.schema(operation.__name__)["properties"][name]
            for member, schema in components.members(field).items():
                is_number = schema.get("type") == "number"
                kind = Kind.NUMBER if is_number else Kind.NUMBER_LIST
                yield f"{name}.{member}", schema["description"], _TYPES[kind]
        elif role.kind in _TYPES:
            yield name, operation.model_fields[name].description or "", _TYPES[role.kind]
    for name, (role, description) in READER_OPTIONS.items():
        yield name, description, _TYPES[role.kind]


def _describe_column(name: str, role: Role) -> str:
    if role.models_field and not role.skips_model:
        return "Each column, array or pattern given adds one model."
    return f"The columns, array or pattern that hold `{name}`."


def _clear_of_java_names(parameter: dict[str, Any]) -> dict[str, Any]:
    """openapi-generator's Java has a variable `p` of its own, and does not compile with another.

    An object in a query is written as its members, so this describes the same query.
    """
    if parameter["name"] != "p":
        return parameter
    return parameter | {
        "name": "columns_of_p",
        "description": 'The column, array or pattern that holds `p`, as in `{"p": "p_*"}`.',
        "schema": {"type": "object", "properties": {"p": {"type": "string"}}},
        "example": {},
    }
