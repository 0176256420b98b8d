"""The part of a tokens request that says which tokens count, and which document each is in."""

import math
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np

from lossd.inputs.arrays import Integer
from lossd.inputs.documents import TokenIds, TokenNonNegative
from lossd.inputs.names import name_at
from lossd.inputs.records import Shape, per_record
from lossd.inputs.roles import Kind, Role
from lossd.inputs.shift import predicted_labels, shifted
from lossd.inputs.tokens import Layout, TokenLabels
from lossd.kernel.blocks import Array, Floats
from lossd.operations.evaluations.base import Evaluation
from lossd.reports.records import Clusters

_PER_TOKEN_OR_DOCUMENT = ("weights", "frequencies", "groups", "clusters", "ids")


class Tokens(NamedTuple):
    """Each array is flat, with a value for every token that was sent."""

    labels: Floats | None
    is_labelled: Array
    """Not ignored or skipped."""
    is_predicted: Array
    """Not the first of a shifted sequence."""
    has_weight: Array

    @property
    def is_present(self) -> Array:
        flags: Array = self.is_labelled & self.is_predicted
        return flags

    @property
    def is_counted(self) -> Array:
        flags: Array = self.is_present & self.has_weight
        return flags


class TokenRecords(Evaluation):
    labels: TokenLabels | None = None
    """Each token's id."""
    ignore_index: Integer = -100
    """The label that leaves a token out."""
    skip_unlabelled: bool = False
    """Leave out the tokens whose label is empty, and count them in `skipped`."""
    shift: Annotated[bool, Role(Kind.FLAG, links_rows=True)] = False
    """Score the logits at t against label t + 1, as a causal model's output needs. Every other
    field goes with the labels."""
    weights: TokenNonNegative | None = None  # type: ignore[assignment]
    """How much each token or document matters, relative to the others. 0 leaves it out."""
    ids: TokenIds | None = None  # type: ignore[assignment]
    """Each token's or document's name, for the list of the worst."""

    def counted(self, field: str) -> Array | None:
        tokens, shape = self._tokens, self._layout.shape
        flags = tokens.is_predicted & tokens.has_weight if field == "labels" else tokens.is_counted
        return (shifted(flags, shape) if field == "logits" and self.shift else flags).reshape(shape)

    @cached_property
    def _layout(self) -> Layout:
        raise NotImplementedError

    @cached_property
    def _aligned(self) -> TokenRecords:
        """This request, with the fields that every report shares in the shape of its records."""
        layout = self._layout

        def aligned(column: Any, field: str) -> Any:
            if isinstance(column, dict):
                return {name: aligned(each, field) for name, each in column.items()}
            return None if column is None else layout.aligned(column, field)

        update = {field: aligned(getattr(self, field), field) for field in _PER_TOKEN_OR_DOCUMENT}
        return self.model_copy(update=update)

    @cached_property
    def _tokens(self) -> Tokens:
        shape, request = self._layout.shape, self._aligned
        labels = None if self.labels is None else self._layout.flat(self.labels, "labels")
        is_labelled = has_weight = every = np.ones(math.prod(shape), np.bool_)
        if labels is not None:
            is_labelled = (labels != self.ignore_index) & ~(np.isnan(labels) & self.skip_unlabelled)
        for field in ("weights", "frequencies"):
            if (factor := getattr(request, field)) is not None:
                has_weight = has_weight & per_record(factor != 0, field, shape)
        is_predicted = predicted_labels(shape).ravel() if self.shift else every
        return Tokens(labels, is_labelled, is_predicted, has_weight)

    def _loose_ends(self) -> tuple[str | None, str | None]:
        """The documents that a shifted flat list starts and ends in, should it be part of more."""
        if not self.shift or len(self._layout.shape) > 1:
            return None, None
        documents, tokens = self._documents(), self._tokens
        is_first_lost = tokens.is_labelled[0] and tokens.has_weight[0]
        first = name_at(documents, 0) if is_first_lost else None
        return first, name_at(documents, documents.size - 1)

    def _documents(self) -> Any:
        return next(iter(self._group_columns().values()), np.zeros(1))

    def _cluster_field(self) -> str | None:
        return next((x for x in ("clusters", "groups") if getattr(self, x) is not None), None)

    def _clusters(self, shape: Shape) -> Clusters:
        """The documents: the groups, or else the rows. A flat list is one document."""
        if self.clusters is not None:
            return super()._clusters(shape)
        size, rows = math.prod(shape), self._layout.documents
        if self.groups is None and rows is not None:
            clusters = Clusters(rows.rows())
        elif self.groups is None and size > shape[0]:
            clusters = Clusters.of_items(shape[0], size)
        else:
            clusters = Clusters.named(self._documents(), size, shape[0])
        return clusters._replace(may_be_runs=True)
