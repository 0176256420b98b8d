"""What every report's request shares."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError, quote
from lossd.inputs import arrays
from lossd.inputs.arrays import (
    WHOLE,
    Ids,
    Level,
    NameColumn,
    NonNegative,
    check_groups,
    checked_by,
    refuse_first,
    show,
)
from lossd.inputs.names import Column
from lossd.inputs.records import Shape, check_per_record, counted_records, per_record
from lossd.inputs.roles import Fields, Kind, Role
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.reduction import Unit
from lossd.operations.operation import Operation, roles_of
from lossd.reports.records import Clusters, Records
from lossd.reports.states import partial_report
from lossd.reports.tally import Tally
from lossd.reports.view import MOST_GROUPS, MOST_WORST, Options

ModelName = Annotated[str, Field(max_length=200)]
MODELS = Field(min_length=1, max_length=32, description="Each model's scores, by its name.")

_MOST_RECORDS = 2**53
_SECONDS_A_RECORD, _SECONDS_A_SCORE, _SECONDS_A_LINE = 2e-7, 1e-8, 1e-5


def _check_groups(value: object) -> Column | dict[str, Column]:
    if not isinstance(value, dict):
        return check_groups(value)
    columns = {}
    for name, column in value.items():
        try:
            columns[name] = check_groups(column)
        except InvalidError as error:
            raise InvalidError(str(error), name, *error.path) from None
    return columns


Groups = Annotated[Any, Role(Kind.NAMES, keeps_names=True), checked_by(_check_groups, NameColumn)]


def reference_among(models: Mapping[str, object], named: str | None) -> str:
    if named is not None and named not in models:
        names = ", ".join(map(quote, models))
        raise InvalidError(f"{quote(named)} is not a model; they are {names}", "reference")
    return next(iter(models)) if named is None else named


class Reporting(Operation):
    """A request whose answer is a report, or the state of one."""

    partial: bool = False
    """Answer `state` and `count` alone, for `evaluations/merge` to join with other shards'."""

    def tally(self) -> Tally:
        raise NotImplementedError

    def _finished(self, tally: Tally) -> Any:
        return partial_report(tally) if self.partial else tally.report()


class Evaluation(Reporting):
    score_fields: ClassVar[tuple[str, ...]]

    models: Mapping[str, Any]
    weights: NonNegative | None = None
    """How much each record matters, relative to the others. 0 leaves a record out."""
    frequencies: Annotated[NonNegative, Role(Kind.NUMBERS, takes_own_column=False)] | None = None
    """How many identical records each row stands for, in whole numbers."""
    groups: Groups | None = None
    """Each record's group, such as a segment, for figures and verdicts in each. With a table, it
    may be several columns."""
    clusters: arrays.Clusters | None = None
    """Each record's independent unit, such as its customer. Intervals allow for records of one
    unit being alike. The default is `ids`, or else each row; for tokens, each document."""
    ids: Ids | None = None
    """Each record's id, to name the worst records. Records that share an id are one cluster."""
    reference: str | None = None
    """The model that the others are compared with. The default is the first."""
    margin: float | None = Field(None, ge=0)
    """A difference in cost too small to matter. The default is a millionth of the reference's."""
    worst: Annotated[int, Field(ge=0, le=MOST_WORST), WHOLE] = 10
    """How many of the worst records to list."""
    max_groups: Annotated[int, Field(ge=1, le=MOST_GROUPS), WHOLE] = 1_000
    """How many groups to report, the largest first; and how many classes."""
    level: Level = 0.95
    """The level of every interval and verdict."""
    unit: Unit = "nats"
    """The unit of every cost and loss."""

    @classmethod
    def file_fields(cls) -> Fields:
        """In a table, each column of scores is a model."""
        fields = dict(cls.json_fields())
        model = get_args(cls.model_fields["models"].annotation)[1]
        del fields["models"]
        scores = roles_of(model).items()
        return {name: replace(role, models_field="models") for name, role in scores} | fields

    def estimated_seconds(self) -> float:
        sent = [x for model in self.models.values() for _, x in model if hasattr(x, "size")]
        numbers, rows = sum(x.size for x in sent), max((x.shape[0] for x in sent), default=0)
        groups = sum(column.size for column in self._group_columns().values())
        lines = min(groups, self.max_groups) + min(rows, self.worst)
        of_each_model = rows * _SECONDS_A_RECORD + lines * _SECONDS_A_LINE
        return float(numbers * _SECONDS_A_SCORE + len(self.models) * of_each_model)

    def _scores(self, name: str) -> tuple[Any, tuple[str, str, str]]:
        """A model's scores, and their path."""
        try:
            field, scores = self.models[name].one_of(*self.score_fields)
        except InvalidError as error:
            raise InvalidError(str(error), "models", name, *error.path) from None
        return scores, ("models", name, field)

    def _options(self, **others: Any) -> Options:
        """`others` are this kind's own settings, which shards must agree on too."""
        sent_for: Any = {
            name: [field for field, value in model if value is not None]
            for name, model in self.models.items()
        }
        return Options(
            models=[*self.models],
            reference=reference_among(self.models, self.reference),
            level=self.level,
            unit=self.unit,
            margin=self.margin,
            worst=self.worst,
            max_groups=self.max_groups,
            groups=[*self._group_columns()],
            others={"scores": sent_for, "clusters": self._cluster_field(), **others},
        )

    def _records(self, shape: Shape, counted: Array | None = None) -> Records:
        """The records of a shape. `counted` is False for those to ignore."""
        groups = [("groups", column) for column in self._group_columns().values()]
        for name, column in [("ids", self.ids), ("clusters", self.clusters), *groups]:
            if column is not None:
                check_per_record(column.shape, name, shape)
        return Records(
            math.prod(shape),
            weights=None if self.weights is None else per_record(self.weights, "weights", shape),
            frequencies=self._frequencies(shape),
            counted=None if counted is None else counted.ravel(),
            clusters=self._clusters(shape),
            groups=self._group_columns(),
            ids=self.ids,
        )

    def _with_weight(self, present: Array | None) -> Array | None:
        """Of the records that are present, flags for those whose values matter."""
        return counted_records(weights=self.weights, frequencies=self.frequencies, labels=present)

    def _cluster_field(self) -> str | None:
        return next((x for x in ("clusters", "ids") if getattr(self, x) is not None), None)

    def _clusters(self, shape: Shape) -> Clusters:
        if field := self._cluster_field():
            return Clusters.named(getattr(self, field), math.prod(shape), shape[0])
        return Clusters.of_items(shape[0], math.prod(shape))

    def _group_columns(self) -> dict[str, Column]:
        """Each column of groups, by what goes before its values in a group's name."""
        if isinstance(self.groups, dict):
            return {f"{name}=": column for name, column in self.groups.items()}
        return {} if self.groups is None else {"": self.groups}

    def _frequencies(self, shape: Shape) -> Floats | None:
        if self.frequencies is None:
            return None
        sent = np.asarray(self.frequencies, np.float64)
        refuse_first(
            sent != np.floor(sent),
            lambda at: f"{show(sent.item(at))} is not a whole number; are these `weights`?",
            "frequencies",
        )
        flat = per_record(sent, "frequencies", shape)
        by_row = flat.reshape(shape[0], -1)
        differs = (by_row != by_row[:, :1]).any(axis=1)
        refuse_first(differs, lambda _: "differ within a row; send one a row", "frequencies")
        # Testing the largest first keeps the sum from overflowing.
        if flat.max() > _MOST_RECORDS or flat.sum() > _MOST_RECORDS:
            raise InvalidError("add up to over 2^53, the largest exact count", "frequencies")
        return flat
