"""What a client sends for a call: one request, or shards whose states it merges.

Tables are read here, so only the columns that are used travel, and a refusal can name its row.
"""

import re
import sys
from contextlib import closing
from itertools import chain, islice
from typing import Any

from lossd.client.exchange import Conversation, ask
from lossd.client.shards import rows_of
from lossd.errors import FieldError, InvalidError, InvalidFieldsError, Path, TooLargeError
from lossd.formats.bundle import FLAW
from lossd.inputs.flaws import Flawed
from lossd.library import local
from lossd.library.batches import Batch, BatchReader, asks_for_state, is_data_set, whole
from lossd.library.call import Call
from lossd.library.columns import COLUMN_TYPES, Columns
from lossd.library.display.answers import Answer, presented
from lossd.library.paths import is_path
from lossd.library.streaming import Total
from lossd.operations.refusals import located, pointer_to
from lossd.reports.states import read_state

_FLAW = re.compile(FLAW.format(r"(\d+)"))
# A refused upload is wasted, so after one the shards start well within the default limit.
_SHARD_BYTES = 32 << 20


def converse(call: Call, retries: int) -> Conversation[Answer]:
    if not call.operation.json_fields():
        return local.answer(call)  # Reading the table is all that there is to do.
    sender = _Sender(call, retries)
    if not is_data_set(call):
        return presented((yield from sender.answer(whole(call))))
    reader = BatchReader(call)
    with closing(reader.batches(call.table)) as each:
        # Only one request is exact. To look ahead in an iterator would spoil its last batch.
        is_stored = is_path(call.table) or isinstance(call.table, list | tuple)
        ahead = list(islice(each, 2 if is_stored else 0))
        if len(ahead) == 1:
            return presented((yield from sender.answer(ahead[0])))
        for batch in chain((ahead.pop(0) for _ in range(len(ahead))), each):
            yield from sender.add(batch)
            del batch
    return presented(sender.total.answer(reader.is_partial, reader.columns_used))


class _Sender:
    def __init__(self, call: Call, retries: int) -> None:
        self._call, self._retries = call, retries
        self._shard_bytes = sys.maxsize
        self.total = Total()

    def answer(self, batch: Batch) -> Conversation[dict[str, Any]]:
        """The answer for data that is all in this batch."""
        with batch.place.in_errors():
            try:
                return {**(yield from self._ask(batch, batch.values)), **batch.columns_used()}
            except TooLargeError as error:
                columns = Columns(batch.values, self._call.operation)
                self._shrink(error, columns, columns.row_count)
        yield from self.add(batch)
        return self.total.answer(asks_for_state(batch.values), batch.columns_used())

    def add(self, batch: Batch) -> Conversation[None]:
        """Tally a batch there, in shards as small as the service's limits turn out to need."""
        columns, start = Columns(batch.values, self._call.operation), 0
        rows = max(columns.row_count, 1)
        while start < rows:
            values, stop = {**batch.values, "partial": True}, rows
            if self._shard_bytes < columns.byte_count and columns.are_even:
                stop = min(start + max(rows * self._shard_bytes // columns.byte_count, 1), rows)
                values |= rows_of(columns.by_field, start, stop)
            with batch.place.in_errors():
                try:
                    answer = yield from self._ask(batch, values, start)
                except TooLargeError as error:
                    self._shrink(error, columns, stop - start)
                    continue
                later = read_state(answer["state"])
            self.total.add(later, batch.place)
            start = stop

    def _shrink(self, error: TooLargeError, columns: Columns, refused_rows: int) -> None:
        if not self._call.is_mergeable or not columns.are_even:
            raise error
        if refused_rows <= 1:
            raise TooLargeError(f"A single row is too large for the service. {error}")
        half = columns.byte_count * refused_rows // (2 * columns.row_count)
        self._shard_bytes = min(half, _SHARD_BYTES)

    def _ask(
        self, batch: Batch, values: dict[str, Any], first_row: int = 0
    ) -> Conversation[dict[str, Any]]:
        try:
            return (yield from ask(self._call.operation.path, values, self._retries))
        except InvalidFieldsError as error:
            faults = (_restored(fault, values, first_row) for fault in error.errors)
            raise InvalidFieldsError(
                [located(fault, batch.origin).errors[0] for fault in faults]
            ) from None


def _restored(fault: FieldError, values: dict[str, Any], first_row: int) -> InvalidError:
    """The service's fault, with what only this side knows: whole names, rows and unread values."""
    path: Path = ()
    value: Any = values
    steps = fault["pointer"].split("/")[1:]
    while steps and isinstance(value, dict):
        step = steps.pop(0)
        name = next((name for name in value if pointer_to((name,)) == f"/{step}"), step)
        path, value = (*path, name), value.get(name)
    rest = [int(step) if step.isdecimal() else step for step in steps]
    if rest and isinstance(rest[0], int) and isinstance(value, COLUMN_TYPES):
        rest[0] += first_row
    detail = fault["detail"]
    if isinstance(flawed := value, Flawed):
        detail = _FLAW.sub(lambda match: flawed.describe(int(match[1])), detail)
    return InvalidError(detail, *path, *rest)
