"""Surprise, entropy and divergences between distributions."""

from lossd.library.functions import publish

publish(globals())
