"""A web process: loads Django for granian, sets up what is missing, and tells the supervisor."""

import gc
import multiprocessing.util
import os
import sys
from contextlib import suppress
from wsgiref.types import WSGIApplication

from django.conf import settings

from weathermcp.core import logs
from weathermcp.runtime import child
from weathermcp.runtime.supervisor import Report, WebProcess
from weathermcp.storage import threads


def load_application(process: WebProcess) -> WSGIApplication:
    _stop_preempting_on_wake_up()
    # granian's workers leave without running `atexit`.
    multiprocessing.util.Finalize(None, logs.flush, exitpriority=0)
    try:
        with child.starting(process.supervisor):
            application = _load(process)
    except child.CannotStart as error:
        process.reports.send(Report(os.getpid(), problem=str(error)))
        while not process.is_restart:  # Wait to be stopped, since granian would log an exit.
            threads.sleep(1)
        sys.exit(1)
    gc.set_threshold(20_000)  # At the default, a single forecast would trigger a collection.
    process.reports.send(Report(os.getpid(), greeting=_greeting(process)))
    return application


def _stop_preempting_on_wake_up() -> None:
    """Have Linux schedule this thread, and those that it starts, as a batch job.

    A thread that wakes would otherwise push aside the one that holds the interpreter lock, only to
    wait for that lock. The process keeps every core, and its usual share of them.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # A sandbox may forbid it.
            if os.sched_getscheduler(0) == os.SCHED_OTHER:  # Any other is the operator's choice.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _load(process: WebProcess) -> WSGIApplication:
    # These imports need Django to be set up.
    from django.urls import resolve

    from weathermcp.accounts import first_start
    from weathermcp.gateway import recovery
    from weathermcp.health import monitor
    from weathermcp.keys.models import environment_key
    from weathermcp.wsgi import application

    # A process that replaces a dead one has to start even while the database is down.
    if not process.is_restart:
        child.set_up_data(for_calls=True)
    if process.simulator_port:
        from weathermcp import simulation

        simulation.start_demo(process.simulator_port)
    if not process.is_restart:
        first_start.welcome(_url(process))
        if settings.MCP_API_KEY:
            environment_key()
    resolve("/mcp")  # Imports the views now, and not during the first call.
    recovery.keep_running()
    threads.Loop("watchdog", monitor.watch).keep_running()
    return application


def _url(process: WebProcess) -> str:
    host = "[::1]" if process.address == "::1" else "127.0.0.1"
    return settings.PUBLIC_URL or f"http://{host}:{process.port}"


def _greeting(process: WebProcess) -> str:
    lines = [f"Serving at {_url(process)}"]
    if process.simulator_port:
        lines[0] += " with simulated upstreams"
        lines.append("The demo's keys and users are the real ones, so changes to them last.")
    if settings.PUBLIC_URL:
        lines.append(f"Listening on {process.address} port {process.port}.")
    if process.address not in ("127.0.0.1", "::1") and not settings.PUBLIC_URL:
        lines.append("Other machines are refused until PUBLIC_URL names this one.")
    return "\n".join(lines)
