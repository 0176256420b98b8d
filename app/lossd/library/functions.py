"""Make a Python function of an operation."""

from collections.abc import Callable, Iterable
from typing import Any

from lossd.allocator import expect_large_blocks
from lossd.library import local
from lossd.library.call import Call
from lossd.library.display.answers import Answer
from lossd.library.signatures import docstring, place_of, signature
from lossd.operations.operation import Operation

expect_large_blocks()


def publish(module: dict[str, Any], operations: Iterable[type[Operation]]) -> None:
    """Fill a family's module, given its globals, with the functions that answer in process."""
    functions = functions_of(operations, _in_process)
    module.update(functions, __all__=list(functions))


def functions_of(
    operations: Iterable[type[Operation]], make: Callable[[type[Operation]], Callable[..., Any]]
) -> dict[str, Callable[..., Any]]:
    functions = {}
    for operation in operations:
        family, name = place_of(operation)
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
