import pytest
from hypothesis import HealthCheck, settings

from tests.support import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    """An httpx client of a real `lossd serve` with the default settings."""
    return server.client
