import signal
import socket
import threading
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.core.data_folder import server_starting
from weathermcp.gateway import recovery
from weathermcp.health import monitor
from weathermcp.keys.models import environment_key
from weathermcp.runtime import first_start, supervisor
from weathermcp.runtime.management.commands import doctor
from weathermcp.simulation import demo_mode
from weathermcp.storage import schema, threads


class Command(BaseCommand):
    help = "Migrate, then run the web server, the Celery worker and beat."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="Web processes.")
        parser.add_argument("--only", choices=["web", "worker", "beat"])
        parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")

    def handle(
        self, *args: Any, host: str, port: int, workers: int, only: str | None, demo: bool, **_: Any
    ) -> None:
        if workers < 1:
            raise CommandError("--workers must be 1 or more.")
        serves_web = only in (None, "web")
        address = _free_address(host, port) if serves_web else host
        programs = supervisor.commands(address, port, workers)
        schema.prepare()
        if problem := doctor.check_secret_key():
            raise CommandError(problem)
        if serves_web:
            server_starting.send(self, data_folder=settings.WEATHERMCP_HOME)
        recovery.keep_running()  # This lets a machine with no web process empty its spool too.

        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            is_under_nohup = number == signal.SIGHUP and signal.getsignal(number) is signal.SIG_IGN
            if not is_under_nohup:
                signal.signal(number, lambda *_: stopping.set())
        with demo_mode(demo):
            if serves_web:
                self.introduce(address, port, demo)
                threads.start("watchdog", lambda: monitor.watch(stopping))
            if not supervisor.supervise({only: programs[only]} if only else programs, stopping):
                raise CommandError("The web server stopped. The log above says why.")

    def introduce(self, address: str, port: int, demo: bool) -> None:
        host = "[::1]" if address == "::1" else "127.0.0.1"
        url = settings.PUBLIC_URL or f"http://{host}:{port}"
        first_start.welcome(url)
        if settings.MCP_API_KEY:
            environment_key()
        self.stdout.write(f"Serving at {url}" + (" with simulated upstreams" if demo else ""))
        if demo:
            self.stdout.write(
                "The demo's keys and users are the real ones, so changes to them last."
            )
        if address not in ("127.0.0.1", "::1") and not settings.PUBLIC_URL:
            self.stdout.write("Other machines are refused until PUBLIC_URL names this one.")
        self.stdout.flush()


def _free_address(host: str, port: int) -> str:
    """Check that the port is free, which granian does not, and return the host's IP address."""
    if not 0 < port < 65_536:
        raise CommandError("--port must be from 1 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        raise CommandError(
            f"Cannot listen on {host} port {port}: {reason}. Choose another with --host or --port."
        ) from None
