"""Maximum likelihood and Bayesian estimates, with their uncertainty."""

from lossd.library.functions import publish

publish(globals())
