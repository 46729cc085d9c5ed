"""The first process of `serve`. It starts the others, starts again any that dies, and stops them.

It is granian's master too, so its children are the web processes and one Celery process. It imports
no Django, which would cost as much time and memory here as in a child. So the children read the
settings and set up the database, and a web process sends back what there is to say.
"""

import argparse
import ctypes
import multiprocessing
import os
import platform
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication

import structlog
from granian import Granian
from granian.constants import HTTPModes, Interfaces

from weathermcp.core import logs
from weathermcp.runtime import CANNOT_START, GRACE_SECONDS

HELP = "Migrate, then run the web server, the Celery worker and beat."
CHECK_SECONDS = 0.25
CHECK_SECONDS_AT_START = 0.02
RESTART_SECONDS = 5.0  # The least time between two starts of the Celery process.
# granian starts these on demand. The limits on one key's requests and on waiting callers stay well
# below this number.
THREADS = 1024
MAX_CONNECTIONS = 4096  # granian counts idle connections too.
# Settings of glibc's allocator: the variable, its number in malloc.h, and our value. By default,
# each thread gets a heap, and after one large feed or document each heap keeps up to 64 MB unused.
MALLOC_SETTINGS = [
    ("MALLOC_ARENA_MAX", -8, 2),
    ("MALLOC_MMAP_THRESHOLD_", -3, 2**20),
    ("MALLOC_TRIM_THRESHOLD_", -1, 2 * 2**20),
]

log = structlog.get_logger()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="By default, %(default)s.")
    parser.add_argument("--port", type=int, default=8000, help="By default, %(default)s.")
    parser.add_argument("--workers", type=int, default=1, help="Web processes.")
    parser.add_argument("--only", choices=["web", "worker", "beat"], help="Run just that part.")
    parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="weathermcp serve", description=HELP)
    add_arguments(parser)
    serve(logs.configure(has_secrets=False), **vars(parser.parse_args(arguments)))


def serve(
    log_config: dict[str, Any], *, host: str, port: int, workers: int, only: str | None, demo: bool
) -> None:
    if workers < 1:
        sys.exit("weathermcp: --workers must be 1 or more.")
    os.environ["PYTHONSAFEPATH"] = "1"  # No child may import a module of the working folder.
    _limit_heaps()
    if only in ("worker", "beat"):
        if not supervise(_celery(only, only, demo)):
            sys.exit(1)
        return
    address = _free_address(host, port)
    print("Starting weathermcp.", flush=True)
    worker = None if only else _celery("worker", "both", demo)
    simulator_port = _unused_port() if demo else 0
    server = WebServer(address, port, workers, simulator_port, worker, log_config)
    if problem := server.run():
        logs.flush()
        sys.exit(f"weathermcp: {problem}")


class Child:
    """A program that is started again whenever it ends."""

    def __init__(self, name: str, command: list[str]) -> None:
        self.name, self.command = name, command
        self.process: subprocess.Popen[bytes] | None = None
        self.starts = 0
        self._started_at = 0.0
        self._kill_at: float | None = None

    def keep_running(self) -> None:
        if self._kill_at:
            return
        if self.process:
            if self.process.poll() is None or time.monotonic() - self._started_at < RESTART_SECONDS:
                return
            log.warning("restarting", process=self.name, status=self.process.returncode)
        environment = dict(os.environ)
        checkout = Path(__file__).resolve().parents[2]
        if (checkout / "manage.py").exists():
            paths = [str(checkout), environment.get("PYTHONPATH", "")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        with _deaf_to_the_terminal():
            self.process = subprocess.Popen(  # noqa: S603 - the command is the one in `_celery`.
                self.command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
            )
        self.starts += 1
        self._started_at = time.monotonic()
        log.info("started", process=self.name, pid=self.process.pid)

    def terminate(self) -> None:
        if self.process and self._kill_at is None:
            self._kill_at = time.monotonic() + GRACE_SECONDS
            self.process.terminate()

    def stop(self) -> None:
        """Wait for the program to end, and kill it GRACE_SECONDS after it was first asked to."""
        self.terminate()
        if self.process and self._kill_at:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(self._kill_at - time.monotonic())
            self.process.kill()
            self.process.wait()


def supervise(child: Child) -> bool:
    """Keep the child running until a signal comes. Return False if its first start fails."""
    # Not an Event: a handler runs on the thread that it interrupts, so it must take no lock.
    signals: list[int] = []
    _on_stop_signals(lambda number, _: signals.append(number), _is_under_nohup())
    try:
        while not signals:
            if child.starts == 1 and child.process and child.process.poll() == CANNOT_START:
                return False
            child.keep_running()
            time.sleep(CHECK_SECONDS)
        return True
    finally:
        child.stop()


class Report(NamedTuple):
    """What a web process sends the supervisor once it has loaded, or has failed to."""

    pid: int
    problem: str = ""
    greeting: str = ""


@dataclass
class WebProcess:
    """What a web process is told. granian calls this in the new process, to get the application."""

    address: str
    port: int
    simulator_port: int  # 0 unless this is a demo.
    supervisor: int
    reports: Connection
    is_restart: bool = False

    def __call__(self) -> WSGIApplication:
        # A forked process has the supervisor's handlers, until granian sets its own.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor gets Ctrl+C too.
        if sys.platform != "win32":
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        from weathermcp.runtime import web

        return web.load_application(self)


class WebServer:
    """granian's master, which also starts the Celery process once the port answers."""

    def __init__(
        self,
        address: str,
        port: int,
        workers: int,
        simulator_port: int,
        worker: Child | None,
        log_config: dict[str, Any],
    ) -> None:
        self._reports, sender = multiprocessing.Pipe(duplex=False)
        self._web = WebProcess(address, port, simulator_port, os.getpid(), sender)
        self._worker = worker
        self._first_reports: list[Report] = []
        self._problem = ""
        self._granian = Granian(
            "weathermcp.wsgi:application",
            address=address,
            port=port,
            interface=Interfaces.WSGI,
            http=HTTPModes.http1,
            websockets=False,
            workers=workers,
            blocking_threads=THREADS,
            backpressure=MAX_CONNECTIONS,
            workers_kill_timeout=GRACE_SECONDS,
            log_dictconfig=log_config,
            # At a lower level, granian warns of the number of threads at every start.
            log_level="error",  # type: ignore[arg-type]
        )
        self._granian.main_loop_interrupt = _PolledEvent(self._check)

    def run(self) -> str:
        """Serve until a signal comes, and return "". If it ends otherwise, return the reason."""
        is_under_nohup = _is_under_nohup()
        self._granian.on_startup(lambda: _on_stop_signals(self._stop, is_under_nohup))
        try:
            self._granian.serve(target_loader=self._web, wrap_loader=False)
        except SystemExit:
            if not self._granian.interrupt_signal:
                return "The web server stopped. The log above says why."
        finally:
            if self._worker:
                self._worker.stop()
        return self._problem

    def _check(self) -> float:
        """Do what is due, and return how many seconds to wait before the next check."""
        while self._reports.poll():
            report = self._reports.recv()
            if not report.problem:
                log.info("started", process="web", pid=report.pid)
            if not self._web.is_restart:
                self._first_reports.append(report)
            elif report.problem:
                log.error("a web process cannot start", reason=report.problem)
        if not (self._web.is_restart or self._finish_starting()):
            return CHECK_SECONDS_AT_START
        if self._worker:
            self._worker.keep_running()
        return CHECK_SECONDS

    def _finish_starting(self) -> bool:
        if len(self._first_reports) < self._granian.workers:
            return False
        if problems := [report.problem for report in self._first_reports if report.problem]:
            self._problem = problems[0]
            self._stop()
            return False
        if not _answers(self._web.address, self._web.port):
            return False
        print(self._first_reports[0].greeting, flush=True)
        self._web.is_restart = self._granian.respawn_failed_workers = True
        return True

    def _stop(self, *_: object) -> None:
        # Ctrl+C reaches the web processes too. Unless granian knows at once that they are meant to
        # stop, it logs an error for each.
        for process in self._granian.wrks:
            process.terminate()  # type: ignore[no-untyped-call]
        if self._worker:
            self._worker.terminate()
        self._granian.interrupt_signal = True
        self._granian.main_loop_interrupt.set()


class _PolledEvent(threading.Event):
    """Stands in for the Event on which granian's master waits, and runs a check meanwhile.

    It takes no lock, so a signal handler can set it. And on Windows, Ctrl+C ends a sleep, but not a
    wait for a lock.
    """

    def __init__(self, check: Callable[[], float]) -> None:
        self._check, self._is_set = check, False

    def is_set(self) -> bool:
        return self._is_set

    def set(self) -> None:
        self._is_set = True

    def clear(self) -> None:
        self._is_set = False

    def wait(self, timeout: float | None = None) -> bool:
        while not self._is_set:
            time.sleep(self._check())
        return True


def _celery(name: str, role: str, demo: bool) -> Child:
    program = [sys.executable, "-m", "weathermcp.runtime.worker"]
    return Child(name, [*program, role, str(os.getpid()), *(["--demo"] if demo else [])])


@contextmanager
def _deaf_to_the_terminal() -> Iterator[None]:
    """Keep Ctrl+C and a closed terminal from any program that the block starts. We stop it.

    Ctrl+C would print a traceback during its imports, and at a hang-up Celery restarts itself.
    """
    with ExitStack() as undo:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _is_under_nohup() -> bool:
    return sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN


def _on_stop_signals(handler: Callable[[int, object], None], is_under_nohup: bool) -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, handler)
    else:
        signal.signal(signal.SIGHUP, signal.SIG_IGN if is_under_nohup else handler)


def _limit_heaps() -> None:
    """Set the variables for new programs. A forked process does not read them, so tell glibc."""
    if platform.libc_ver()[0] == "glibc":
        for variable, number, value in MALLOC_SETTINGS:
            if variable not in os.environ:
                os.environ[variable] = str(value)
                ctypes.CDLL(None).mallopt(number, value)


def _free_address(host: str, port: int) -> str:
    """Check that the port is free, which granian does not, and return the host's IP address."""
    if not 0 < port < 65_536:
        sys.exit("weathermcp: --port must be from 1 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        sys.exit(
            f"weathermcp: Cannot listen on {host} port {port}: {reason}. "
            "Choose another with --host or --port."
        )


def _unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _answers(address: str, port: int) -> bool:
    """Send a request. Connecting proves nothing where the master listens, as it does on macOS."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)  # noqa: S104
    with suppress(OSError), socket.create_connection((host, port), timeout=1) as connection:
        connection.sendall(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n")
        return connection.recv(1024).startswith(b"HTTP/")
    return False
