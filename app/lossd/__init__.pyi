# Written by `make stubs`.
# ruff: noqa
# fmt: off

from lossd import losses as losses
from lossd import information as information
from lossd import estimates as estimates
from lossd import evaluations as evaluations
from lossd import files as files
from lossd.client.clients import AsyncClient as AsyncClient
from lossd.client.clients import Client as Client
from lossd.errors import Error as Error

__version__: str
