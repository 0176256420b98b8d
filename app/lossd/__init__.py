"""Exact, fast losses, likelihoods and information measures.

>>> import lossd
>>> lossd.losses.squared_error(labels=[2, 4], predictions=[3, 4])["cost"]
0.5

`losses`, `information`, `estimates`, `evaluations` and `files` answer in this process. `Client` and
`AsyncClient` ask a service for the same answers. Every refusal is an `Error`.
"""

# They load on first use, because `lossd serve` must set BLAS's threads before NumPy loads.
lazy from lossd import estimates, evaluations, files, information, losses
lazy from lossd.client.clients import AsyncClient, Client
lazy from lossd.errors import Error

__version__ = "0.2.0"

__all__ = [
    "AsyncClient",
    "Client",
    "Error",
    "__version__",
    "estimates",
    "evaluations",
    "files",
    "information",
    "losses",
]
