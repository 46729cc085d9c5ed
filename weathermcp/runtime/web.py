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

from weathermcp.core import logs
from weathermcp.runtime import supervisor

# granian starts these on demand. The limits on one key's requests and on waiting callers stay well
# below this number.
THREADS = 1024
MAX_CONNECTIONS = 4096  # granian counts idle connections too.


def load_application() -> WSGIApplication:
    from django.urls import resolve

    from weathermcp.wsgi import application

    if master := multiprocessing.parent_process():
        supervisor.stop_with_parent(master.pid or os.getppid())
    # granian's workers leave without running `atexit`.
    multiprocessing.util.Finalize(None, logs.flush, exitpriority=0)
    resolve("/mcp")  # Imports the views now, and not during the first call.
    import_module("weathermcp.gateway.recovery").keep_running()
    gc.freeze()  # Objects made at start-up live for good, so the garbage collector can skip them.
    gc.set_threshold(20_000)  # At the default, a single forecast would trigger a collection.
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
        workers_kill_timeout=supervisor.GRACE_SECONDS,
        respawn_failed_workers=True,
        log_dictconfig=settings.LOGGING,
        # At a lower level, granian warns of the number of threads at every start.
        log_level="error",  # type: ignore[arg-type]
    ).serve(target_loader=load_application, wrap_loader=False)


if __name__ == "__main__":
    supervisor.stop_with_the_supervisor()
    run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
