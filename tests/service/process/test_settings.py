import socket
import subprocess

import pytest

from lossd.cli.main import main
from tests.support import LOSSD


@pytest.fixture
def complaint(monkeypatch, capsys):
    monkeypatch.setattr(
        "lossd.service.process.run.serve", lambda _: pytest.fail("the setting was taken")
    )

    def serve(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["serve", *arguments])
        assert stop.value.code == 2
        return capsys.readouterr().err

    return serve


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("PORT", "tcp://lossd:80", "valid integer"),
        ("WORKERS", "0", "greater than or equal to 1"),
        ("WORKERS", "257", "less than or equal to 256"),
        ("PORT", "-1", "greater than or equal to 0"),
        ("PORT", "65536", "less than or equal to 65535"),
        ("MAX_BODY_BYTES", "0", "greater than or equal to 1"),
        ("MAX_NUMBERS", "0", "greater than or equal to 1"),
        ("MAX_JSON_ANSWER_NUMBERS", "0", "greater than or equal to 1"),
        ("QUEUE_BYTES", "0", "greater than or equal to 1"),
        ("QUEUE_SECONDS", "-1", "greater than or equal to 0"),
        ("STALL_SECONDS", "0", "greater than 0"),
        ("STALL_SECONDS", "inf", "finite"),
        ("DRAIN_SECONDS", "-1", "greater than or equal to 0"),
        ("SHUTDOWN_SECONDS", "0", "greater than or equal to 1"),
        ("MAX_BODY_BYTES", "128MiB", "valid integer"),
        ("QUEUE_SECONDS", "nan", "finite"),
        ("LOG_LEVEL", "loud", "'warning'"),
        ("ACCESS_LOG", "perhaps", "boolean"),
        ("CORS_ORIGINS", "example.com", "such as https://example.com"),
        ("CORS_ORIGINS", "https://example.com/page", "such as https://example.com"),
        ("ROOT_PATH", "lossd", "such as /lossd"),
        ("API_KEY", "", "blank"),
        ("API_KEY", " \n", "blank"),
    ],
)
def test_a_bad_variable_is_named_with_its_cause(complaint, monkeypatch, name, value, cause):
    monkeypatch.setenv(f"LOSSD_{name}", value)
    (line,) = complaint().splitlines()
    assert line.startswith(f"lossd: LOSSD_{name} ")
    assert cause in line


def test_every_bad_option_is_named_without_its_value(complaint):
    text = complaint("--port", "open-sesame", "--workers", "0")
    assert "--port" in text
    assert "--workers" in text
    assert "sesame" not in text


def test_an_option_overrides_its_variable(monkeypatch):
    served = []
    monkeypatch.setattr("lossd.service.process.run.serve", served.append)
    monkeypatch.setenv("LOSSD_PORT", "1")
    monkeypatch.setenv("LOSSD_WORKERS", "3")
    main(["serve", "--port", "2"])
    assert [(each.host, each.port, each.workers) for each in served] == [("127.0.0.1", 2, 3)]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_port_in_use_is_a_failure(workers):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [LOSSD, "serve", "--workers", workers, "--port", str(taken.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert "address already in use" in result.stderr.lower()
