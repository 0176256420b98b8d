"""A busy service is waited for, within bounds, and a stranger's answer is not taken for one."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest

import lossd
from lossd.formats.bundle import write_bundle
from lossd.formats.registry import BUNDLE
from tests.library.samples import refused

REQUEST = {"labels": [1], "predictions": [3]}


def busy(wait, status=503):
    headers = {"content-type": "application/problem+json", "retry-after": wait}
    return httpx.Response(status, headers=headers, json={"detail": "No room."})


def answered():
    content = b"".join(write_bundle({"cost": 4.0}))
    return httpx.Response(200, headers={"content-type": BUNDLE}, content=content)


def scripted(responses, requests, client=lossd.Client, **options):
    def respond(request):
        requests.append(request)
        return responses.pop(0)

    return client("http://lossd.test/prefix", transport=httpx.MockTransport(respond), **options)


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("lossd.client.clients.time.sleep", (taken := []).append)
    return taken


def test_retry_after_is_honoured(pauses):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    client = scripted([busy("2"), busy(date, 429), answered()], requests := [])
    assert client.losses.squared_error(**REQUEST) == {"cost": 4}
    assert pauses == [2, pytest.approx(40, abs=10)]
    assert len({request.content for request in requests}) == 1
    assert requests[0].url.path == "/prefix/v1/losses/squared-error"


def test_the_async_client_waits_too():
    client = scripted([busy("0"), answered()], [], lossd.AsyncClient)
    assert asyncio.run(client.losses.squared_error(**REQUEST)) == {"cost": 4}


@pytest.mark.parametrize(("wait", "tries"), [("1", 3), ("3600", 1), ("soon", 1), ("-1", 1)])
def test_waiting_is_bounded(pauses, wait, tries):
    client = scripted([busy(wait) for _ in range(9)], requests := [], retries=2)
    assert str(refused(client.losses.squared_error, **REQUEST)) == "No room."
    assert (len(requests), len(pauses)) == (tries, tries - 1)


@pytest.mark.parametrize("status", [200, 302, 404, 502])
def test_another_servers_page_is_no_answer(status):
    client = scripted([httpx.Response(status, html="<p>Hello</p>")], [])
    assert f"{status} " in str(refused(client.losses.squared_error, **REQUEST))


def test_a_bad_url_or_key_is_refused_without_showing_the_key():
    for url in ("localhost:8000", "ftp://lossd.test", "http://"):
        assert "http://" in str(refused(lossd.Client, url))
    assert "secret" not in str(refused(lossd.Client, api_key="secret\nsecret"))


def test_a_client_has_the_families_and_no_other_attribute():
    client = scripted([], [])
    assert (hasattr(client, "losses"), hasattr(client, "loses")) == (True, False)
