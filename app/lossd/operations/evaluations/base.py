"""What every report's request shares."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, get_args

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError, quote
from lossd.inputs.arrays import (
    WHOLE,
    Ids,
    Level,
    NameColumn,
    NonNegative,
)
from lossd.inputs.labels import check_names
from lossd.inputs.names import Column
from lossd.inputs.records import (
    Shape,
    check_per_record,
    record_weights,
)
from lossd.inputs.roles import Fields
from lossd.kernel.blocks import Array, Floats
from lossd.kernel.evaluation.sample import Sample
from lossd.kernel.reduction import Unit
from lossd.operations.evaluations.answers import ModelReport, Report
from lossd.operations.evaluations.report import Groups, Reporter
from lossd.operations.operation import Operation, roles_of

ModelName = Annotated[str, Field(max_length=200)]
MODELS = Field(min_length=1, max_length=32, description="Each model's scores, by its name.")

ModelFigures = tuple[ModelReport, Floats]
"""A model's part of the report, and its losses on the sample."""


class Evaluation(Operation):
    score_fields: ClassVar[tuple[str, ...]]

    models: Mapping[str, Any]
    weights: NonNegative | None = None
    """One for each record. Every mean is weighted, and a weight of 0 leaves a record out."""
    groups: NameColumn | None = None
    """Each record's group, such as a segment or a document, for a cost in each."""
    ids: Ids | None = None
    """Each record's id, to name the worst records."""
    reference: str | None = None
    """The model that the others are compared with. The default is the first."""
    worst: Annotated[int, Field(ge=0, le=1_000), WHOLE] = 10
    """How many of the worst records to list."""
    max_groups: Annotated[int, Field(ge=1, le=10_000), WHOLE] = 1_000
    """How many groups to report, the largest first."""
    level: Level = 0.95
    """The level of every interval."""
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

    def _scores(self, name: str) -> tuple[Array, tuple[str, str, str]]:
        """A model's scores, and their path."""
        try:
            field, scores = self.models[name].one_of(*self.score_fields)
        except InvalidError as error:
            raise InvalidError(str(error), "models", name, *error.path) from None
        return scores, ("models", name, field)

    def _reporter(self, records: Shape, counted: Array | None = None) -> Reporter:
        columns: dict[str, Column | None] = {"groups": self.groups, "ids": self.ids}
        for name, column in columns.items():
            if column is not None:
                check_per_record(column.shape, name, records)
                check_names(column, name)
        size = int(np.prod(records))
        sample = Sample(size, record_weights(self.weights, records, counted))
        groups = (
            None if self.groups is None else Groups(self.groups, sample, counted, self.max_groups)
        )
        return Reporter(sample, size, groups, self.ids, self.level, self.worst)

    def _report(self, reporter: Reporter, evaluate: Callable[[str], ModelFigures]) -> Report:
        reference = next(iter(self.models)) if self.reference is None else self.reference
        if reference not in self.models:
            names = ", ".join(map(quote, self.models))
            raise InvalidError(f"{quote(reference)} is not a model; they are {names}", "reference")
        report: Report = {
            "count": reporter.size,
            "unit": self.unit,
            "level": self.level,
            "models": {},
            "comparisons": [],
        }
        # Only the reference's losses are kept, so memory does not grow with the models.
        first, reference_losses = evaluate(reference)
        for name in self.models:
            if name == reference:
                report["models"][name] = first
            else:
                report["models"][name], losses = evaluate(name)
                comparison = reporter.compare(name, losses, reference, reference_losses)
                report["comparisons"].append(comparison)
        if reporter.groups is not None:
            report["groups_omitted"] = reporter.groups.omitted
        return report
