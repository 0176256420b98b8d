"""Exact, fast losses, likelihoods and information measures.

>>> import lossd
>>> lossd.losses.squared_error(labels=[2, 4], predictions=[3, 4])["cost"]
0.5

`losses`, `information`, `estimates`, `evaluations` and `files` answer in this process. `Client` and
`AsyncClient` ask a service for the same answers. Every refusal is an `Error`.
"""

from importlib import import_module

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

_CLASSES = {"Error": "errors", "Client": "client.clients", "AsyncClient": "client.clients"}


# Names load on first use, because `lossd serve` must set BLAS's threads before NumPy loads.
def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'lossd' has no attribute {name!r}")
    module = import_module(f"lossd.{_CLASSES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _CLASSES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
