"""Tally a data set's batches on every core, and merge the tallies in order."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from copy import deepcopy
from typing import Any, cast

import numpy as np

from lossd.cpus import usable_cpus
from lossd.errors import Error
from lossd.inputs.origin import ColumnsUsed
from lossd.library.batches import Batch, BatchReader, Place
from lossd.library.call import Call
from lossd.library.columns import Columns
from lossd.operations.evaluations.base import Reporting
from lossd.operations.operation import Operation
from lossd.operations.run import tally
from lossd.reports.states import partial_report
from lossd.reports.tally import Tally

# What batches in flight may hold between them. One of over half of this is scored alone.
_MOST_BYTES = 512 << 20


class Total:
    """The tally of the batches so far."""

    def __init__(self) -> None:
        self.tally: Tally | None = None

    @np.errstate(all="ignore")
    def add(self, later: Tally | None, place: Place) -> None:
        if self.tally is None:
            self.tally = later
        elif later is not None:
            with place.in_errors():
                self.tally.merge(later)

    @np.errstate(all="ignore")
    def answer(self, is_partial: bool, columns_used: ColumnsUsed | None) -> dict[str, Any]:
        with Place().in_errors():
            tally = self.tally
            answer = partial_report(tally) if is_partial or tally is None else tally.report()
        return {**answer, **(columns_used or {})}


@np.errstate(all="ignore")
def tally_of(operation: type[Operation], batch: Batch) -> Tally:
    with batch.place.in_errors():
        return tally(cast(type[Reporting], operation), batch.values, batch.origin)


def stream(call: Call) -> dict[str, Any]:
    reader, total, cores = BatchReader(call), Total(), usable_cpus()
    flying: deque[tuple[Future[Tally], Place, int]] = deque()

    def land(most_batches: int = 0, most_bytes: int = 0) -> None:
        while len(flying) > most_batches or sum(size for *_, size in flying) > most_bytes:
            future, place, _ = flying.popleft()
            total.add(future.result(), place)

    with closing(reader.batches(call.table)) as batches, ThreadPoolExecutor(cores, "lossd") as pool:
        while True:
            try:
                batch = next(batches, None)
            except Error:
                land()  # An earlier batch's fault comes first, however the threads ran.
                raise
            if batch is None:
                break
            size = Columns(batch.values, call.operation).byte_count
            if cores == 1 or 2 * size > _MOST_BYTES:
                land()
                total.add(tally_of(call.operation, batch), batch.place)
            else:
                land(cores - 1, _MOST_BYTES - size)
                if batch.is_borrowed:
                    batch = batch._replace(values=deepcopy(batch.values))
                flying.append((pool.submit(tally_of, call.operation, batch), batch.place, size))
            del batch
        land()
    return total.answer(reader.is_partial, reader.columns_used)
