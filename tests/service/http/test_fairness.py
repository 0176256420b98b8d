"""What a worker goes on serving while some work does not finish. Nothing here is timed."""

import json
from contextlib import ExitStack, contextmanager

import pytest

from lossd.service.http.admission import INSTANT, QUICK
from tests.service.process.traffic import (
    LARGE,
    LONG,
    PATH,
    SMALL,
    Upload,
    assert_scored,
    connect,
    hooked,
    in_flight,
    metric,
)
from tests.support import Server, assert_close, call, wait_until

# A squared error claims to take as many seconds as its label says. It and `describe` add a byte
# to one file when they start, and do not finish while another exists.
HOOK = """
import pathlib, time
from typing import get_type_hints
from lossd.operations.catalogue import OPERATIONS

folder = pathlib.Path(__file__).parent

def hold(operation):
    def run(self, finish=operation.run):
        with (folder / "started").open("a") as started:
            started.write(".")
        while (folder / "held").exists():
            time.sleep(0.01)
        return finish(self)
    run.__annotations__ = get_type_hints(operation.run)
    operation.run = run

by_name = {operation.path.rpartition("/")[2]: operation for operation in OPERATIONS}
by_name["squared-error"].estimated_seconds = lambda self: float(self.labels[0])
hold(by_name["squared-error"])
hold(by_name["describe"])
"""
HELD = "/v1/losses/squared-error"


def taking(seconds):
    return json.dumps({"labels": [seconds], "predictions": [seconds + 2]}).encode()


LONG_WORK = taking(2 * QUICK.seconds)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hook")


@pytest.fixture(scope="module")
def worker(folder):
    with Server(wrapper=hooked(folder, HOOK), queue_seconds=600) as server:
        yield server


@contextmanager
def unfinished(worker, folder, body, path=HELD):
    """A request that is being computed until the block ends. It must then be answered."""
    (folder / "started").write_text("")
    (folder / "held").touch()
    with connect(worker) as connection:
        try:
            request = Upload(connection, body, path).finish()
            wait_until((folder / "started").read_text)
            yield
        finally:
            (folder / "held").unlink()
        assert request.response().status_code == 200


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (taking(0).ljust(len(LONG)), HELD),
        (LONG_WORK, HELD),
        (taking(2 * INSTANT.seconds), HELD),
        (b'[{"y": 1}]', "/v1/files/describe"),
    ],
    ids=["a long body", "a small body with long work", "quick work that is not", "describe"],
)
def test_unfinished_work_holds_up_no_lesser_request(worker, folder, body, path):
    with unfinished(worker, folder, body, path):
        assert worker.client.get("/healthz").is_success
        for lesser in (SMALL, LARGE):
            assert_scored(worker.client.post(PATH, content=lesser))
        points = {"features": [1, 2, 3, 4], "labels": [3, 5, 7, 9]}
        fit = call(worker.client, "estimates/linear-regression", **points)
        assert_close(fit["coefficients"], [2])


def test_long_work_waits_its_turn_and_is_dropped_if_its_client_goes(worker, folder):
    with ExitStack() as connections:
        leaving, staying = (connections.enter_context(connect(worker)) for _ in range(2))
        with unfinished(worker, folder, LONG_WORK):
            Upload(leaving, LONG_WORK, HELD).finish()
            waiting = Upload(staying, LONG_WORK, HELD).finish()
            wait_until(lambda: in_flight(worker) == 3)
            leaving.close()
            wait_until(lambda: metric(worker, "requests_total", path=HELD, status="499") == 1)
            assert (folder / "started").read_text() == "."
        assert waiting.response().json()["cost"] == 4
    assert (folder / "started").read_text() == ".."
