"""Describe the operations in OpenAPI."""

import inspect
from collections.abc import Mapping
from typing import Any, get_type_hints

from fastapi import FastAPI
from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel, to_snake

from lossd.formats.registry import JSON, NPZ, READERS, WRITERS
from lossd.inputs.roles import Kind
from lossd.operations.operation import Operation
from lossd.service.http import problems

DESCRIPTION = """\
Losses, gradients, likelihood estimates, entropy and KL, in float64, with the tails kept.

Open an operation and press **Execute**: every example runs as it stands.

- Arrays are rectangular, non-empty and at most 4 deep. Nothing is broadcast.
- You say whether scores are `logits` or `probabilities`; it is never guessed.
- Infinity is the string `"Infinity"` or `"-Infinity"`. No result is NaN or null.
- With a file as the body, the options go in the query string.
- A refusal is an RFC 9457 problem document that points at the value at fault.
"""

TAGS = [
    {"name": "losses", "description": "Per-record losses, their mean, and their derivatives."},
    {"name": "information", "description": "Surprise, entropy and divergences."},
    {"name": "estimates", "description": "Maximum likelihood and MAP estimates, with intervals."},
    {"name": "evaluations", "description": "Reports that compare models on the same records."},
    {"name": "files", "description": "What a file holds."},
    {"name": "service", "description": "Health and metrics."},
]

# The empty requirement says that the key is needed only where the operator has set one.
SECURITY: list[dict[str, list[str]]] = [{}, {"apiKey": []}]

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The API key is missing or wrong.",
    408: "The upload stalled.",
    413: "The request or its answer is over a limit.",
    415: "The content type or encoding is not read here.",
    422: "A value breaks a rule.",
    503: "The service is busy or stopping. See `Retry-After`.",
}
_SCHEMAS = "#/components/schemas/"
_FILE = {"schema": {"type": "string", "format": "binary"}}
_TEXTS = {"type": "array", "items": {"type": "string"}}
_QUERY_TYPES: dict[Kind, Mapping[str, Any]] = {
    Kind.TEXT: {"type": "string"},
    Kind.NUMBER: {"type": "number"},
    Kind.FLAG: {"type": "boolean"},
    Kind.KEYWORDS: _TEXTS,
    Kind.CLASSES: _TEXTS,
    Kind.NUMBER_LIST: {"type": "array", "items": {"type": "number"}},
}


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    return {status: {"description": _REFUSALS[status], "content": content} for status in statuses}


def describe_operation(site: FastAPI, operation: type[Operation]) -> None:
    """Add the route from which FastAPI writes the spec. The gateway serves it, more quickly."""

    def endpoint(request: Operation) -> Mapping[str, Any]:
        return request.run()

    endpoint.__annotations__["request"] = operation
    writers = WRITERS if operation.takes_files else [JSON]
    answers = {media_type: _FILE for media_type in writers if media_type != JSON}
    site.add_api_route(
        operation.path,
        # FastAPI would declare a JSON body for any request that the endpoint takes.
        endpoint if operation.json_fields() else lambda: None,
        methods=["POST"],
        tags=[operation.path.split("/")[2]],
        operation_id=to_camel(to_snake(operation.__name__)),
        summary=operation.summary,
        description=inspect.getdoc(operation),
        response_model=get_type_hints(operation.run)["return"],
        response_description="The answer.",
        responses={200: {"content": answers}, **problem_responses(*_REFUSALS)},
        openapi_extra={
            "requestBody": {"required": True, "content": _bodies(operation)},
            "parameters": _query_parameters(operation) if operation.takes_files else [],
            "security": SECURITY,
        },
    )


def _bodies(operation: type[Operation]) -> dict[str, Any]:
    files = {name: _FILE for name in READERS if name != JSON and operation.takes_files}
    if operation.json_fields():
        return {JSON: {"example": operation.example}, **files}
    # An operation that takes only tables gives its example by media type.
    del files[NPZ]
    examples = operation.example.items()
    return files | {
        name: {"schema": {"type": "string"}, "example": text} for name, text in examples
    }


def _query_parameters(operation: type[Operation]) -> list[dict[str, Any]]:
    parameters = []
    for name, role in operation.file_fields().items():
        if role.kind is Kind.TABLE:
            continue
        if role.models_field:
            description = "With a file: each column, array or pattern given adds one model."
        elif role.is_column:
            description = f"With a file: the column, array or pattern that holds `{name}`."
        else:
            description = f"With a file: {operation.model_fields[name].description}"
        schema = _TEXTS if role.models_field else _QUERY_TYPES.get(role.kind, {"type": "string"})
        parameters.append(
            {"name": name, "in": "query", "description": description, "schema": schema}
        )
    return parameters


def add_shared_components(site: FastAPI) -> None:
    """Add what no route's signature mentions. FastAPI keeps the spec that it has built."""
    components = site.openapi()["components"]
    problem = TypeAdapter(problems.Problem).json_schema(ref_template=_SCHEMAS + "{model}")
    components["schemas"].update(problem.pop("$defs"), Problem=problem)
    components["securitySchemes"] = {
        "apiKey": {
            "type": "http",
            "scheme": "bearer",
            "description": "LOSSD_API_KEY, if it is set.",
        }
    }
