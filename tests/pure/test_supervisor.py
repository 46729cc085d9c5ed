"""The supervisor, with small shell commands in place of the web server, the worker and beat."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.harness.programs import wait_until
from weathermcp.runtime import supervisor

SLEEP = ["sleep", "60"]


@pytest.fixture
def children(monkeypatch):
    """The processes that the supervisor has started, in a list for each name."""
    started, start = {}, supervisor._start

    def start_and_note(name, command):
        child = start(name, command)
        started[name] = [*started.get(name, []), child]
        return child

    monkeypatch.setattr(supervisor, "_start", start_and_note)
    monkeypatch.setattr(supervisor, "CHECK_SECONDS", 0.01)
    return started


@pytest.fixture
def stopping():
    return threading.Event()


@pytest.fixture
def supervise(stopping):
    """Runs the supervisor in a thread, and gives the future of its result."""
    with ThreadPoolExecutor(1) as pool:
        yield lambda **programs: pool.submit(supervisor.supervise, programs, stopping)
        stopping.set()


def statuses(children):
    return {name: [child.returncode for child in each] for name, each in children.items()}


def test_a_worker_that_dies_is_started_again(children, supervise, stopping, monkeypatch):
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0)
    running = supervise(web=SLEEP, worker=SLEEP)
    wait_until(lambda: children.get("worker"))[0].kill()
    wait_until(lambda: len(children["worker"]) == 2)
    stopping.set()
    assert running.result(10) is True
    assert statuses(children) == {
        "web": [-signal.SIGTERM],
        "worker": [-signal.SIGKILL, -signal.SIGTERM],
    }


def test_a_worker_that_fails_at_once_is_not_started_in_a_tight_loop(children, supervise):
    assert supervise(web=["sleep", "0.5"], worker=["false"]).result(10) is False
    assert statuses(children)["worker"] == [1]


def test_when_the_web_server_ends_the_others_are_stopped(children, supervise):
    assert supervise(web=["sh", "-c", "exit 3"], beat=SLEEP).result(10) is False
    assert statuses(children) == {"web": [3], "beat": [-signal.SIGTERM]}


def test_a_child_that_will_not_stop_is_killed(children, supervise, stopping, monkeypatch, tmp_path):
    monkeypatch.setattr(supervisor, "KILL_AFTER_SECONDS", 0.1)
    ready = tmp_path / "ready"
    running = supervise(web=["sh", "-c", 'trap "" TERM; touch "$0"; exec sleep 60', ready])
    wait_until(ready.exists)
    stopping.set()
    assert running.result(10) is True
    assert statuses(children) == {"web": [-signal.SIGKILL]}


@pytest.mark.parametrize("moment", range(8))
def test_a_signal_stops_the_children_at_any_moment(children, stopping, moment):
    """A handler runs on the thread that it interrupts, so it cannot wait for that one's locks."""
    calls = count()

    def interrupt(frame, event, argument):
        if frame.f_globals is vars(threading) and event == "call" and next(calls) == moment:
            stopping.set()

    sys.setprofile(interrupt)
    try:
        assert supervisor.supervise({"web": SLEEP}, stopping)
    finally:
        sys.setprofile(None)
    assert statuses(children) == {"web": [-signal.SIGTERM]}
