"""Describe the operations in OpenAPI."""

import inspect
import json
from collections.abc import Sequence
from typing import Any, get_type_hints

from fastapi import FastAPI
from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel, to_snake

from lossd.formats.registry import FORM, JSON, NPZ, SAFETENSORS
from lossd.operations.operation import Operation
from lossd.service.http import problems
from lossd.service.http.negotiation import ANSWER_TYPES, body_types
from lossd.service.http.parameters import query_parameters
from lossd.service.http.schemas import Components, Schema, portable

DESCRIPTION = """\
Losses, gradients, likelihood estimates, entropy and KL, in float64, with the tails kept.

Open an operation and press **Execute**: every example runs as it stands.

- Arrays are non-empty and at most 4 deep. Nothing is broadcast.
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
_API_KEY = {"type": "http", "scheme": "bearer", "description": "LOSSD_API_KEY, if it is set."}
_LONGEST_LINE = 100
_SCHEMAS = "#/components/schemas/"
_FILE: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}
# Its parts are not listed: openapi-generator's Java would import a class that it does not write.
_UPLOAD = {
    "type": "object",
    "description": "One file, under any name, which is read as its suffix says; and any options.",
}


def problem_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    return {status: {"description": _REFUSALS[status], "content": content} for status in statuses}


def describe(site: FastAPI, operations: Sequence[type[Operation]]) -> None:
    """Add the operations to the spec that FastAPI has written, and keeps, of its own routes."""
    spec = site.openapi()
    answers = {each: get_type_hints(each.run)["return"] for each in operations}
    requests = [each for each in operations if each.json_fields()]
    references, schemas = _json_schemas([*requests, *answers.values(), problems.Problem])
    schemas |= spec["components"]["schemas"]
    spec["components"] = {"schemas": {}, "securitySchemes": {"apiKey": _API_KEY}}
    components = Components(spec["components"])
    # openapi-generator knows an array for one only if it is listed before its uses, as it is here.
    for name, schema in schemas.items():
        spec["components"]["schemas"][name] = portable(schema, components)
    spec["paths"] = {
        each.path: {"post": _route(each, references.get(each), references[answer], components)}
        for each, answer in answers.items()
    } | spec["paths"]


def _json_schemas(types: list[Any]) -> tuple[dict[Any, Schema], dict[str, Schema]]:
    """A reference to each type's schema, and the schemas by name."""
    references, schemas = TypeAdapter.json_schemas(
        [(each, "validation", TypeAdapter(each)) for each in dict.fromkeys(types)],
        ref_template=_SCHEMAS + "{model}",
    )
    return {each: reference for (each, _), reference in references.items()}, schemas["$defs"]


def _route(
    operation: type[Operation], request: Schema | None, answer: Schema, components: Components
) -> dict[str, Any]:
    answers = dict.fromkeys(ANSWER_TYPES, _FILE) | {JSON: {"schema": answer}}
    refusals = {
        str(status): components.share("responses", f"Refusal{status}", response)
        for status, response in problem_responses(*_REFUSALS).items()
    }
    return {
        "tags": [operation.path.split("/")[2]],
        "summary": operation.summary,
        "description": inspect.getdoc(operation),
        "operationId": to_camel(to_snake(operation.__name__)),
        "parameters": query_parameters(operation, components),
        "requestBody": {"required": True, "content": _bodies(operation, request)},
        "responses": {"200": {"description": "The answer.", "content": answers}, **refusals},
        "security": SECURITY,
    }


def _bodies(operation: type[Operation], request: Schema | None) -> dict[str, Any]:
    """The bodies by media type. Generated clients send the first."""
    bodies = dict.fromkeys(body_types(operation), _FILE)
    if FORM in bodies:
        bodies[FORM] = {"schema": _UPLOAD}
    if request:
        return bodies | {JSON: {"schema": request, "example": operation.example}}
    # An operation that takes only tables gives its example by media type.
    examples = {
        name: {"schema": {"type": "string"}, "example": text}
        for name, text in operation.example.items()
    }
    tables = {name: bodies[name] for name in bodies if name not in (JSON, NPZ, SAFETENSORS)}
    return tables | examples


def as_text(value: Any, indent: str = "\n") -> str:
    """JSON for people to read and compare: whatever fits on a line stays on one."""
    flat, inner = json.dumps(value), indent + " "
    if len(flat) <= _LONGEST_LINE or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        return f"[{','.join(inner + as_text(item, inner) for item in value)}{indent}]"
    members = (f"{inner}{json.dumps(key)}: {as_text(item, inner)}" for key, item in value.items())
    return f"{{{','.join(members)}{indent}}}"
