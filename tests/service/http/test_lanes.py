"""What a lane turns away, shown with no server and no clock."""

import asyncio
import json

import pytest

from lossd.errors import BusyError, TooLargeError
from lossd.library.families import FAMILIES
from lossd.limits import UNLIMITED
from lossd.service.http.admission import INSTANT, Admission, Allowance
from lossd.service.http.exchange import Exchange, Watchdog
from lossd.service.http.pipeline import Pipeline
from lossd.service.settings import MIB, Settings

PIPELINE = Pipeline(FAMILIES["evaluations"]["binary"])


def answer(body, media_type, allowance):
    formats = PIPELINE.negotiate(media_type, b"", b"")
    return json.loads(b"".join(PIPELINE.answer(body, b"", formats, allowance)[0]))


def test_a_text_table_is_never_read_on_the_event_loop():
    request = b"labels,logits\n1,0\n", b"text/csv"
    assert answer(*request, Allowance(UNLIMITED, 1, is_on_loop=False))["count"] == 1
    with pytest.raises(TooLargeError, match="too long to read"):
        answer(*request, Allowance(UNLIMITED, 1, is_on_loop=True))


def test_work_that_is_estimated_to_outlast_its_lane_is_not_begun():
    request = b'{"labels": [1], "models": {"m": {"logits": [0]}}}', b"application/json"
    assert answer(*request, Allowance(UNLIMITED, 1, is_on_loop=True))["count"] == 1
    with pytest.raises(TooLargeError, match="too long for its lane"):
        answer(*request, Allowance(UNLIMITED, 0, is_on_loop=True))


def test_a_chunked_body_is_turned_away_once_it_outgrows_the_room_that_is_left():
    async def receive_beside(held, mebibytes):
        admission = Admission(Settings(queue_bytes=40 * MIB), lambda _: None)
        admission.lane_for(40 * MIB).bodies.add(held)
        pieces = [*[{"body": bytes(INSTANT.body_bytes), "more_body": True}] * (2 * mebibytes), {}]

        async def receive():
            return {"type": "http.request", **pieces.pop(0)}

        return await Exchange(receive, None, admission, Watchdog(60)).receive_body(None, UNLIMITED)

    assert len(asyncio.run(receive_beside(4 * MIB, 36))) == 36 * MIB
    with pytest.raises(BusyError):
        asyncio.run(receive_beside(4 * MIB, 37))
