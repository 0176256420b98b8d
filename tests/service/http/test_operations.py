"""What an operator turns on: the key, CORS, a path prefix, and the metrics."""

import pytest

from tests.service.process.traffic import PATH, SMALL, assert_scored, metric, samples
from tests.support import Server, refusal

KEY = {"authorization": "Bearer open-sesame"}
ORIGIN = "https://app.example"
PREFIX = "/tools/lossd"


@pytest.fixture(scope="module")
def guarded():
    settings = {
        "cors_origins": "HTTPS://App.Example:443/, https://b.example",
        "root_path": f"{PREFIX}/",
    }
    # A key read from a file often ends in a newline.
    with Server(api_key="open-sesame\n", **settings) as server:
        yield server.client


@pytest.fixture(params=["", PREFIX], ids=["stripped", "kept"])
def prefix(request):
    return request.param


def preflight(client, origin):
    headers = {
        "origin": origin,
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization,content-type",
    }
    return client.options(PATH, headers=headers)


@pytest.mark.parametrize(
    "authorization",
    [b"", b"Bearer", b"Bearer open", b"Bearer open-sesame2", b"Basic open-sesame", b"Bearer \xff"],
)
def test_operations_and_metrics_need_the_key(guarded, prefix, authorization):
    for method, path in (("POST", PATH), ("GET", "/metrics")):
        response = guarded.request(method, prefix + path, headers={"authorization": authorization})
        refusal(response, 401)
        assert response.headers["www-authenticate"] == "Bearer"


def test_the_key_opens_them(guarded, prefix):
    assert_scored(guarded.post(prefix + PATH, content=SMALL, headers=KEY))
    assert "lossd_workers 1" in guarded.get(f"{prefix}/metrics", headers=KEY).text


def test_a_small_request_needs_the_key_with_no_cors_in_front():
    with Server(api_key="open-sesame") as server:
        refusal(server.client.post(PATH, content=SMALL), 401)
        assert_scored(server.client.post(PATH, content=SMALL, headers=KEY))


def test_no_other_spelling_of_a_path_avoids_the_key(guarded):
    for path in (PREFIX * 2 + PATH, PATH + "/", PATH + "%0A", PATH.replace("-", "%2D")):
        assert guarded.post(path, content=SMALL).status_code in (401, 404), path


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/docs", "/openapi.json"])
def test_probes_and_docs_need_no_key(guarded, prefix, path):
    assert guarded.get(prefix + path).status_code == 200


def test_the_spec_names_the_prefix(guarded, prefix):
    assert guarded.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": PREFIX}]


def test_a_listed_origin_may_send_the_key_and_read_refusals(guarded):
    allowed = preflight(guarded, ORIGIN)
    assert allowed.status_code == 200
    assert "authorization" in allowed.headers["access-control-allow-headers"]
    refused = guarded.post(PATH, headers={"origin": ORIGIN})
    assert refused.headers["access-control-allow-origin"] == ORIGIN
    assert refused.headers["access-control-expose-headers"] == "Retry-After"


def test_other_origins_may_not_and_by_default_none_may(guarded, client):
    for caller, origin in ((guarded, "https://other.example"), (client, ORIGIN)):
        posted = caller.post(PATH, content=SMALL, headers={"origin": origin, **KEY})
        for response in (preflight(caller, origin), posted):
            assert "access-control-allow-origin" not in response.headers


def test_metrics_count_requests_records_and_refusals():
    with Server(max_body_bytes=len(SMALL)) as server:
        for body in (SMALL, SMALL, b"{}", b"{", SMALL + b" "):
            server.client.post(PATH, content=body)
        for status, count in {"200": 2, "422": 1, "400": 1, "413": 1}.items():
            assert metric(server, "requests_total", path=PATH, status=status) == count
        for reason, count in {"invalid": 1, "unreadable": 1, "too_large": 1, "busy": 0}.items():
            assert metric(server, "refusals_total", reason=reason) == count
        assert metric(server, "records_total") == 8
        assert metric(server, "request_duration_seconds_count", path=PATH) == 5
        assert metric(server, "request_duration_seconds_sum", path=PATH) > 0


def test_callers_cannot_add_series(server):
    def series_after(word):
        server.client.post(f"/v1/losses/{word}")
        server.client.get(f"/{word}")
        server.client.post(PATH, params={word: 1}, json={word: 1})
        return [(sample.name, sample.labels) for sample in samples(server)]

    assert series_after("first") == series_after("second")
