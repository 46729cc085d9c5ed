"""Runs the web server, the Celery worker and beat as child processes, and stops them again.

Each child also watches its parent, and stops when that is gone, as after `kill -9`. An orphaned web
server would otherwise keep the port.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path

import structlog
from django.conf import settings

from weathermcp.storage import threads

PARENT_VARIABLE = "_WEATHERMCP_PARENT"
GRACE_SECONDS = 17  # A stopping process has this long, which is enough for any call to end.
KILL_AFTER_SECONDS = GRACE_SECONDS + 2
CHECK_SECONDS = 0.25
PARENT_CHECK_SECONDS = 0.5
RESTART_SECONDS = 5.0  # The least time between two starts of the worker, or of beat.


log = structlog.get_logger()


def commands(host: str, port: int, workers: int) -> dict[str, list[str]]:
    # -P keeps the working folder's modules out of the children's imports.
    python = [sys.executable, "-P", "-m"]
    celery = [*python, "celery", "--quiet", "--app", "weathermcp.celery"]
    return {
        "web": [*python, "weathermcp.runtime.web", host, str(port), str(workers)],
        "worker": [
            *celery,
            "worker",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ],
        "beat": [*celery, "beat"],
    }


def supervise(programs: Mapping[str, list[str]], stopping: threading.Event) -> bool:
    """Run the programs, and start any but "web" again when it ends.

    Return True once `stopping` is set, or False if the web server ends. All children are stopped in
    either case.
    """
    children = {name: _start(name, command) for name, command in programs.items()}
    started_at = dict.fromkeys(children, time.monotonic())
    try:
        # `stopping.wait` would take a lock, and deadlock with the signal handler that sets it.
        while not stopping.is_set():
            for name, child in children.items():
                if child.poll() is None:
                    continue
                if name == "web":
                    log.error("the web server stopped", status=child.returncode)
                    return False
                if time.monotonic() - started_at[name] > RESTART_SECONDS:
                    log.warning("restarting", process=name, status=child.returncode)
                    children[name] = _start(name, programs[name])
                    started_at[name] = time.monotonic()
            threads.sleep(CHECK_SECONDS)
        return True
    finally:
        _stop(list(children.values()))


def _start(name: str, command: list[str]) -> subprocess.Popen[bytes]:
    environment = os.environ | {
        "WEATHERMCP_HOME": str(settings.WEATHERMCP_HOME),
        "_WEATHERMCP_SIMULATOR_URL": settings.SIMULATOR_URL,
        PARENT_VARIABLE: str(os.getpid()),
    }
    # glibc would give each of the many threads a heap of its own.
    environment.setdefault("MALLOC_ARENA_MAX", "2")
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / "manage.py").exists():
        paths = [str(checkout), environment.get("PYTHONPATH", "")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    child = subprocess.Popen(  # noqa: S603 - the commands are the ones above.
        command,
        env=environment,
        cwd=settings.WEATHERMCP_HOME,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )
    log.info("started", process=name, pid=child.pid)
    return child


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + KILL_AFTER_SECONDS
    for child in children:
        try:
            child.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


def stop_with_the_supervisor() -> None:
    """Have this process stop when `serve` is gone. It does nothing unless `serve` started it."""
    if parent := os.environ.pop(PARENT_VARIABLE, ""):
        stop_with_parent(int(parent))


def stop_with_parent(parent: int) -> None:
    """Start a thread that stops this process once its parent is no longer the given one."""

    def watch() -> None:
        while os.getppid() == parent:
            threads.sleep(PARENT_CHECK_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)
        threads.sleep(KILL_AFTER_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    threads.start("orphan-watch", watch)
