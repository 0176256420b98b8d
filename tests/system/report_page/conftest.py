import pytest


@pytest.fixture
def home(page, server):
    """The report page. An error in its scripts fails the test."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server.url)
    yield page
    assert not errors
