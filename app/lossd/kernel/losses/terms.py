"""What a loss function is asked for, and what it gives."""

from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from lossd.kernel.blocks import Array, Floats

Output = Literal["losses", "gradients", "hessians", "probabilities"]
Wanted = Collection[Output]


class Terms(NamedTuple):
    """A loss's results for a block. What was not asked for is None, and was not computed."""

    losses: Floats
    gradients: Floats | None = None
    hessians: Floats | None = None
    probabilities: Floats | None = None
    clipped: Array | None = None
    """Where the floor on probabilities changed the loss."""

    def scaling(self) -> list[Floats]:
        """The arrays that a weight or a unit scales."""
        return [x for x in (self.losses, self.gradients, self.hessians) if x is not None]


Loss = Callable[..., Terms]
"""Called with a block of labels, one of scores, any other per-record arrays, and `wanted`."""
