"""Runs the web server, the Celery worker and beat as child processes."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path

import structlog
from django.conf import settings

from weathermcp.runtime.orphans import KILL_AFTER_SECONDS, PARENT_VARIABLE
from weathermcp.storage import threads

RESTART_SECONDS = 5.0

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
    """Run until `stopping` is set, and return True; or until the web server dies."""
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
            threads.sleep(0.25)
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
