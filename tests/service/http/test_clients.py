"""The habits of stock HTTP clients."""

import json
import socket
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from lossd.formats.registry import ARROW, JSON, NPZ
from lossd.service.settings import MIB
from tests.service.process.traffic import (
    LARGE,
    LONG,
    PATH,
    SMALL,
    assert_scored,
    connect,
    in_chunks,
)
from tests.support import Server, refusal, wait_until

FORM_FIELDS = "application/x-www-form-urlencoded"
# What Java's HttpClient and `curl --http2` send.
H2C = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": "AAEAAEAA"}


@pytest.fixture(scope="module")
def strict():
    with Server(max_body_bytes=MIB, stall_seconds=1) as server:
        yield server


@pytest.mark.parametrize("framing", [bytes, in_chunks])
def test_an_offer_of_http2_is_declined_and_the_body_is_read(client, framing):
    for body in (SMALL, LARGE, LONG):
        assert_scored(client.post(PATH, content=framing(body), headers=H2C))
    assert client.get("/healthz", headers=H2C).is_success


@pytest.mark.parametrize("framing", [bytes, in_chunks])
@pytest.mark.parametrize(("path", "status"), [(PATH, 413), ("/v1/nothing", 404)])
def test_urllib_reads_a_refusal_after_it_has_sent_everything(strict, framing, path, status):
    request = Request(strict.url + path, framing(bytes(32 * MIB)))
    with pytest.raises(HTTPError) as raised:
        build_opener(ProxyHandler({})).open(request)
    with raised.value as response:
        assert json.load(response)["status"] == status


def test_a_refused_body_is_not_read_for_ever(strict):
    with socket.create_connection(("127.0.0.1", strict.port)) as sender:
        head = f"POST {PATH} HTTP/1.1\r\nhost: lossd\r\ncontent-length: {10**15}\r\n\r\n"
        sender.sendall(head.encode())
        assert sender.recv(12) == b"HTTP/1.1 413"
        with pytest.raises(ConnectionError):
            wait_until(lambda: sender.sendall(bytes(1000)), 30)


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*", JSON),
        ("application/*", JSON),
        ("text/html", JSON),
        (f"{NPZ}, {JSON}", NPZ),
        (f"*/*, {NPZ}", NPZ),
        (f"{NPZ};q=0.5, */*", JSON),
        (f"{NPZ};q=0.5, application/*;q=0.6", JSON),
        (f"{NPZ};q=0.5, application/*;q=0.4, */*", NPZ),
        (f"{JSON};q=0, */*", ARROW),
        (f"{NPZ};q=0", JSON),
        (f"application/problem+json, {NPZ}", NPZ),
        (f"{JSON}; Q=0.1; v=2, {ARROW} ; q=0.2", ARROW),
        (f"{NPZ};q=high", JSON),
    ],
)
def test_accept(client, accept, expected):
    response = client.post(PATH, content=SMALL, headers={"accept": accept})
    assert response.headers["content-type"] == expected


@pytest.mark.parametrize(
    ("path", "media_type", "status"),
    [
        (PATH, "text/csv", 400),
        (PATH, FORM_FIELDS, 400),
        ("/v1/evaluations/binary?probabilities=p", FORM_FIELDS, 400),
        ("/v1/files/describe", FORM_FIELDS, 415),
    ],
)
def test_a_csv_whose_line_ends_curl_removed_is_told_the_option(client, path, media_type, status):
    response = client.post(path, content="labels,p1,0.50,0.2", headers={"content-type": media_type})
    assert "--data-binary" in refusal(response, status)["detail"]


def test_the_content_type_gives_a_text_file_its_charset(client):
    table = "labels,logits\nда,0\nнет,0\n".encode("koi8-r")
    headers = {"content-type": 'text/csv; Charset="KOI8-R"'}
    assert_scored(client.post(f"{PATH}?positive_label=да", content=table, headers=headers))
    headers = {"content-type": "application/json; charset=utf-8"}
    assert_scored(client.post(PATH, content=SMALL, headers=headers))


def test_too_long_a_url_is_told_the_mend(server):
    with connect(server) as connection:
        connection.request("POST", f"{PATH}?{'logits=z&' * 8_000}")
        assert b"by a pattern" in connection.getresponse().read()
