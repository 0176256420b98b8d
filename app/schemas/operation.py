"""The base of every request."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, with_config

from app.errors import InvalidError
from app.fields import Fields, Kind

described = with_config(ConfigDict(use_attribute_docstrings=True))
"""For an answer's TypedDict: the docstring under each field describes it in the spec."""


class Schema(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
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
    takes_files: ClassVar[bool] = True
    """Whether it reads and writes formats other than JSON."""
    is_costly: ClassVar[bool] = False
    """Whether even a small body can mean too much work for the event loop."""

    def run(self) -> Mapping[str, Any]:
        """The answer. Its `count` is the number of records scored."""
        raise NotImplementedError

    def answer_size(self) -> int:
        """How many numbers the answer's arrays will hold, where that can be many."""
        return 0

    @classmethod
    def json_fields(cls) -> Fields:
        return {
            name: _kind([field.annotation, *field.metadata])
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def file_fields(cls) -> Fields:
        return cls.json_fields()


def _either(names: tuple[str, ...]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def _kind(annotations: list[Any]) -> Kind:
    parts = list(_parts(annotations))
    if any(part is dict or (isinstance(part, type) and issubclass(part, Schema)) for part in parts):
        return Kind.OBJECT
    for part in parts:
        if isinstance(part, Kind):
            return part
    if tuple in parts:
        return Kind.TEXT_LIST
    return Kind.NUMBER if str not in parts and (float in parts or int in parts) else Kind.TEXT


def _parts(annotations: list[Any]) -> Iterator[Any]:
    for annotation in annotations:
        yield get_origin(annotation) or annotation
        yield from _parts(list(get_args(annotation)))
