"""The one way from a request's values to its answer, for Python, the command and HTTP."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from lossd.errors import InvalidError
from lossd.inputs.origin import Origin
from lossd.operations.operation import Operation
from lossd.operations.refusals import located
from lossd.operations.validation import validated
lazy from lossd.operations.evaluations.base import Reporting
lazy from lossd.operations.evaluations.empty import is_empty_shard
lazy from lossd.reports.states import partial_report
lazy from lossd.reports.tally import Tally


def run(
    operation: type[Operation],
    values: Mapping[str, Any],
    origin: Origin | None = None,
    admit: Callable[[Operation], None] | None = None,
) -> Mapping[str, Any]:
    """Check the values and answer them, or raise a `lossd.Error`.

    `admit` sees the checked request before any of it is computed, and may refuse it.
    """
    try:
        request = validated(operation, values)
        if admit is not None:
            admit(request)
        answer = request.run()
    except (InvalidError, ValidationError) as error:
        if not (isinstance(error, ValidationError) and is_empty_shard(operation, values, error)):
            raise located(error, origin) from None
        answer = partial_report(None)
    return answer if origin is None else {**answer, **origin.columns_used()}


def tally(
    operation: type[Reporting], values: Mapping[str, Any], origin: Origin | None = None
) -> Tally:
    """As `run`, but for one batch of a report, which is left unfinished so that it can merge."""
    try:
        return validated(operation, values).tally()
    except (InvalidError, ValidationError) as error:
        raise located(error, origin) from None
