"""What the tuned protocol must still do as uvicorn's own does."""

import asyncio
import re
from functools import partial
from unittest.mock import Mock

import pytest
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


def connected():
    """A protocol on a mock connection, and the server's tasks."""
    transport = Mock(get_extra_info=lambda *_: None, is_closing=lambda: False)
    state = ServerState()
    protocol = ShortcutProtocol(
        stall_seconds=60, config=configured(), server_state=state, app_state={}
    )
    protocol.connection_made(transport)
    return protocol, transport, state.tasks


def posted(first_line=f"POST {PATH} HTTP/1.1", headers="host: lossd\r\n"):
    return f"{first_line}\r\n{headers}content-length: {len(SMALL)}\r\n\r\n".encode() + SMALL


@pytest.mark.parametrize(
    ("first_line", "headers", "start"),
    [
        (f"POST {PATH}?unit=bits HTTP/1.1", "host: a\r\n", b'HTTP/1.1 200 .*"cost":1.0,'),
        (f"POST {PATH}?unit=bits#a HTTP/1.1", "host: a\r\n", b'HTTP/1.1 200 .*"cost":1.0,'),
        (f"POST {PATH} HTTP/1.0", "host: a\r\nconnection: keep-alive\r\n", b".*connection: close"),
        (f"POST {PATH} HTTP/1.1", "", b"HTTP/1.1 400"),
        (f"POST {PATH} HTTP/1.1", "host: a\r\nhost: b\r\n", b"HTTP/1.1 400"),
        (f"PUT {PATH} HTTP/1.1", "host: a\r\n", b"HTTP/1.1 405"),
    ],
)
def test_a_head_means_what_it_does_to_uvicorn(first_line, headers, start):
    (answer,) = read_until_closed(posted(first_line, headers))
    assert re.match(start, answer, re.DOTALL)


def test_of_many_requests_in_a_packet_only_the_first_is_answered_at_once():
    async def main():
        protocol, transport, tasks = connected()
        protocol.data_received(posted() * 2)
        protocol.data_received(posted())  # It must wait its turn behind the second.
        return transport.writelines.call_count, len(tasks), len(protocol.pipeline)

    assert asyncio.run(main()) == (1, 1, 1)


@pytest.mark.parametrize("event", ["wait", "shutdown", "hang-up", "drain", "full", "closing"])
def test_a_request_that_cannot_be_answered_at_once_is_started(event):
    async def main():
        protocol, transport, tasks = connected()
        protocol.data_received(posted()[:-1])
        assert not tasks
        match event:
            case "wait":
                await asyncio.sleep(0.05)
            case "shutdown":
                protocol.shutdown()
            case "hang-up":
                protocol.connection_lost(OSError())
            case "drain":
                protocol.retire(1)
                protocol.data_received(posted()[-1:])
            case "closing":
                transport.is_closing = lambda: True
                protocol.data_received(posted()[-1:])
            case "full":
                protocol.pause_writing()
                protocol.data_received(posted()[-1:])
                protocol.resume_writing()
        return len(tasks), transport.writelines.called, transport.close.called

    assert asyncio.run(main()) == (1, False, False)


def test_a_url_that_uvicorn_refuses_is_not_answered():
    (answer,) = read_until_closed(posted(f"POST {PATH}?unit=bits{'&' * 70_000} HTTP/1.1"))
    assert answer.endswith(b"by a pattern, such as logit_*.")


def test_an_offer_to_upgrade_does_not_lose_the_shortcut():
    async def main():
        protocol, transport, tasks = connected()
        protocol.data_received(posted(headers="host: a\r\nconnection: upgrade\r\nupgrade: h2c\r\n"))
        return transport.writelines.call_count, len(tasks)

    assert asyncio.run(main()) == (1, 0)


def test_a_client_that_waits_to_be_told_to_continue_is_not_kept_waiting():
    async def main():
        protocol, _, tasks = connected()
        head = posted(headers="host: lossd\r\nexpect: 100-continue\r\n").removesuffix(SMALL)
        protocol.data_received(head)
        return len(tasks)

    assert asyncio.run(main()) == 1


def test_a_connection_that_keeps_asking_is_not_idle():
    async def main():
        protocol, transport, _ = connected()
        seen = protocol.headers
        protocol.data_received(posted())
        protocol._check_idle(seen)
        assert not transport.close.called
        protocol._check_idle(protocol.headers)
        assert transport.close.called

    asyncio.run(main())


def test_a_body_past_the_unread_limit_stops_the_reading_and_starts_its_request():
    async def after_receiving(size):
        protocol, transport, tasks = connected()
        head = f"POST {PATH} HTTP/1.1\r\nhost: lossd\r\ncontent-length: {size + 1}\r\n\r\n"
        protocol.data_received(head.encode() + bytes(size))
        return transport.pause_reading.called, bool(tasks)

    assert asyncio.run(after_receiving(MOST_UNREAD_BYTES)) == (False, False)
    assert asyncio.run(after_receiving(MOST_UNREAD_BYTES + 1)) == (True, True)
