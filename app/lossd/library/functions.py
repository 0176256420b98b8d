"""Make a Python function of each operation in the catalogue."""

from typing import Any

from lossd.library import local
from lossd.operations.catalogue import OPERATIONS
from lossd.operations.operation import Operation


def publish(module: dict[str, Any]) -> None:
    """Fill a family's module, given its globals, with that family's functions."""
    prefix = f"/v1/{module['__name__'].removeprefix('lossd.')}/"
    functions = {
        operation.path.removeprefix(prefix).replace("-", "_"): _function(operation)
        for operation in OPERATIONS
        if operation.path.startswith(prefix)
    }
    module.update(functions, __all__=list(functions))


def _function(operation: type[Operation]) -> Any:
    fields = {**operation.file_fields(), **operation.json_fields()}

    def function(table: Any = None, /, **keywords: Any) -> dict[str, Any]:
        return local.answer(operation, fields, table, keywords)

    return function
