"""Surprise, entropy and divergences between distributions."""

from lossd.library.functions import publish
from lossd.operations.information import MEASURES

publish(globals(), MEASURES)
