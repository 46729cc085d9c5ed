"""The supervisor, with small shell commands in place of the Celery process."""

import os
import signal
import subprocess
import sys

import pytest

from tests.harness.programs import wait_until
from weathermcp.runtime import CANNOT_START, supervisor


@pytest.fixture
def child(monkeypatch):
    """Makes a child of a shell command. The signal handlers are put back afterwards."""
    monkeypatch.setattr(supervisor, "CHECK_SECONDS", 0.01)
    handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    yield lambda script, *arguments: supervisor.Child("worker", ["sh", "-c", script, *arguments])
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_a_worker_that_dies_is_started_again_until_a_signal_comes(child, monkeypatch, tmp_path):
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0)
    script = f'mkdir "$0" 2>/dev/null && exit 1; kill {os.getpid()}; exec sleep 60'
    worker = child(script, tmp_path / "has-run")
    assert supervisor.supervise(worker) is True
    assert (worker.starts, worker.process.returncode) == (2, -signal.SIGTERM)


def test_a_worker_that_fails_at_once_is_not_started_in_a_tight_loop(child):
    worker = child("exit 1")
    worker.keep_running()
    worker.process.wait()
    worker.keep_running()
    assert worker.starts == 1


def test_a_worker_that_cannot_start_ends_serve(child):
    assert supervisor.supervise(child(f"exit {CANNOT_START}")) is False


def test_a_restart_that_fails_is_tried_again(child, monkeypatch, tmp_path):
    """As when the worker dies during an outage of the database."""
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0)
    script = f"""
        mkdir "$0/first" 2>/dev/null && exit 1
        mkdir "$0/second" 2>/dev/null && exit {CANNOT_START}
        kill {os.getpid()}; exec sleep 60
    """
    worker = child(script, tmp_path)
    assert (supervisor.supervise(worker), worker.starts) == (True, 3)


def test_a_child_that_will_not_stop_is_killed(child, monkeypatch, tmp_path):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.1)
    worker = child('trap "" TERM; touch "$0"; exec sleep 60', ready := tmp_path / "ready")
    worker.keep_running()
    wait_until(ready.exists)
    worker.stop()
    assert worker.process.returncode == -signal.SIGKILL


def test_it_logs_with_no_django():
    script = """if True:
        import sys
        from weathermcp.runtime import supervisor
        supervisor._celery = lambda name, *_: supervisor.Child(name, ["sh", "-c", "kill $PPID"])
        supervisor.main(["--only", "worker"])
        print([name for name in sys.modules if name.startswith(("django", "celery"))])
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
    assert '"event":"started"' in done.stderr
