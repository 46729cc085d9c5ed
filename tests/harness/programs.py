"""Throwaway PostgreSQL, PgBouncer and Redis. As a script, tells whether PostgreSQL is installed."""

import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil


def own_ports():
    """Ports that no other pytest worker gets, below those that the system gives out by itself."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    ports = list(range(20_000 + worker, 32_768, workers))
    random.shuffle(ports)  # So that two runs on one machine rarely meet.
    return cycle(ports)


_ports = own_ports()


def free_port():
    """It stays ours while its server is starting, or has been stopped for a while."""
    for port in _ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_until(condition, seconds=30):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def postgres_programs():
    # Debian keeps them off the PATH.
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).resolve().parent


def chromium():
    """The headless shell comes first, since it starts twice as fast.

    The full browser also lays out a window of its own, and can crash in fontconfig as it starts.
    """
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


class Postgres:
    """With the default durability: fsync and synchronous_commit are on."""

    def __init__(self, *, start=True):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="weathermcp-postgres-"))
        self.data = self.folder / "data"
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        if start:
            self.initialise()
            self.start()

    def initialise(self):
        self._run(
            "initdb",
            "--no-sync",
            "-U",
            "weathermcp",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
        )

    def copy_from(self, data):
        """Take the data folder of a stopped server, instead of initialising an empty one."""
        shutil.copytree(data, self.data)
        if self.user:
            for path in (self.data, *self.data.rglob("*")):
                shutil.chown(path, self.user)

    def url(self, database="postgres"):
        return f"postgres://weathermcp@127.0.0.1:{self.port}/{database}"

    def create_database(self, name, *options):
        server = ("-h", "127.0.0.1", "-p", str(self.port), "-U", "weathermcp")
        self._run("createdb", *server, *options, name)
        return self.url(name)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-l", str(self.folder / "log"), "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def send_signal(self, number):
        """To the server and each of its processes. They have process groups of their own."""
        server = psutil.Process(int((self.data / "postmaster.pid").read_text().split()[0]))
        server.suspend()  # So that it starts no more of them.
        processes = [*server.children(), server]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        return processes

    def kill(self):
        killed = self.send_signal(signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, killed)))
        # A container may never reap it, and then it would seem to be running still.
        for lock in (self.data / "postmaster.pid", *self.folder.glob(".s.PGSQL.*.lock")):
            lock.unlink()

    def close(self):
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-w", "-m", "immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        subprocess.run(
            [postgres_programs() / program, *arguments],
            env={"PGDATA": str(self.data)},
            user=self.user,
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class PgBouncer:
    """In transaction mode, with few connections, which it hands out in turn."""

    def __init__(self, postgres):
        self.port = free_port()
        self.configuration = postgres.folder / f"pgbouncer-{self.port}.ini"
        self.configuration.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=weathermcp\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )
        self.configuration.chmod(0o644)  # It may run as another user.
        command = [pgbouncer_program(), "--quiet", self.configuration]
        self.process = subprocess.Popen(command, user=postgres.user)
        wait_until(lambda: is_listening(self.port))

    def close(self):
        self.process.kill()
        self.process.wait()


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    close = stop


if __name__ == "__main__":
    sys.exit(not postgres_programs())
