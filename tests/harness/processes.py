"""The service as real processes."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.harness.client import Client
from tests.harness.programs import free_port, wait_until

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = (sys.executable, str(ROOT / "manage.py"))


def environment(**overrides):
    """This process's own: the tests' data, with every upstream on loopback."""
    return (
        os.environ
        | {"DJANGO_SETTINGS_MODULE": "weathermcp.settings"}
        | {name: str(value) for name, value in overrides.items()}
    )


def manage(*arguments, stdin="", cwd=None, **env):
    command = [*PROGRAM, *arguments]
    return subprocess.run(
        command,
        env=environment(**env),
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )


def is_ready(http):
    with suppress(httpx.TransportError):
        return http.get("/readyz").status_code == 200


class Server:
    """`weathermcp serve`, in a process group of its own."""

    def __init__(self, *flags, program=PROGRAM, port=None, cwd=None, stderr=None, **env):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(
            base_url=self.url, timeout=30, limits=httpx.Limits(), trust_env=False
        )
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*program, "serve", "--port", str(self.port), *flags],
                env=environment(**env),
                cwd=cwd,
                stdout=log,
                stderr=stderr or log,
                start_new_session=True,
            )

    @property
    def log(self):
        return self._log.read_text()

    def events(self, name):
        lines = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == name]

    def pid_of(self, process):
        started = wait_until(
            lambda: [e for e in self.events("started") if e["process"] == process], 90
        )
        return started[-1]["pid"]

    def web_workers(self):
        """The ids of the processes that serve requests."""
        self.pid_of("web")
        started = [event["pid"] for event in self.events("started") if event["process"] == "web"]
        return list(filter(psutil.pid_exists, started))

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log
            return is_ready(self.http)

        wait_until(answers, 120)
        return self

    def client(self, key):
        return Client(self.http, key)

    def health(self):
        return self.http.get("/health", headers={"Accept": "application/json"}).json()

    def stop(self):
        self.http.close()
        self.process.terminate()
        return self.process.wait(40)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        try:
            self.stop()
        finally:
            self.kill()
            self._folder.cleanup()
