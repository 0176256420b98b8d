"""Content types, encodings and problem documents."""

import gzip
import json
import math

import pytest

from lossd.service.http.problems import problem
from tests.support import answer, assert_close, refusal

PATH = "/v1/losses/binary-cross-entropy"
BODY = b'{"labels": [1], "logits": [0]}'


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (BODY, {}),
        (BODY, {"content-type": "text/plain; charset=utf-8"}),
        (BODY, {"content-type": "application/x-www-form-urlencoded"}),
        (BODY, {"content-type": "Application/JSON", "accept": "text/html, */*;q=0.8"}),
        (b"\xef\xbb\xbf\r\n" + BODY + b"\n", {}),
        (gzip.compress(BODY), {"content-encoding": "gzip"}),
        (gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]), {"content-encoding": "GZIP"}),
    ],
)
def test_json_as_clients_send_it(client, content, headers):
    assert_close(answer(client.post(PATH, content=content, headers=headers))["cost"], math.log(2))


@pytest.mark.parametrize(
    ("content", "headers", "status", "cause"),
    [
        (b"", {}, 400, "expecting an object"),
        (b"label,logit\n1,0", {}, 400, "Content-Type"),
        (BODY + b"\n" + BODY, {}, 400, "JSON Lines"),
        (BODY[:-4], {}, 400, "byte"),
        (BODY, {"content-encoding": "gzip"}, 400, "gzip"),
        (gzip.compress(BODY)[:-9], {"content-encoding": "gzip"}, 400, "gzip"),
        (BODY, {"content-encoding": "br"}, 415, "'br'"),
        (b"<a/>", {"content-type": "application/xml"}, 415, "application/json"),
    ],
)
def test_an_unreadable_body_is_refused_with_its_cause(client, content, headers, status, cause):
    assert cause in refusal(client.post(PATH, content=content, headers=headers), status)["detail"]


def test_a_repeated_key_is_refused(client):
    response = client.post(PATH, content=BODY[:-1] + b', "\\u006cogits": null}')
    assert refusal(response) == {"pointer": "/logits", "detail": "is given more than once"}


def test_options_in_the_query_are_never_ignored(client):
    assert answer(client.post(PATH + "?unit=bits", content=BODY))["cost"] == 1
    assert refusal(client.post(PATH + "?units=bits", content=BODY))["pointer"] == "/units"
    both = BODY[:-1] + b', "unit": "nats"}'
    assert "both" in refusal(client.post(PATH + "?unit=bits", content=both))["detail"]


def test_a_refusal_stays_small_whatever_the_body_holds(client):
    long = "\0" * 150
    models = {f"{long}{at}": {f"{long}{key}": 1 for key in range(9)} for at in range(30)}
    response = client.post("/v1/evaluations/binary", json={"labels": [1], "models": models})
    assert refusal(response)["detail"] == "is not a field here"
    assert len(response.json()["errors"]) <= 10
    keys = json.dumps({"models": dict.fromkeys(range(50_000))})
    assert "too many" in refusal(client.post("/v1/evaluations/binary", content=keys))["detail"]


def test_a_wrong_path_or_method_is_a_problem_document(client):
    assert "/docs" in refusal(client.post("/v1/losses/nothing", content=BODY), 404)["detail"]
    response = client.get(PATH)
    refusal(response, 405)
    assert response.headers["allow"] == "POST"


def test_a_problem_document_drops_what_would_make_it_large():
    faults = [{"pointer": f"/{at}", "detail": "x" * 1_000} for at in range(10)]
    body = problem(422, "x" * 5_000, faults).body
    assert len(body) < 4096
    assert json.loads(body)["errors"][0]["pointer"] == "/0"
