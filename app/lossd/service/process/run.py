"""Start uvicorn: alone, or as a supervisor of several workers."""

import os
import signal
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from lossd.service.application import create_app, create_metrics
from lossd.service.http.metrics import MetricsTable
from lossd.service.process.cpus import default_workers
from lossd.service.process.logs import log_config
from lossd.service.process.protocol import Protocol
from lossd.service.process.tuning import tune_process
from lossd.service.settings import Settings

# Longer than a load balancer keeps an idle connection (60 s is usual), so that it closes first.
_KEEP_ALIVE_SECONDS = 75
# The supervisor kills a worker that is silent for this long; a busy machine must not look dead.
_WORKER_SILENCE_SECONDS = 30
# The gateway's watchdog must end a stalled download, and count it, before its connection goes.
_UNREAD_OVER_STALL = 1.25


class _Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        super().terminate_all()
        # Left open, these would take connections that no worker will ever accept.
        for listener in self.sockets:
            listener.close()


def serve(settings: Settings) -> None:
    workers = settings.workers or default_workers()
    protocol = partial(Protocol, unread_seconds=settings.stall_seconds * _UNREAD_OVER_STALL)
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
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    uvicorn.Server(config).run()


def _create_worker(settings: Settings, metrics: MetricsTable) -> ASGIApp:
    app = create_app(settings, metrics)
    tune_process()
    return app
