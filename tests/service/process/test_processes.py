import os
import signal
import socket
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.service.process.traffic import (
    LARGE,
    PATH,
    SMALL,
    Upload,
    assert_scored,
    connect,
    hooked,
    in_flight,
    kill,
    metric,
    upload,
    workers,
)
from tests.support import Server, has_ended, refusal, wait_until


def fresh_post(server):
    """On a new connection, since a kept one may belong to a worker that has gone."""
    return httpx.post(server.url + PATH, content=SMALL, trust_env=False)


def is_refusing(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_a_killed_worker_is_replaced_and_its_counts_live_on():
    with Server(workers=2) as server:
        server.client.headers["connection"] = "close"
        server.client.get("/healthz")
        first, second = workers(server, 2)
        # With one worker paused, the other must take every connection.
        for paused, count in ((first, 3), (second, 4)):
            paused.suspend()
            for _ in range(count):
                assert_scored(fresh_post(server))
            wait_until(lambda: in_flight(server) == 0)
            paused.resume()
        assert metric(server, "requests_total", status="200") == 7

        second.suspend()
        with upload(server, LARGE):
            second.resume()
            kill(first)
        assert first not in workers(server, 2)
        assert metric(server, "workers") == 2
        assert in_flight(server) == 0

        second.suspend()
        assert_scored(fresh_post(server))
        wait_until(lambda: in_flight(server) == 0)
        second.resume()
        assert metric(server, "requests_total", status="200") == 8
        assert metric(server, "records_total", path=PATH) == 32
        assert metric(server, "request_duration_seconds_bucket", le="+Inf") == 8


@pytest.mark.parametrize("count", [1, 2])
def test_sigterm_fails_readiness_finishes_accepted_requests_and_exits_0(count):
    with Server(workers=count, drain_seconds=3, stall_seconds=60) as server:
        running = workers(server, count)
        assert server.client.get("/readyz").status_code == 200
        server.client.headers["connection"] = "close"
        with upload(server, LARGE) as accepted:
            server.process.terminate()
            wait_until(lambda: server.client.get("/readyz").status_code == 503)
            assert_scored(fresh_post(server))
            wait_until(lambda: is_refusing(server))
            assert_scored(accepted.finish().response())
        assert server.process.wait(60) == 0
        assert not any(worker.is_running() for worker in running)


def test_a_kept_connection_is_served_and_told_to_close_while_the_service_drains():
    with Server(drain_seconds=3) as server, connect(server) as kept:
        assert "connection" not in Upload(kept, SMALL).finish().response().headers
        server.process.terminate()
        wait_until(lambda: "connection" in server.client.get("/healthz").headers)
        kept.request("POST", PATH, SMALL)
        response = kept.getresponse()
        assert (response.status, response.headers["connection"]) == (200, "close")
        response.close()


def test_an_unfinished_request_cannot_hold_up_the_exit():
    with Server(shutdown_seconds=1, stall_seconds=600) as server, upload(server, LARGE) as late:
        server.process.terminate()
        refusal(late.response(), 503)
        assert server.process.wait(60) == 0


def test_an_endless_computation_cannot_hold_up_the_exit(tmp_path):
    marker = tmp_path / "computing"
    patched = hooked(
        tmp_path,
        "import pathlib, time\n"
        "from lossd.service.http.pipeline import Pipeline\n"
        f"Pipeline.answer = lambda *_: (pathlib.Path({str(marker)!r}).touch(), time.sleep(90))\n",
    )
    with Server(wrapper=patched, shutdown_seconds=1) as server, upload(server, LARGE) as endless:
        endless.finish()
        wait_until(marker.exists)
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_workers_end_when_their_supervisor_is_killed():
    with Server(workers=2) as server:
        running = workers(server, 2)
        server.process.kill()
        try:
            wait_until(lambda: all(map(has_ended, running)), 30)
        finally:
            for worker in running:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
        assert is_refusing(server)


def test_it_serves_without_what_windows_lacks_and_loads_pyarrow_only_for_a_table(tmp_path):
    code = (
        "import os, signal, sys\n"
        "sys.modules.update(dict.fromkeys(['uvloop', 'pyarrow']))\n"
        "del os.getpgid, signal.SIGHUP\n"
    )
    with Server(wrapper=hooked(tmp_path, code)) as server:
        for body in (SMALL, LARGE):
            assert_scored(server.client.post(PATH, content=body))
        assert metric(server, "workers") == 1


def test_an_interrupt_exits_0():
    with Server() as server:
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux")
def test_on_one_cpu_the_default_is_one_process():
    cpu = str(min(os.sched_getaffinity(0)))
    with Server(wrapper=("taskset", "-c", cpu, "env", "-u", "LOSSD_WORKERS")) as server:
        assert psutil.Process(server.process.pid).children() == []
