"""The request that says what a file holds."""

from typing import Annotated, Any, ClassVar, Literal, NotRequired, TypedDict, cast

from lossd.inputs.arrays import Number, checked_by
from lossd.inputs.roles import Fields, Kind, Role
from lossd.operations.operation import Operation, described
from lossd.operations.suggestions import suggest


@described
class ColumnSummary(TypedDict):
    name: str
    """The name by which a query finds the column."""
    type: Literal["number", "boolean", "text", "list"]
    """What the cells that are not empty hold. Codes such as 007 are text."""
    distinct: int
    """How many different values it has. Lists are not compared, and give 0."""
    values: NotRequired[list[str]]
    """The values as the file writes them, most frequent first, if there are at most 100."""
    min: NotRequired[Number]
    """The least of its numbers."""
    max: NotRequired[Number]
    """The greatest of its numbers."""
    empty: int
    """The cells with no value. Among numbers or booleans, NaN and NA count as empty."""
    is_index: bool
    """Whether it has no name of its own, like the index that pandas saves."""


@described
class Suggested(TypedDict, total=False):
    kind: Literal["binary", "categorical", "regression", "tokens", "documents"]
    """The evaluation that suits the file. The other members are its query's fields."""
    labels: str
    """The column of true values."""
    positive_label: str
    """The label that counts as 1."""
    classes: list[str]
    """The classes that the scores' columns stand for."""
    probabilities: list[str]
    """A column or pattern of probabilities for each model."""
    logits: list[str]
    """A column or pattern of logits for each model."""
    predictions: list[str]
    """A column of predicted values for each model."""
    log_probabilities: list[str]
    """A column of the tokens' log-probabilities for each model."""
    log_likelihoods: list[str]
    """A column of the documents' log-likelihoods for each model."""
    kl: list[str]
    """A column of KL from the reference for each other model."""
    same_top: list[str]
    """For each other model, a column that says where its top token is the reference's."""
    reference: str
    """The model that the others are compared with."""
    bytes: str
    """The column of lengths in bytes."""
    words: str
    """The column of lengths in words."""
    groups: str
    """The column that names each record's group."""
    ids: str
    """The column that names each record."""


@described
class FileSummary(TypedDict):
    count: int
    """The number of data rows."""
    column_count: int
    """The number of columns."""
    columns: list[ColumnSummary]
    """The first 2,000 columns, in the file's order."""
    suggested: Suggested
    """What the file makes plain. A field with two plausible readings is left out."""


class DescribeFile(Operation):
    """The columns of a table, as the other operations read it, and the evaluation they suggest.

    Use it to choose the columns for a query. The body is the file itself.
    """

    path = "/v1/files/describe"
    summary = "Describe a table"
    example: ClassVar[dict[str, Any]] = {"text/csv": "label,p\ncat,0.9\ndog,0.2\ncat,0.7\n"}

    table: Annotated[Any, Role(Kind.TABLE), checked_by(lambda table: table, Any)]

    @classmethod
    def json_fields(cls) -> Fields:
        return {}

    def run(self) -> FileSummary:
        summary = dict(self.table)
        samples = summary.pop("samples")
        return cast(FileSummary, {**summary, "suggested": suggest(summary, samples)})
