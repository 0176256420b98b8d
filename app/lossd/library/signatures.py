"""What `help`, editors and the command say of an operation: its keywords and its docstring."""

import inspect
import textwrap
from collections.abc import Iterator
from functools import cache
from pprint import pformat
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from lossd.formats.options import READER_OPTIONS
from lossd.inputs.roles import Kind, Role
from lossd.library.call import keywords_of
from lossd.operations.operation import Operation

_WIDTH = 88
_HINTS = {
    Kind.NUMBER_LIST: "ArrayLike",
    Kind.CLASS: "str | float",
    Kind.CLASSES: "ArrayLike",
    Kind.NUMBER: "float",
    Kind.FLAG: "bool",
    Kind.TEXT: "str",
    Kind.OBJECT: "Mapping[str, Any]",
}
# The examples of these over HTTP are a file, and states of a kilobyte each.
_OWN_EXAMPLES = {
    "/v1/files/describe": [
        '>>> answer = lossd.files.describe({"label": ["cat", "dog"], "p": [0.9, 0.2]})'
    ],
    "/v1/evaluations/merge": [
        ">>> first = lossd.evaluations.binary(labels=[1, 0], logits=[2.2, -1.4], partial=True)",
        ">>> second = lossd.evaluations.binary(labels=[1, 1], logits=[0.3, 1.1], partial=True)",
        '>>> answer = lossd.evaluations.merge(states=[first["state"], second["state"]])',
    ],
}


class Keyword(NamedTuple):
    name: str
    role: Role
    hint: str
    """Its type, as Python source."""
    default: Any
    description: str
    choices: tuple[Any, ...] = ()


def place_of(operation: type[Operation]) -> tuple[str, str]:
    """The family and the function's name: `/v1/losses/log-cosh` is `losses.log_cosh`."""
    family, name = operation.path.split("/")[2:]
    return family, name.replace("-", "_")


@cache
def keywords(operation: type[Operation]) -> list[Keyword]:
    """The labels, the other data with the required first, and then the options."""
    fields = dict(operation.model_fields)
    for field in operation.model_fields.values():
        for part in _parts(field.annotation):
            if isinstance(part, type) and issubclass(part, BaseModel):
                fields = part.model_fields | fields
    found = [
        _keyword(name, role, fields.get(name))
        for name, role in keywords_of(operation).items()
        if role.kind is not Kind.TABLE
    ]

    def rank(keyword: Keyword) -> tuple[bool, ...]:
        own, role = operation.model_fields.get(keyword.name), keyword.role
        is_required = own is not None and own.is_required()
        is_data = role.is_column or role.kind is Kind.SAVED
        return (keyword.name != "labels", not is_data, not is_required, not role.form_of)

    return sorted(found, key=rank)


def _keyword(name: str, role: Role, field: FieldInfo | None) -> Keyword:
    if field is None:
        return Keyword(name, role, _HINTS[role.kind], None, READER_OPTIONS[name].description)
    parts = list(_parts(field.annotation))
    literals = [] if role.is_column else [part for part in parts if get_origin(part) is Literal]
    choices = tuple(*get_args(literal) for literal in literals)
    hint = "ArrayLike" if role.is_column else _HINTS.get(role.kind, "Any")
    if role.models_field:
        hint = "ArrayLike | Mapping[str, Any]"
    elif choices:
        hint = f"Literal[{', '.join(map(repr, choices))}]"
        hint = f"Iterable[{hint}]" if role.kind is Kind.KEYWORDS else hint
    elif role.kind is Kind.NUMBER and float not in parts:
        hint = "int"
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    description = " ".join((field.description or "").split())
    return Keyword(name, role, hint, default, description, choices)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _parts(argument)


class _Source(str):
    """Text that a signature prints as it is."""

    __repr__ = str.__str__


@cache
def signature(operation: type[Operation]) -> inspect.Signature:
    parameter = inspect.Parameter
    table = parameter("table", parameter.POSITIONAL_ONLY, default=None, annotation=_Source("Any"))
    named = [
        parameter(
            keyword.name,
            parameter.KEYWORD_ONLY,
            default=keyword.default,
            annotation=_Source(keyword.hint + " | None" * (keyword.default is None)),
        )
        for keyword in keywords(operation)
    ]
    return inspect.Signature([table, *named], return_annotation=_Source("dict[str, Any]"))


def explanation(operation: type[Operation]) -> str:
    """The operation's own docstring, less its Markdown."""
    return inspect.cleandoc(operation.__doc__ or operation.summary).replace("**", "")


@cache
def docstring(operation: type[Operation]) -> str:
    described = [
        "table : frame, mapping of arrays or path, optional",
        "    With one, a keyword that is a string names a column.",
    ]
    for keyword in keywords(operation):
        default = "" if keyword.default is None else f", default {keyword.default!r}"
        described.append(f"{keyword.name} : {keyword.hint}{default}")
        described += textwrap.wrap(
            keyword.description, _WIDTH, initial_indent="    ", subsequent_indent="    "
        )
    sections = [explanation(operation), "\n".join(["Parameters", "-" * 10, *described])]
    return "\n\n".join([*sections, "\n".join(["Examples", "-" * 8, *_example(operation)])])


def _example(operation: type[Operation]) -> Iterator[str]:
    if own := _OWN_EXAMPLES.get(operation.path):
        yield from own
        return
    yield f">>> answer = lossd.{'.'.join(place_of(operation))}("
    for name, value in operation.example.items():
        if len(text := repr(value)) > _WIDTH - len(name):
            text = pformat(value, width=_WIDTH - len(name), sort_dicts=False, compact=True)
        yield f"...     {name}={text},".replace("\n", "\n...      " + " " * len(name))
    yield "... )"
