"""Each limit refuses before the allocation that it guards, which would not fit in this worker."""

import gzip

import psutil
import pytest

from lossd.service.settings import MIB
from tests.service.process.traffic import (
    LARGE,
    LONG,
    PATH,
    SMALL,
    assert_scored,
    batch,
    connect,
    in_chunks,
)
from tests.support import Server, refusal

BODY_LIMIT = 32 * MIB
NUMBER_LIMIT = 1_000_000
HEADROOM = 96 * MIB
GZIP = {"content-encoding": "gzip"}

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="caps another process's memory")


@pytest.fixture(scope="module")
def capped():
    limits = {"max_numbers": NUMBER_LIMIT, "max_json_answer_numbers": NUMBER_LIMIT // 2}
    with Server(max_body_bytes=BODY_LIMIT, **limits) as server:
        # This starts the lanes' threads, whose stacks would count against the cap.
        for body in (LARGE, LONG):
            assert_scored(server.client.post(PATH, content=body))
        worker = psutil.Process(server.process.pid)
        worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + HEADROOM,) * 2)
        yield server


@pytest.fixture(params=[bytes, in_chunks], ids=["declared", "chunked"])
def send(request, capped):
    return lambda body, headers=None: capped.client.post(
        PATH, content=request.param(body), headers=headers
    )


def too_large(response):
    return refusal(response, 413)["detail"]


def test_the_body_limit_is_exact(send):
    assert_scored(send(SMALL.ljust(BODY_LIMIT)))
    assert f"{BODY_LIMIT:,} bytes" in too_large(send(SMALL.ljust(BODY_LIMIT + 1)))


def test_a_body_larger_than_memory_is_refused(send):
    assert "bytes" in too_large(send(bytes(2 * HEADROOM)))


def test_a_declared_length_is_refused_before_any_of_the_body(capped):
    with connect(capped) as connection:
        connection.request("POST", PATH, headers={"Content-Length": 10**15})
        assert connection.getresponse().status == 413


def test_gzip_is_unpacked_up_to_the_limit_and_no_further(send):
    assert_scored(send(gzip.compress(SMALL.ljust(BODY_LIMIT), 1), GZIP))
    gigabyte = gzip.compress(b" " * MIB) * 1024
    assert "unpacked" in too_large(send(gigabyte, GZIP))


def test_the_count_limit_is_exact(send):
    assert_scored(send(batch(NUMBER_LIMIT // 2, include=[])))
    assert "numbers" in too_large(send(batch(NUMBER_LIMIT // 2 + 1, include=[])))


def test_more_numbers_than_fit_in_memory_are_refused(send):
    body = b'{"labels": [1], "logits": [%b0]}' % (b"0," * (BODY_LIMIT // 2 - 20))
    assert f"{NUMBER_LIMIT:,} numbers" in too_large(send(body))


def test_too_long_an_answer_is_refused_with_the_mend(send):
    assert "`include`" in too_large(send(batch(NUMBER_LIMIT // 2)))


@pytest.mark.parametrize(
    ("field", "opener"),
    [
        (b"logits", b"["),
        (b"logits", b'{"a":'),
        (b"include", b"["),
    ],
)
def test_endless_nesting_is_refused(send, field, opener):
    response = send(b'{"%b":%b' % (field, opener * (BODY_LIMIT // len(opener) - 20)))
    assert response.status_code in (400, 422)
    refusal(response, response.status_code)
