"""The base of every request."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, ClassVar, get_args, get_origin, is_typeddict

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, TypeAdapter, with_config

from lossd.errors import InvalidError
from lossd.inputs.records import counted_records
from lossd.inputs.roles import Fields, Kind, Role
from lossd.kernel.blocks import Array

_PLAIN_KINDS = (
    (tuple, Kind.KEYWORDS),
    (str, Kind.TEXT),
    (float, Kind.NUMBER),
    (int, Kind.NUMBER),
    (bool, Kind.FLAG),
)


def described[Answer: type](answer: Answer) -> Answer:
    """For an answer's TypedDict: the docstring under each field describes it in the spec."""

    def with_inherited(schema: Any, handler: GetJsonSchemaHandler) -> Any:
        # Pydantic reads only the docstrings in the class's own body.
        reference = handler(schema)
        fields = handler.resolve_ref_schema(reference)["properties"]
        for base in filter(is_typeddict, vars(answer)["__orig_bases__"]):
            for name, field in TypeAdapter(base).json_schema()["properties"].items():
                fields[name].setdefault("description", field.get("description"))
        return reference

    setattr(answer, "__get_pydantic_json_schema__", with_inherited)  # noqa: B010
    return with_config(ConfigDict(use_attribute_docstrings=True))(answer)


class Schema(BaseModel):
    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def one_of(self, *names: str) -> tuple[str, Any]:
        """The name and value of the one field of these that was sent."""
        values = self.__dict__
        sent = None
        for name in names:
            if values[name] is not None:
                if sent is not None:
                    raise InvalidError(f"send only one of {_either(names)}", name)
                sent = name
        if sent is None:
            raise InvalidError(f"send one of {_either(names)}")
        return sent, values[sent]


class Operation(Schema):
    """A request that can answer itself.

    A subclass's docstring is its page in `/docs`, and the return type of `run` is its answer's
    schema. Field types check each array alone; `run` checks the fields against each other.
    """

    path: ClassVar[str]
    summary: ClassVar[str]
    example: ClassVar[dict[str, Any]]

    def run(self) -> Mapping[str, Any]:
        """The answer. Its `count` is the number of records scored."""
        raise NotImplementedError

    def counted(self, field: str) -> Array | None:
        """Flags for the records of a field whose values matter; None if all do.

        It is asked only where the field has a missing or bad value, to forgive those elsewhere.
        """
        weights, frequencies = map(self.__dict__.get, ("weights", "frequencies"))
        return counted_records(weights=weights, frequencies=frequencies)

    def answer_size(self) -> int:
        """How many numbers the answer's arrays will hold, where that can be many."""
        return 0

    def estimated_seconds(self) -> float:
        """About how long `run` takes on one core, where that can be far longer than reading."""
        return 0.0

    @classmethod
    def json_fields(cls) -> Fields:
        """The fields of a request that holds its own arrays."""
        return roles_of(cls)

    @classmethod
    def file_fields(cls) -> Fields:
        """The fields that go with a table."""
        return roles_of(cls)


@cache
def roles_of(schema: type[Schema]) -> Fields:
    return {
        name: _role([field.annotation, *field.metadata])
        for name, field in schema.model_fields.items()
    }


def _either(names: tuple[str, ...]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def _role(annotations: list[Any]) -> Role:
    """The role that a field declares, or else the one that its plain type implies."""
    parts = list(_parts(annotations))
    if any(part is dict or (isinstance(part, type) and issubclass(part, Schema)) for part in parts):
        return Role(Kind.OBJECT)
    if declared := [part for part in parts if isinstance(part, Role)]:
        return declared[-1]
    return Role(next((kind for plain, kind in _PLAIN_KINDS if plain in parts), Kind.TEXT))


def _parts(annotations: list[Any]) -> Iterator[Any]:
    for annotation in annotations:
        yield get_origin(annotation) or annotation
        yield from _parts(list(get_args(annotation)))
