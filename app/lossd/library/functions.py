"""Make a Python function of each operation in the catalogue."""

from collections.abc import Callable
from typing import Any

from lossd.allocator import expect_large_blocks
from lossd.library import local
from lossd.library.call import Call
from lossd.library.display.answers import Answer
from lossd.library.signatures import docstring, place_of, signature
from lossd.operations.catalogue import OPERATIONS
from lossd.operations.operation import Operation

FAMILIES: dict[str, dict[str, type[Operation]]] = {}
"""Each operation, by its family and then by its function's name."""
for _operation in OPERATIONS:
    _family, _name = place_of(_operation)
    FAMILIES.setdefault(_family, {})[_name] = _operation

expect_large_blocks()


def publish(module: dict[str, Any]) -> None:
    """Fill a family's module, given its globals, with the functions that answer in process."""
    functions = functions_of(module["__name__"].removeprefix("lossd."), _in_process)
    module.update(functions, __all__=list(functions))


def functions_of(
    family: str, make: Callable[[type[Operation]], Callable[..., Any]]
) -> dict[str, Callable[..., Any]]:
    functions = {}
    for name, operation in FAMILIES[family].items():
        function: Any = make(operation)
        function.__name__ = function.__qualname__ = name
        function.__module__ = f"lossd.{family}"
        function.__signature__, function.__doc__ = signature(operation), docstring(operation)
        functions[name] = function
    return functions


def _in_process(operation: type[Operation]) -> Callable[..., Answer]:
    def function(table: Any = None, /, **keywords: Any) -> Answer:
        return local.answer(Call.of(operation, table, keywords))

    return function
