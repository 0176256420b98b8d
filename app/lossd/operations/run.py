"""The one way from a request's values to its answer, for Python, the command and HTTP."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from lossd.errors import InvalidError
from lossd.inputs.origin import Origin
from lossd.operations.operation import Operation
from lossd.operations.refusals import located


def run(
    operation: type[Operation],
    values: Mapping[str, Any],
    origin: Origin | None = None,
    check_answer_size: Callable[[int], None] | None = None,
) -> Mapping[str, Any]:
    """Check the values and answer them, or raise a `lossd.Error`.

    `check_answer_size` is told how many numbers the answer will hold, before any is computed.
    """
    try:
        request: Operation = operation.__pydantic_validator__.validate_python(values)
        if check_answer_size is not None:
            check_answer_size(request.answer_size())
        answer = request.run()
    except (InvalidError, ValidationError) as error:
        raise located(error, origin) from None
    return answer if origin is None else {**answer, **origin.columns_used()}
