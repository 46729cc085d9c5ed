"""A real mail server and a real HTTP server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller

from tests.harness.programs import free_port


class MailServer:
    def __init__(self):
        self.messages = []
        self._server = Controller(
            self, hostname="127.0.0.1", port=free_port(), server_hostname="mx"
        )
        self._server.start()
        self.url = f"mailto://127.0.0.1:{self._server.port}?from=w@example.org&to=ann@example.org"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            email.message_from_bytes(envelope.content, policy=email.policy.default)
        )
        return "250 OK"

    def close(self):
        self._server.stop()


class Post(NamedTuple):
    path: str
    headers: dict  # By their names in lower case.
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Answers with the next of `statuses`, and then with 200. It echoes a webhook's challenge."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts, self.statuses, self.echoes = [], [], True
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.url = f"json://127.0.0.1:{self.server_port}/room"
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    @property
    def texts(self):
        return [post.json["message"] for post in self.posts]

    def handle_error(self, request, address):
        """A sender that was killed has gone away."""

    def close(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        post = Post(self.path, headers, self.rfile.read(int(headers["content-length"])))
        self.server.posts.append(post)
        self.server.may_answer.wait()
        body = json.dumps({"challenge": self.server.echoes and post.json.get("challenge")}).encode()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
