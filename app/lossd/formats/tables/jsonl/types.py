"""The Arrow type that holds some JSON values, and the values as that type."""

from functools import reduce
from typing import Any

import pyarrow as pa

from lossd.inputs.names import name_of
from lossd.limits import MAX_RANK

OBJECT = pa.struct([])
"""Objects that hold no scores, or lists beside single values: nothing that a field can take."""

_NULL, _INTEGER, _FLOAT, _TEXT = pa.null(), pa.int64(), pa.float64(), pa.string()
_SINGLE: dict[type, pa.DataType] = {
    type(None): _NULL,
    bool: pa.bool_(),
    int: _INTEGER,
    float: _FLOAT,
    str: _TEXT,
}

# The objects that hold scores, by the members that mark them, with the members that are read.
_SCORE_OBJECTS: dict[frozenset[str], dict[str, pa.DataType]] = {
    frozenset({"label", "score"}): {"label": _NULL, "score": _FLOAT},
    # Spark's vector. A dense one lacks `size` and `indices`, which a later line may have.
    frozenset({"type", "values"}): {
        "type": _NULL,
        "size": _INTEGER,
        "indices": pa.list_(_INTEGER),
        "values": pa.list_(_FLOAT),
    },
}


def type_of(values: list[Any], depth: int = 0) -> pa.DataType:
    kinds = set(map(type, values))
    types: list[pa.DataType] = [_SINGLE.get(kind, OBJECT) for kind in kinds - {list, dict}]
    if int in kinds and max(abs(value) for value in values if type(value) is int) >= 2**63:
        types.append(_TEXT)
    if list in kinds:
        items = [*value for value in values if type(value) is list]
        types.append(pa.list_(type_of(items, depth + 1)) if depth < MAX_RANK else OBJECT)
    if dict in kinds:
        objects = [value for value in values if type(value) is dict]
        types.append(_object_type(objects, depth + 1) if depth < MAX_RANK else OBJECT)
    return reduce(merged, types, _NULL)


def _object_type(objects: list[dict[str, Any]], depth: int) -> pa.DataType:
    for marks, members in _SCORE_OBJECTS.items():
        if all(marks <= each.keys() for each in objects):
            found = {name: type_of([each.get(name) for each in objects], depth) for name in members}
            return pa.struct({name: merged(members[name], found[name]) for name in members})
    return OBJECT


def merged(first: Any, second: Any) -> Any:
    """The type that holds both. Text holds any single value, and is read as a CSV's cells are."""
    if first == second or _NULL in (first, second):
        return second if first == _NULL else first
    if isinstance(first, pa.ListType) and isinstance(second, pa.ListType):
        return pa.list_(merged(first.value_type, second.value_type))
    if pa.types.is_struct(first) and pa.types.is_struct(second) and first.names == second.names:
        return pa.struct(
            {name: merged(first[name].type, second[name].type) for name in first.names}
        )
    if pa.types.is_nested(first) or pa.types.is_nested(second):
        return OBJECT
    return _FLOAT if {first, second} == {_INTEGER, _FLOAT} else _TEXT


def conformed(values: list[Any], arrow_type: Any) -> list[Any]:
    if isinstance(arrow_type, pa.StructType) and arrow_type != OBJECT:
        return [value and _conformed_object(value, arrow_type) for value in values]
    if isinstance(arrow_type, pa.ListType):
        return [value and conformed(value, arrow_type.value_type) for value in values]
    convert: Any = {_FLOAT: float, _TEXT: name_of, OBJECT: lambda _: {}}.get(arrow_type)
    return [None if value is None else convert(value) for value in values] if convert else values


def _conformed_object(value: dict[str, Any], members: Any) -> dict[str, Any]:
    return {each.name: conformed([value.get(each.name)], each.type)[0] for each in members}
