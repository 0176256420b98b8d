"""Start uvicorn: alone, or as a supervisor of several workers."""

import multiprocessing
import os
import signal
import threading
from functools import partial
from multiprocessing.process import BaseProcess

import uvicorn
from starlette.types import ASGIApp
from uvicorn.server import HANDLED_SIGNALS
from uvicorn.supervisors import Multiprocess

from lossd.service.application import create_app, create_metrics
from lossd.service.http.metrics import MetricsTable
from lossd.service.process.logs import log_config
from lossd.service.process.shortcut import ShortcutProtocol
from lossd.service.process.tuning import tune_process
from lossd.service.process.workers import default_workers
from lossd.service.settings import Settings

# Longer than a load balancer keeps an idle connection (60 s is usual), so that it closes first.
_KEEP_ALIVE_SECONDS = 75
# The supervisor kills a worker that is silent for this long; a busy machine must not look dead.
_WORKER_SILENCE_SECONDS = 30


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        super().terminate_all()
        # Left open, these would take connections that no worker will ever accept.
        for listener in self.sockets:
            listener.close()


def serve(settings: Settings) -> None:
    workers = settings.workers or default_workers()
    protocol = partial(ShortcutProtocol, stall_seconds=settings.stall_seconds)
    config = uvicorn.Config(
        partial(_create_worker, settings, create_metrics(workers)),
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=workers,
        http=protocol,  # type: ignore[arg-type]
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=settings.access_log,
        log_config=log_config(settings.log_level),
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=_WORKER_SILENCE_SECONDS,
    )
    if workers > 1:
        _Supervisor(config, [config.bind_socket()]).run()
        return
    # Once it has shut down in good order, uvicorn raises the signal again. That is no failure,
    # and an ordinary exit would wait for a computation that has outlasted the shutdown.
    for number in HANDLED_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    uvicorn.Server(config).run()


def _create_worker(settings: Settings, metrics: MetricsTable) -> ASGIApp:
    app = create_app(settings, metrics)
    tune_process()
    if supervisor := multiprocessing.parent_process():
        threading.Thread(target=_end_with, args=[supervisor], daemon=True).start()
    return app


def _end_with(supervisor: BaseProcess) -> None:
    """A supervisor that is killed cannot stop its workers, and they would keep the port."""
    supervisor.join()
    signal.raise_signal(signal.SIGTERM)
