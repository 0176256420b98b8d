"""Prometheus metrics, in memory that all the workers share.

Each worker adds to a row of its own, so counting takes no lock, and a scrape sums the rows.
prometheus_client's multiprocess mode would need a writable folder, and a lock for each count.
"""

import multiprocessing
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import psutil
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from pydantic.alias_generators import to_snake

from lossd.service.http.problems import STATUSES

CLIENT_GONE = 499

_BUCKETS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0)
_REASONS = {
    status: to_snake(error.__name__.removesuffix("Error")) for error, status in STATUSES.items()
}
_CODES = (200, *_REASONS, CLIENT_GONE, 500)

# A row is the worker's own cells, then one section for each operation.
_PID, _IN_FLIGHT, _HELD_BYTES, _FIRST_SECTION = range(4)
_RECORDS, _SECONDS, _FIRST_BUCKET = range(3)
_CODE_CELLS = {code: _FIRST_BUCKET + len(_BUCKETS) + 1 + at for at, code in enumerate(_CODES)}
_SECTION = max(_CODE_CELLS.values()) + 1
# SIGHUP and SIGTTIN start workers beside those that run.
_SPARE_ROWS = 64


class MetricsTable(Collector):
    """Made before the workers start, and inherited by each."""

    def __init__(self, paths: Sequence[str], workers: int = 1) -> None:
        self._paths = list(paths)
        self._width = _FIRST_SECTION + _SECTION * len(paths)
        cells = (workers + _SPARE_ROWS) * self._width
        context = multiprocessing.get_context("spawn")
        self._cells: Any = context.RawArray("d", cells) if workers > 1 else bytearray(8 * cells)
        self._lock = context.Lock() if workers > 1 else None

    def _rows(self) -> Any:
        return np.frombuffer(self._cells).reshape(-1, self._width)

    def claim_row(self) -> Meter:
        """A worker carries on a dead worker's counts, so that no total ever falls."""
        with self._lock or nullcontext():
            row = next(row for row in self._rows() if not _is_alive(row[_PID]))
            row[:_FIRST_SECTION] = os.getpid(), 0, 0
        return Meter(row.data, self._paths)

    def collect(self) -> Iterator[Metric]:
        rows = self._rows()
        live = rows[[_is_alive(pid) for pid in rows[:, _PID]]]
        yield GaugeMetricFamily("lossd_workers", "Workers that are running.", len(live))
        yield GaugeMetricFamily(
            "lossd_requests_in_flight", "Requests being served.", live[:, _IN_FLIGHT].sum()
        )
        yield GaugeMetricFamily(
            "lossd_held_bytes", "Bytes held for bodies and answers.", live[:, _HELD_BYTES].sum()
        )
        yield from self._by_operation(rows[:, _FIRST_SECTION:].sum(axis=0).reshape(-1, _SECTION))

    def _by_operation(self, sections: Any) -> Iterator[Metric]:
        requests = CounterMetricFamily("lossd_requests", "Requests.", labels=["path", "status"])
        records = CounterMetricFamily("lossd_records", "Records scored.", labels=["path"])
        refusals = CounterMetricFamily("lossd_refusals", "Refused requests.", labels=["reason"])
        durations = HistogramMetricFamily(
            "lossd_request_duration_seconds", "From headers to the last byte.", labels=["path"]
        )
        for path, section in zip(self._paths, sections, strict=True):
            for code, cell in _CODE_CELLS.items():
                if section[cell] or code == 200:
                    requests.add_metric([path, str(code)], section[cell])
            records.add_metric([path], section[_RECORDS])
            counts = section[_FIRST_BUCKET:][: len(_BUCKETS) + 1].cumsum()
            buckets = list(zip([*map(str, _BUCKETS), "+Inf"], counts, strict=True))
            durations.add_metric([path], buckets, section[_SECONDS])
        for code, reason in _REASONS.items():
            refusals.add_metric([reason], sections[:, _CODE_CELLS[code]].sum())
        yield from (requests, durations, records, refusals)


def _is_alive(pid: float) -> bool:
    return bool(pid) and psutil.pid_exists(int(pid))


class Meter:
    """One worker's row. It is written only from the event loop."""

    def __init__(self, cells: Any, paths: Sequence[str]) -> None:
        self._cells = cells
        self._sections = {path: _FIRST_SECTION + _SECTION * at for at, path in enumerate(paths)}

    def begin(self) -> None:
        self._cells[_IN_FLIGHT] += 1.0

    def add_held_bytes(self, amount: int) -> None:
        self._cells[_HELD_BYTES] += amount

    def end(self, path: str, status: int, records: int, seconds: float) -> None:
        cells, section = self._cells, self._sections[path]
        cells[_IN_FLIGHT] -= 1.0
        cells[section + _RECORDS] += records
        cells[section + _SECONDS] += seconds
        cells[section + _FIRST_BUCKET + bisect_left(_BUCKETS, seconds)] += 1.0
        cells[section + _CODE_CELLS[status]] += 1.0
