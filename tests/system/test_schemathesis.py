import sys
from pathlib import Path

from tests.service.process.traffic import metric
from tests.support import Server
from tests.system.tools import run

# Not positive_data_acceptance: no schema can say that two arrays must have the same length.
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def test_generated_requests_get_no_500_and_no_answer_outside_the_schema(tmp_path):
    with Server() as server:
        run(
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
            f"--checks={','.join(CHECKS)}",
            "--phases=examples,coverage,fuzzing",
            "--max-examples=20",
            "--seed=1",
            "--suppress-health-check=all",
            cwd=tmp_path,
        )
        assert metric(server, "requests_total", status="200") > 0
        assert metric(server, "requests_total", status="422") > 0
