"""A worker with room for one large body, and clients that fill it, stall or leave."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from select import select

import psutil
import pytest

from tests.service.process.traffic import (
    LARGE,
    LONG,
    PATH,
    SMALL,
    Upload,
    assert_scored,
    batch,
    connect,
    in_chunks,
    in_flight,
    log_entries,
    metric,
    upload,
)
from tests.support import Server, refusal, wait_until

# Its answer is far larger than the buffers of two sockets.
HUGE = batch(1_000_000)


@pytest.fixture(scope="module")
def patient():
    with Server(queue_bytes=len(LARGE), queue_seconds=0.05, stall_seconds=600) as server:
        yield server


@pytest.fixture(scope="module")
def impatient():
    with Server(queue_bytes=len(LARGE), queue_seconds=0.05, stall_seconds=1) as server:
        yield server


def assert_has_room(server):
    wait_until(lambda: in_flight(server) == 0)
    assert metric(server, "held_bytes") == 0
    assert_scored(server.client.post(PATH, content=LARGE))


@contextmanager
def unread_answer(server):
    """A connection whose answer has begun to arrive."""
    with connect(server) as connection:
        Upload(connection, HUGE).finish()
        assert connection.sock.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
        yield connection.sock


@pytest.mark.parametrize("framing", [bytes, in_chunks])
def test_a_full_worker_says_503_to_large_requests_and_serves_the_rest(patient, framing):
    with upload(patient, LARGE) as holder:
        response = patient.client.post(PATH, content=framing(LARGE))
        refusal(response, 503)
        assert int(response.headers["retry-after"]) > 0
        assert_scored(patient.client.post(PATH, content=framing(SMALL)))
        assert patient.client.get("/readyz").status_code == 200
        assert_scored(holder.finish().response())
    assert_has_room(patient)


def test_a_waiting_request_is_served_when_room_appears():
    with (
        Server(queue_bytes=len(LARGE), queue_seconds=600, stall_seconds=600) as server,
        ThreadPoolExecutor() as threads,
        upload(server, LARGE) as holder,
    ):
        waiter = threads.submit(server.client.post, PATH, content=LARGE)
        wait_until(lambda: in_flight(server) == 2)
        assert_scored(holder.finish().response())
        assert_scored(waiter.result())


def test_one_unread_answer_holds_back_nothing(patient):
    with unread_answer(patient):
        for body in (SMALL, LARGE, LONG):
            assert_scored(patient.client.post(PATH, content=body))


def test_unread_answers_hold_back_only_their_own_lane_until_their_clients_leave(patient):
    with unread_answer(patient), unread_answer(patient):
        refusal(patient.client.post(PATH, content=LONG), 503)
        assert_scored(patient.client.post(PATH, content=LARGE))
    assert_has_room(patient)


@pytest.mark.parametrize("framing", [bytes, in_chunks])
def test_a_full_lane_does_not_hold_back_a_quicker_one(patient, framing):
    with upload(patient, LONG):
        refusal(patient.client.post(PATH, content=framing(LONG)), 503)
        assert_scored(patient.client.post(PATH, content=framing(LARGE)))
    assert_has_room(patient)


@pytest.mark.parametrize("body", [SMALL, LARGE], ids=["small", "large"])
def test_a_client_that_hangs_up_frees_its_place(patient, body):
    before = metric(patient, "requests_total", status="499")
    with upload(patient, body):
        pass
    assert_has_room(patient)
    assert metric(patient, "requests_total", status="499") == before + 1


@pytest.mark.parametrize("body", [SMALL, LARGE], ids=["small", "large"])
def test_a_stalled_upload_gets_408_and_frees_its_place(impatient, body):
    with connect(impatient) as connection:
        refusal(Upload(connection, body).response(), 408)
        assert_has_room(impatient)


def test_a_trickle_counts_as_a_stall(impatient):
    with connect(impatient) as connection:
        connection.request("POST", PATH, b"{", {"Content-Length": len(LARGE)})

        def is_answered():
            if select([connection.sock], [], [], 0)[0]:
                return True
            connection.send(b" ")
            return False

        wait_until(is_answered)
        assert connection.getresponse().status == 408


def test_a_stalled_download_frees_its_place_and_its_connection(impatient):
    worker = psutil.Process(impatient.process.pid)
    with unread_answer(impatient) as reader:
        peer = reader.getsockname()
        wait_until(lambda: all(each.raddr != peer for each in worker.net_connections()), 20)
        assert_has_room(impatient)
    assert not any("traceback" in entry for entry in log_entries(impatient))
