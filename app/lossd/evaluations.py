"""Reports that say how good each model is, and whether one is really better."""

from lossd.library.functions import publish
from lossd.operations.evaluations import EVALUATIONS

publish(globals(), EVALUATIONS)
