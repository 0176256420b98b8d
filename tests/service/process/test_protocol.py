"""What the tuned protocol must still do as uvicorn's own does."""

import asyncio
import re
from functools import partial
from unittest.mock import Mock

import uvicorn
from uvicorn.server import ServerState

from lossd.service.application import create_app, create_metrics
from lossd.service.http.gateway import Gateway
from lossd.service.process.protocol import MOST_UNREAD_BYTES
from lossd.service.process.shortcut import ShortcutProtocol
from lossd.service.settings import Settings
from tests.service.process.traffic import PATH, SMALL
from tests.support import free_port

HEALTH = b"GET /healthz HTTP/1.1\r\nhost: lossd\r\n\r\n"


def configured():
    return uvicorn.Config(
        create_app(Settings(), create_metrics()),
        port=free_port(),
        http=partial(ShortcutProtocol, stall_seconds=60),
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=1,
    )


def read_until_closed(*requests):
    """What each of some connections receives, from a server that soon closes idle ones."""

    async def converse(port, request):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request)
        received = await asyncio.wait_for(reader.read(), 60)
        writer.close()
        return received

    async def main():
        server = uvicorn.Server(configured())
        serving = asyncio.create_task(server.serve())
        while not server.started:
            await asyncio.sleep(0.01)
        received = await asyncio.gather(
            *(converse(server.config.port, request) for request in requests)
        )
        server.should_exit = True
        await serving
        return received

    return asyncio.run(main())


def test_answers_are_whole_and_idle_connections_are_closed():
    silent, unfinished, pipelined, head = read_until_closed(
        b"", HEALTH[:-2], HEALTH * 3, b"HEAD / HTTP/1.1\r\nhost: lossd\r\n\r\n"
    )
    assert silent == unfinished == b""
    assert pipelined.count(b'\r\n\r\n{"status":"ok"}') == 3
    assert head.startswith(b"HTTP/1.1 200")
    assert head.endswith(b"\r\n\r\n")


def test_a_malformed_head_is_refused():
    for refused in read_until_closed(b"GET /healthz HTTP/1.1\r\n\r\n", b"\0\r\n\r\n"):
        assert refused.startswith(b"HTTP/1.1 400")
        assert refused.endswith(b"Invalid HTTP request received.")


def test_an_offer_to_upgrade_is_declined_for_each_of_many_pipelined_requests():
    offer = b"connection: Upgrade, HTTP2-Settings\r\nupgrade: h2c\r\nhttp2-settings: AAEAAEAA\r\n"
    offer += b"host: lossd\r\n"
    head = b"POST %b HTTP/1.1\r\n%bcontent-length: %d\r\n\r\n" % (PATH.encode(), offer, len(SMALL))
    tunnel = b"CONNECT /healthz HTTP/1.1\r\n%b\r\n" % offer
    answers, refused = read_until_closed((head + SMALL) * 1_200, tunnel)
    assert answers.count(b'"cost":0.693147') == 1_200
    assert refused.startswith(b"HTTP/1.1 405")


def test_a_small_success_needs_no_task_and_is_the_same_answer(monkeypatch):
    started, ordinary = [], Gateway.__call__

    async def spy(self, scope, receive, send):
        started.append(dict(scope["headers"])[b"name"])
        await ordinary(self, scope, receive, send)

    def request(name, body, more=b""):
        head = b"POST %b HTTP/1.1\r\nhost: lossd\r\nname: %b\r\n%b" % (PATH.encode(), name, more)
        return head + b"content-length: %d\r\n\r\n%b" % (len(body), body)

    monkeypatch.setattr(Gateway, "__call__", spy)
    plain, closing, refused = read_until_closed(
        request(b"plain", SMALL),
        request(b"closing", SMALL, b"connection: close\r\n"),
        request(b"refused", b"{}"),
    )
    assert sorted(started) == [b"closing", b"refused"]
    assert b'"cost":0.693147' in plain
    assert refused.startswith(b"HTTP/1.1 422")
    varying = re.compile(rb"(?<=date:).*|connection: close\r\n")
    assert varying.sub(b"", plain) == varying.sub(b"", closing)


def test_a_body_past_the_unread_limit_stops_the_reading_and_starts_its_request():
    async def after_receiving(size):
        transport, state = Mock(get_extra_info=lambda *_: None), ServerState()
        protocol = ShortcutProtocol(
            stall_seconds=60, config=configured(), server_state=state, app_state={}
        )
        protocol.connection_made(transport)
        head = f"POST {PATH} HTTP/1.1\r\nhost: lossd\r\ncontent-length: {size + 1}\r\n\r\n"
        protocol.data_received(head.encode() + bytes(size))
        return transport.pause_reading.called, bool(state.tasks)

    assert asyncio.run(after_receiving(MOST_UNREAD_BYTES)) == (False, False)
    assert asyncio.run(after_receiving(MOST_UNREAD_BYTES + 1)) == (True, True)
