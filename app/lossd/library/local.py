"""Answer a call in this process."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lossd.library.call import Call
from lossd.library.display.answers import Answer, presented
from lossd.operations.run import run
lazy from lossd.library.batches import is_dask_frame, is_data_set, whole
lazy from lossd.library.cluster import score_partitions
lazy from lossd.library.streaming import stream


def answer(call: Call) -> Answer:
    if call.table is None:
        return _run(call, call.selection.options)
    if not is_data_set(call):
        batch = whole(call)
        with batch.place.in_errors():
            return _run(call, batch.values, batch.origin)
    if is_dask_frame(call.table):
        return presented(score_partitions(call))
    return presented(stream(call))


# The host may have told NumPy to raise on the underflow and log 0 that the formulas expect.
@np.errstate(all="ignore")
def _run(call: Call, values: Mapping[str, Any], origin: Any = None) -> Answer:
    answer = presented(run(call.operation, values, origin))
    inputs = [value for value in values.values() if type(value) is np.ndarray]
    for name, array in answer.items():
        if type(array) is np.ndarray:
            for given in inputs:
                if np.may_share_memory(array, given):
                    answer[name] = array.copy()
    return answer
