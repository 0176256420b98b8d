"""The answers of the reports on language models."""

from typing import NotRequired, TypedDict

from lossd.inputs.arrays import Number
from lossd.operations.evaluations.answers import (
    Comparison,
    Histogram,
    ModelReport,
    Report,
    WorstRecord,
)
from lossd.operations.operation import described


@described
class Mean(TypedDict):
    mean: Number
    """The weighted mean over the tokens."""
    standard_error: NotRequired[Number]
    """Its cluster-robust standard error."""
    interval: NotRequired[list[Number]]
    """Its interval, `[low, high]`."""


@described
class Spread(Mean):
    quantiles: dict[str, Number]
    """By level, from `"0"` to `"1"`, by linear interpolation."""
    rms: NotRequired[float]
    """For `delta_p`, the root of the mean square."""


@described
class Divergence(TypedDict):
    kl: NotRequired[Spread]
    """KL(reference‖model) over the whole vocabulary."""
    same_top: NotRequired[Mean]
    """Whether the two models' likeliest token is the same. A tie goes to the lowest id."""
    delta_p: Spread
    """The model's probability of the actual token, less the reference's."""


@described
class Perplexities(TypedDict):
    perplexity_interval: NotRequired[list[Number]]
    """The perplexity's interval, `[low, high]`."""
    bits_per_byte: NotRequired[Number]
    """Where the tokens' bytes are known, the total loss in bits over the total length."""
    divergence: NotRequired[Divergence]
    """How a model other than the reference departs from it."""


@described
class TokenFigures(ModelReport, Perplexities):
    perplexity: Number
    """e to the cost in nats: the corpus's, not a mean of its documents'."""
    clipped: int
    """Always 0: no probability is raised to a floor here."""


@described
class TokenComparison(Comparison):
    perplexity_ratio: NotRequired[Number]
    """The model's perplexity over the reference's."""


@described
class TokensReport(Report):
    models: NotRequired[dict[str, TokenFigures]]
    """Each model's figures, by name."""
    comparisons: NotRequired[list[TokenComparison]]  # type: ignore[misc]
    """Each other model against the reference, token by token."""
    divergence_comparisons: NotRequired[list[Comparison]]
    """Each later candidate's `kl` against the first candidate's."""


@described
class DocumentFigures(ModelReport):
    bits_per_byte: Number
    """The cost in bits."""
    byte_perplexity: Number
    """e to the cost in nats."""
    word_perplexity: NotRequired[Number]
    """With `words`, e to the total loss in nats over the total of words."""


@described
class DocumentsReport(Report):
    models: NotRequired[dict[str, DocumentFigures]]
    """Each model's figures, by name."""


@described
class CompletionFigures(Perplexities):
    count: int
    """The model's tokens."""
    censored: int
    """Those at -9999. With any, the cost and the perplexity are bounds, and named so."""
    cost: NotRequired[Number]
    """The mean of −log p."""
    standard_error: NotRequired[Number]
    """The cost's standard error, with each choice as a cluster."""
    interval: NotRequired[list[Number]]
    """The cost's interval, `[low, high]`."""
    perplexity: NotRequired[Number]
    """e to the cost in nats."""
    cost_at_least: NotRequired[Number]
    """The cost if each censored token were as likely as its top list allows."""
    perplexity_at_least: NotRequired[Number]
    """e to that bound in nats."""
    entropy_at_least: Number
    """The least mean entropy that the top lists allow."""
    kl_at_least: NotRequired[Number]
    """A lower bound on the mean KL(reference‖model), over `kl_positions`."""
    kl_positions: NotRequired[int]
    """The positions at which the model and the reference had seen the same tokens."""
    worst: NotRequired[list[WorstRecord]]
    """The tokens of the largest loss. `label` is the token, and `id` its line's `custom_id`."""
    histogram: NotRequired[Histogram]
    """The finite losses."""


@described
class CompletionsReport(Report):
    models: NotRequired[dict[str, CompletionFigures]]
    """Each model's figures, by name."""
    comparisons: NotRequired[list[TokenComparison]]  # type: ignore[misc]
    """Against the reference, if all the models scored the same texts; not of a censored model."""
