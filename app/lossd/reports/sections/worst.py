"""The records of the largest loss, with ties by lowest index."""

from dataclasses import dataclass
from typing import Self

from lossd.inputs.names import names_in
from lossd.kernel.evaluation.partition import Partition, largest_first
from lossd.reports.batch import Batch, Section, as_sent
from lossd.reports.keys import shortened
from lossd.reports.view import Draft, View

_Record = dict[str, bool | int | float | str | list[float]]


@dataclass
class Worst(Section):
    records: dict[str, list[_Record]]
    most: int
    sent: int
    """All the records so far, ignored ones too. The indices of the next batch start here."""

    @classmethod
    def of(cls, batch: Batch) -> Self:
        records = {model: _worst_of(batch, model) for model in batch.losses}
        return cls(records, batch.options.worst, batch.records.sent)

    def merge(self, later: Self, scopes: Partition) -> None:
        for model, records in self.records.items():
            moved: list[Draft] = [*later.records[model]]
            for record in moved:
                record["index"] += self.sent
            both = sorted([*records, *moved], key=lambda record: record["loss"], reverse=True)
            self.records[model] = both[: self.most]
        self.sent += later.sent

    def write(self, report: Draft, view: View) -> None:
        for name, model in report["models"].items():
            model["worst"] = [dict(record) for record in self.records[name]]


def _worst_of(batch: Batch, model: str) -> list[_Record]:
    records, losses = batch.records, batch.losses[model]
    positions = largest_first(losses, batch.options.worst)
    if not positions.size:
        return []
    columns = {"index": records.places(positions).tolist(), "loss": losses[positions].tolist()}
    if records.ids is not None:
        columns["id"] = as_sent(records.pick(records.ids, positions))
    columns |= batch.particulars(model, positions)
    groups = [
        [shortened(prefix + name) for name in names_in(records.pick(column, positions))]
        for prefix, column in records.group_columns.items()
    ]
    if groups:
        columns["group"] = [*map(", ".join, zip(*groups, strict=True))]
    rows = zip(*columns.values(), strict=True)
    return [{key: x for key, x in zip(columns, row, strict=True) if x != ""} for row in rows]
