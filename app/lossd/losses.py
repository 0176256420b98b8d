"""Each record's loss, its gradient and its Hessian, and their weighted mean."""

from lossd.library.functions import publish
from lossd.operations.losses import LOSSES

publish(globals(), LOSSES)
