"""Score a Dask frame where its partitions lie. Only tallies travel."""

from copy import deepcopy
from functools import partial
from typing import Any

lazy from dask.delayed import delayed

from lossd.library.batches import BatchReader, Place
from lossd.library.call import Call
from lossd.library.streaming import Total, tally_of
from lossd.operations.operation import Operation
from lossd.reports.tally import Tally

_TALLIES_PER_MERGE = 8


def score_partitions(call: Call) -> dict[str, Any]:
    frame, reader, first = call.table, BatchReader(call), 0
    for number, partition in enumerate(frame.to_delayed()):
        reader = delayed(partial(_settled, reader, number))(partition).compute()
        first += reader.columns_used is None
        if reader.is_settled:
            break
    reader.finish()
    total, used = Total(), reader.columns_used
    if used is None:
        return total.answer(reader.is_partial, used)
    tallies = [
        delayed(partial(_tally, call.operation, reader, number, number == first))(partition)
        for number, partition in enumerate(_only_used(frame, used).to_delayed())
    ]
    while len(tallies) > 1:
        starts = range(0, len(tallies), _TALLIES_PER_MERGE)
        tallies = [delayed(_merged)(*tallies[at : at + _TALLIES_PER_MERGE]) for at in starts]
    total.tally = tallies[0].compute()
    return total.answer(reader.is_partial, used)


def _only_used(frame: Any, used: Any) -> Any:
    """Dask then reads no other column from storage."""
    choices = used["columns"].values()
    names = {*([each] if isinstance(each, str) else each) for each in choices}
    return frame[[column for column in frame.columns if str(column) in names]]


def _settled(reader: BatchReader, number: int, partition: Any) -> BatchReader:
    """The reader, once it has seen this partition."""
    next(reader.from_table(partition, f"partition {number}"), None)
    return reader


def _tally(
    operation: type[Operation], reader: BatchReader, number: int, opens: bool, partition: Any
) -> Tally | None:
    for batch in reader.from_table(partition, f"partition {number}", opens=opens):
        tally = tally_of(operation, batch)
        tally.compact()
        return tally
    return None


def _merged(*tallies: Tally | None) -> Tally | None:
    # A merge is in place, and Dask gives a task the same inputs again if a worker is lost.
    total = Total()
    for each in tallies:
        total.add(deepcopy(each), Place())
    return total.tally
