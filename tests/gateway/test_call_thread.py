"""Under load, calls share one thread. None may queue behind a call that waits."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from tests.harness.history import counted
from tests.harness.programs import wait_until
from tools.weather.sources.open_meteo import simulator
from weathermcp.gateway import call_thread
from weathermcp.history import recording
from weathermcp.history.models import Record
from weathermcp.storage import threads

pytestmark = pytest.mark.once


@pytest.fixture
def no_polling(monkeypatch):
    """So that a lost wake-up, or a wait that nobody announced, hangs and is noticed."""
    for name in ("POLL_SECONDS", "RETIRED_POLL_SECONDS", "LONG_CALL_SECONDS"):
        monkeypatch.setattr(call_thread, name, 20)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(16) as pool:
        yield pool


def thread_name(wake):
    wake()
    return threading.current_thread().name


def test_work_runs_on_the_shared_thread_in_its_own_context(no_polling, pool):
    caller = ContextVar("caller")

    def request(number):
        caller.set(number)
        return call_thread.run(lambda wake: (thread_name(wake), caller.get()))

    assert list(pool.map(request, range(200), timeout=10)) == [("calls", n) for n in range(200)]


def test_an_error_is_raised_in_the_request_and_the_thread_goes_on(no_polling, pool):
    with pytest.raises(ZeroDivisionError):
        pool.submit(call_thread.run, lambda wake: 1 / 0).result(10)
    assert call_thread.run(thread_name) == "calls"


def test_a_result_is_returned_even_if_nothing_wakes_the_request():
    assert call_thread.run(lambda wake: 7) == 7


def test_queued_work_goes_back_to_its_own_thread_when_a_call_waits(no_polling, pool):
    has_begun, may_end = threading.Event(), threading.Event()

    def slow(wake):
        has_begun.set()
        wait_until(lambda: call_thread._worker.tasks.qsize() == 3)
        return threads.wait_for(may_end, 10)

    waiting = pool.submit(call_thread.run, slow)
    assert has_begun.wait(10)
    names = list(pool.map(call_thread.run, [thread_name] * 3, timeout=5))
    assert "calls" not in names
    wait_until(lambda: call_thread.run(thread_name) == "calls")
    may_end.set()
    assert waiting.result(5)


def test_a_call_that_blocks_without_saying_so_holds_nobody_up(pool):
    has_begun, may_end = threading.Event(), threading.Event()
    blocked = pool.submit(call_thread.run, lambda wake: has_begun.set() or may_end.wait(10))
    assert has_begun.wait(10)
    assert pool.submit(call_thread.run, thread_name).result(5) != "calls"
    may_end.set()
    assert blocked.result(5)


def test_each_piece_of_work_runs_once_while_threads_retire(no_polling, pool, monkeypatch):
    monkeypatch.setattr(call_thread, "PAUSE_SECONDS", 0)
    ran = []

    def request(number):
        def work(wake):
            if number % 7 == 0:
                threads.sleep(0)
            ran.append(number)
            wake()
            return number

        return call_thread.run(work)

    assert list(pool.map(request, range(700), timeout=15)) == sorted(ran) == list(range(700))
    wait_until(lambda: [each.name for each in threading.enumerate()].count("calls") <= 1)


def test_cached_calls_are_answered_and_recorded_beside_a_slow_upstream(
    mcp, upstreams, monkeypatch, no_polling, pool
):
    mcp.answer("get_weather", city="London")
    monkeypatch.setattr(recording, "BUSY_REQUESTS", 0)
    was_asked, may_answer = threading.Event(), threading.Event()
    upstreams["open_meteo_forecast"].handler = lambda call: (
        was_asked.set() or (may_answer.wait(10) and simulator.forecast(call))
    )
    slow = pool.submit(mcp.answer, "get_weather", city="Oslo")
    assert was_asked.wait(10)
    list(pool.map(lambda _: mcp.answer("get_weather", city="London"), range(20), timeout=5))
    assert Record.objects.filter(cache="hit").count() == 20
    may_answer.set()
    slow.result(10)
    assert counted("outcome") == {"ok": 22}
