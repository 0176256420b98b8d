"""What a loss function is asked for, and what it gives."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, Protocol

from lossd.kernel.blocks import Array, Floats

Output = Literal["losses", "gradients", "hessians", "probabilities"]
Wanted = Collection[Output | Literal["unclipped"]]
"""With "unclipped", a loss that has a floor on probabilities is computed without it."""


class Terms(NamedTuple):
    """A loss's results for a block. What was not asked for is None."""

    losses: Floats
    gradients: Floats | None = None
    hessians: Floats | None = None
    probabilities: Floats | None = None
    clipped: Array | None = None
    """Where the floor on probabilities changed the loss."""

    def scaling(self) -> list[Floats]:
        """The arrays that a weight or a unit scales."""
        return [x for x in (self.losses, self.gradients, self.hessians) if x is not None]


class Loss(Protocol):
    def __call__(self, labels: Floats, scores: Floats, /, wanted: Wanted) -> Terms:
        """The terms of a block of records, in nats and unweighted."""


@dataclass(frozen=True)
class CrossEntropy:
    """The two forms of one cross-entropy. Calling it gives the loss that suits the scores."""

    from_logits: Callable[..., Terms]
    from_probabilities: Callable[..., Terms]

    def __call__(
        self,
        is_logits: bool,
        epsilon: float,
        smoothing: float = 0.0,
        class_weights: Floats | None = None,
    ) -> Loss:
        form = self.from_logits if is_logits else partial(self.from_probabilities, epsilon=epsilon)
        return partial(form, smoothing=smoothing, class_weights=class_weights)


def floor_for(wanted: Wanted, epsilon: float) -> float:
    return 0.0 if "unclipped" in wanted else epsilon
