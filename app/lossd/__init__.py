"""Exact, fast losses, likelihoods and information measures over HTTP."""

__version__ = "0.1.0"
