"""The web server's process: `python -m weathermcp.runtime.web HOST PORT WORKERS`."""

import gc
import multiprocessing.util
import os
import sys
from importlib import import_module
from wsgiref.types import WSGIApplication

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces

from weathermcp.core import stderr
from weathermcp.runtime import orphans

THREADS = 1024  # Started on demand. The caps on one key and on waiting callers stay well below it.
MAX_CONNECTIONS = 4096  # granian counts idle connections too.


def load_application() -> WSGIApplication:
    from django.urls import resolve

    from weathermcp.wsgi import application

    if master := multiprocessing.parent_process():
        orphans.stop_with(master.pid or os.getppid())
    # granian's workers leave without running `atexit`.
    multiprocessing.util.Finalize(None, stderr.flush, exitpriority=0)
    resolve("/mcp")  # Imports the views now, and not during the first call.
    import_module("weathermcp.gateway.recovery").keep_running()
    gc.freeze()  # What start-up made lives for good, so the collector need not keep walking it.
    gc.set_threshold(20_000)  # One forecast alone would set off a collection.
    return application


def run(host: str, port: int, workers: int) -> None:
    Granian(
        "weathermcp.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=THREADS,
        backpressure=MAX_CONNECTIONS,
        workers_kill_timeout=orphans.GRACE_SECONDS,
        respawn_failed_workers=True,
        log_dictconfig=settings.LOGGING,
        # Else granian warns at every start that so many threads are unusual.
        log_level="error",  # type: ignore[arg-type]
    ).serve(target_loader=load_application, wrap_loader=False)


if __name__ == "__main__":
    orphans.stop_with_the_supervisor()
    run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
