"""Maximum likelihood and Bayesian estimates, with their uncertainty."""

from lossd.library.functions import publish
from lossd.operations.estimates import ESTIMATES

publish(globals(), ESTIMATES)
