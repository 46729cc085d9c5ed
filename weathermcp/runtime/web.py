"""The web server's process: `python -m weathermcp.runtime.web HOST PORT WORKERS`."""

import gc
import sys
from wsgiref.types import WSGIApplication

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces

THREADS = 768  # Started on demand. The caps on one key and on waiting callers stay well below it.
MAX_CONNECTIONS = 4096  # granian counts idle connections too.
GRACE_SECONDS = 17  # Longer than the longest call.


def load_application() -> WSGIApplication:
    from django.urls import resolve

    from weathermcp.runtime import one_core
    from weathermcp.wsgi import application

    resolve("/mcp")  # Imports the views now, and not during the first call.
    gc.freeze()  # What start-up made lives for good, so the collector need not keep walking it.
    gc.set_threshold(20_000)  # One forecast alone would set off a collection.
    one_core.keep_together()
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
        workers_kill_timeout=GRACE_SECONDS,
        respawn_failed_workers=True,
        log_dictconfig=settings.LOGGING,
        # Else granian warns at every start that so many threads are unusual.
        log_level="error",  # type: ignore[arg-type]
    ).serve(target_loader=load_application, wrap_loader=False)


if __name__ == "__main__":
    run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
