import logging
import sys

import pytest

from lossd.service.process.logs import JsonFormatter
from tests.service.process.traffic import PATH, log_entries
from tests.support import Server

SECRET = "confidential"


@pytest.mark.parametrize("access_log", [False, True])
def test_logs_are_json_with_no_request_data_and_list_requests_only_if_asked(access_log):
    options = {"access_log": True} if access_log else {}
    with Server(api_key=SECRET, log_level="debug", **options) as server:
        server.client.headers["authorization"] = f"Bearer {SECRET}"
        body = {"labels": [SECRET, "other"], "logits": [1, 2]}
        server.client.post(PATH, json=body, params={"positive_label": SECRET})
        server.client.post(PATH, json=body)
        server.client.post(PATH, content=SECRET)
        server.process.terminate()
        server.process.wait(60)
        assert SECRET not in server.log()
        entries = log_entries(server)
    assert all(entry.keys() >= {"time", "level", "pid", "message"} for entry in entries)
    statuses = [entry["status"] for entry in entries if entry.get("path") == PATH]
    assert statuses == ([200, 422, 400] if access_log else [])


def test_a_failure_is_logged_by_type_and_place_but_not_by_message():
    try:
        float(SECRET)
    except ValueError:
        record = logging.makeLogRecord({"levelname": "ERROR", "exc_info": sys.exc_info()})
    line = JsonFormatter().format(record)
    assert "ValueError" in line
    assert "test_logs.py" in line
    assert SECRET not in line
