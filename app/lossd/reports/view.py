"""The options of a report, and the part of its records that it shows."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import Field, JsonValue

from lossd.kernel.blocks import Array
from lossd.kernel.reduction import NATS_PER, Unit

MOST_GROUPS = 10_000
MOST_WORST = 1_000

Draft = dict[str, Any]
"""A report as its sections write it."""


@dataclass(frozen=True)
class Options:
    """All that must be the same for two batches to be of one report."""

    models: Annotated[list[str], Field(min_length=1)]
    reference: str
    level: Annotated[float, Field(gt=0, lt=1)]
    unit: Unit
    margin: Annotated[float, Field(ge=0)] | None
    worst: Annotated[int, Field(ge=0, le=MOST_WORST)]
    max_groups: Annotated[int, Field(ge=1, le=MOST_GROUPS)]
    groups: list[str]
    """For each column of groups, what goes before its values in a group's name."""
    others: dict[str, JsonValue]
    """A kind's own settings, such as the classes and the form of each model's scores."""

    @property
    def nats_per_unit(self) -> float:
        return NATS_PER[self.unit]


class View(NamedTuple):
    options: Options
    scopes: Array
    """The scopes to report: the whole, and then the largest groups."""
    groups: list[str] | None
    """The names of those groups. None if the records were not grouped."""
    group_counts: list[int]
