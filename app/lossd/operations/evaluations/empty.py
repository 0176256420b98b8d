"""Recognise a shard that has no rows. It cannot be scored, but it has a state."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from lossd.errors import Path
from lossd.inputs.roles import Kind
from lossd.operations.evaluations.base import Reporting
from lossd.operations.operation import Operation
from lossd.operations.refusals import faults_of


def is_empty_shard(
    operation: type[Operation], values: Mapping[str, Any], error: ValidationError
) -> bool:
    """Whether a state is asked for, and the only fault is that every column is empty."""
    if not (issubclass(operation, Reporting) and values.get("partial") is True):
        return False
    is_empty = {
        path: not (len(column) if isinstance(column, list) else getattr(column, "size", 1))
        for name, role in operation.json_fields().items()
        if name in values and (role.is_column or role.kind in (Kind.OBJECT, Kind.SAVED))
        for path, column in _columns(values[name], (name,))
    }
    return all(is_empty.values()) and all(path in is_empty for path, _ in faults_of(error))


def _columns(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict) and len(path) < 3:
        for name, member in value.items():
            yield from _columns(member, (*path, name))
    elif value is not None:
        yield path, value
