"""A loopback server that stands in for every upstream, and can be made slow or broken.

Each service names a function from `Incoming` to `Response` that speaks the provider's wire format.
It is served under /<the service's name>.
"""

import errno
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import orjson
from django.conf import settings
from django.utils.module_loading import import_string

from weathermcp.storage import threads
from weathermcp.upstream.services import SERVICES

Fault = Literal["error", "html", "half", "drop", "hang", "trickle", "trickle-headers", "huge"]

LONGEST_STALL_SECONDS = 60
REMEMBERED_CALLS = 10_000


@dataclass
class Response:
    body: Any  # Bytes are sent as they are, and anything else as JSON.
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Incoming:
    """A request, as a service's simulator receives it."""

    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes
    state: dict[str, Any]  # For simulators to remember things in. All services share it.
    enforce_limits: bool
    delay: float

    def work(self) -> None:
        """Take the configured delay now, and not after the simulator has returned."""
        time.sleep(self.delay)
        self.delay = 0


Handler = Callable[[Incoming], Response]


@dataclass
class Behaviour:
    """How a test wants one service to behave, and the calls that the service has received."""

    delay: float = 0.0
    fault: Fault | None = None
    handler: Handler | None = None  # Replaces the service's own simulator.
    script: list[Response | Fault] = field(default_factory=list)  # For the next calls, in order.
    calls: deque[Incoming] = field(default_factory=lambda: deque(maxlen=REMEMBERED_CALLS))


class Simulator(ThreadingHTTPServer):
    request_queue_size = 1024
    keeps_calls = True  # Only tests read them, and they may hold whole documents.

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def __getitem__(self, service: str) -> Behaviour:
        return self._behaviours[SERVICES[service].name]

    def reset(self) -> None:
        self._behaviours: defaultdict[str, Behaviour] = defaultdict(Behaviour)
        self.state: dict[str, Any] = {}
        self.enforce_limits = False


@contextmanager
def running() -> Iterator[Simulator]:
    with Simulator() as simulator:
        threads.start("simulator", lambda: simulator.serve_forever(0.2))
        try:
            yield simulator
        finally:
            simulator.shutdown()


def start_demo(port: int = 0) -> None:
    """Send every upstream call to a simulator, for as long as this process runs.

    Processes that give the same port share one, which runs in the first of them to get here.
    """
    try:
        simulator = Simulator(port)
    except OSError as error:
        if not port or error.errno != errno.EADDRINUSE:
            raise
    else:
        port, simulator.keeps_calls = simulator.server_port, False
        threads.start("simulator", simulator.serve_forever)
    settings.SIMULATOR_URL = f"http://127.0.0.1:{port}"


class _RequestHandler(BaseHTTPRequestHandler):
    server: Simulator
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # The client gave up.
            super().handle()

    def respond(self) -> None:
        url = urlsplit(self.path)
        service, _, path = url.path.removeprefix("/").partition("/")
        if service not in SERVICES:
            self.send_error(404)
            return
        behaviour = self.server[service]
        call = Incoming(
            method=self.command,
            path=f"/{path}",
            query=dict(parse_qsl(url.query)),
            headers=self.headers,
            body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            state=self.server.state,
            enforce_limits=self.server.enforce_limits,
            delay=behaviour.delay,
        )
        if self.server.keeps_calls:
            behaviour.calls.append(call)
        step = behaviour.script.pop(0) if behaviour.script else behaviour.fault
        if isinstance(step, Response):
            self.send(step)
        elif step == "error":
            self.send(Response(b"<html><h1>Service Unavailable</h1></html>", 503))
        elif step == "html":
            self.send(Response(b"<html><h1>Down for maintenance</h1></html>"))
        else:
            # The other faults spoil only the reply: the service has already acted on the request.
            response = (behaviour.handler or import_string(SERVICES[service].simulator))(call)
            call.work()
            self.send(response, step)

    do_GET = do_POST = do_DELETE = respond

    def send(self, response: Response, fault: Fault | None = None) -> None:
        body = response.body if isinstance(response.body, bytes) else orjson.dumps(response.body)
        if fault == "half":
            body = body[: len(body) // 2]
        if fault == "huge":
            body = b" " * 64 * 1024 * 1024 + body
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        lines = [f"{name}: {value}\r\n" for name, value in (headers | response.headers).items()]
        head = f"HTTP/1.1 {response.status} Simulated\r\n{''.join(lines)}\r\n".encode()

        if fault in (None, "half", "huge"):
            self.wfile.write(head + body)
            return
        self.close_connection = True
        if fault == "hang":
            time.sleep(LONGEST_STALL_SECONDS)
        elif fault == "trickle":
            self.wfile.write(head)
            self.trickle(body)
        elif fault == "trickle-headers":
            self.trickle(head)

    def trickle(self, data: bytes) -> None:
        for index in range(min(len(data) - 1, 2 * LONGEST_STALL_SECONDS)):
            self.wfile.write(data[index : index + 1])
            time.sleep(0.5)

    def log_message(self, format: str, *args: Any) -> None:
        """Calls are kept in `Behaviour.calls` instead."""
