"""Fresh servers on their own cores: start one, call it, read its memory, stop it."""

import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil

from benchmarks.calls import BenchmarkError, Call, Reply

ROOT = Path(__file__).resolve().parent.parent
SOURCES = os.pathsep.join(map(str, [ROOT, ROOT / "app"]))
HOST = "127.0.0.1"
CORES = sorted(os.sched_getaffinity(0))
CLIENT_CORE = CORES[-1]
PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Service:
    name: str
    venv: str
    command: str
    """A program in the virtual environment with its arguments, to which the port is added."""
    ready_path: str = "/readyz"
    cores: int = 1
    grace: float = 0
    """Seconds to exit in before it is killed. A wait adds up over hundreds of servers."""

    @property
    def folder(self) -> Path:
        return ROOT / f".venv-{self.venv}"

    @property
    def installed(self) -> bool:
        return (self.folder / "installed").exists()


LOSSD = Service("lossd", "bench", "lossd serve --port")


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    pid: int

    def attempt(self, call: Call) -> Reply:
        """One call on a new connection, whatever its status."""
        with closing(HTTPConnection(HOST, self.port, timeout=PATIENCE)) as connection:
            connection.connect()
            start = time.perf_counter()
            # A server may refuse and hang up before it has read the body; the reply is still there.
            with suppress(BrokenPipeError, ConnectionResetError):
                method = "POST" if call.body else "GET"
                connection.request(method, call.path, call.body or None, call.headers)
            response = connection.getresponse()
            body = response.read()
            return Reply(response.status, response.headers, body, time.perf_counter() - start)

    def send(self, call: Call) -> Reply:
        reply = self.attempt(call)
        if reply.status != call.status:
            raise BenchmarkError(
                f"{self.name} answered {call.path} with {reply.status}, not {call.status}: "
                f"{reply.body[:500]!r}"
            )
        return reply

    def memory(self, *, peak: bool = False) -> int:
        """Resident bytes of all its processes, now or at the highest that Linux saw for each."""
        field = "VmHWM" if peak else "VmRSS"
        pids = [self.pid, *(each.pid for each in psutil.Process(self.pid).children(recursive=True))]
        statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in pids)
        return 1024 * sum(map(int, re.findall(rf"{field}:\s*(\d+) kB", statuses)))


@contextmanager
def running(service: Service) -> Iterator[Server]:
    port = _free_port()
    cores = ",".join(map(str, CORES[: service.cores]))
    program, *arguments = service.command.split()
    command = ["taskset", "-c", cores, service.folder / "bin" / program, *arguments, str(port)]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        # Nothing else is inherited, so that no variable of the caller's tunes a server.
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": SOURCES, "TMPDIR": folder}
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log, process_group=0
        )
        try:
            server = Server(service.name, port, process.pid)
            if not _becomes_ready(server, service.ready_path, process):
                raise BenchmarkError(f"{service.name} did not start:\n{Path(log.name).read_text()}")
            yield server
        finally:
            _stop(process, service.grace)


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def _becomes_ready(server: Server, path: str, process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError):
            if server.attempt(Call(path)).status == 200:
                return True
        time.sleep(0.02)
    return False


def _stop(process: subprocess.Popen[bytes], grace: float) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(grace)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
