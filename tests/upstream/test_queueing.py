"""Calls that wait behind our own. The test decides when each upstream answers."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.client import Client
from tests.harness.programs import wait_until
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.health.models import Incident
from weathermcp.storage.models import Lease
from weathermcp.upstream import budget
from weathermcp.upstream.models import Observation

OUR_QUEUE = "this server's other calls to it"


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as threads:
        yield threads


@pytest.fixture
def hold(upstreams, pool):
    """`hold("archive")` keeps that service's requests running. Each `release()` lets one finish."""
    gate = threading.Semaphore(0)

    def arrange(name):
        def slowly(call):
            def work():
                call.work = lambda: None
                gate.acquire(timeout=60)

            call.work = work
            return getattr(simulated, name)(call)

        upstreams[f"open_meteo_{name}"].handler = slowly
        return gate

    yield arrange
    gate.release(20)
    wait_until(no_call_is_in_flight)


@pytest.fixture
def short_calls(mcp, monkeypatch):
    """A call has less time than the archive, as it has after a wait."""
    mcp.answer("get_weather", city="30,30")  # The first call of a process loads the time zones.
    monkeypatch.setattr("weathermcp.gateway.exchange.WORK_SECONDS", 2.5)


def no_call_is_in_flight():
    return not Lease.objects.filter(name__startswith="slot:").exists()


def history(mcp, number):
    return mcp.result("get_weather_history", city=f"{number},10", start="2020-03-01")


def forecasts_provider(mcp, city):
    return mcp.answer("get_weather", city=city)["source"]["provider"]


def assert_nobody_is_blamed():
    assert not Observation.objects.exclude(failure="").exists()
    assert not Incident.objects.exists()


@pytest.mark.parametrize("paid_key", ["", "made-up"])
def test_histories_that_time_out_in_our_queue_are_not_blamed_on_the_archive(
    mcp, upstreams, pool, hold, short_calls, settings, paid_key
):
    upstreams.enforce_limits, settings.OPEN_METEO_API_KEY = True, paid_key
    gate = hold("archive")
    results = pool.map(history, [mcp] * 4, range(4))
    wait_until(lambda: budget.waiting_calls.in_use == 4)
    time.sleep(0.7)
    gate.release()  # The second then begins late, and the last two never do.
    texts = [result["content"][0]["text"] for result in results]
    assert sum("unavailable" in text for text in texts) == 3
    assert sum(OUR_QUEUE in text for text in texts) == 3
    assert len(upstreams["open_meteo_archive"].calls) == 2
    gate.release(2)
    wait_until(no_call_is_in_flight)
    assert_nobody_is_blamed()
    assert not history(mcp, 5)["isError"]


def test_an_archive_that_hangs_is_blamed_once_it_has_had_its_whole_time(
    mcp, hold, monkeypatch, short_calls
):
    monkeypatch.setitem(open_meteo.fetch.__kwdefaults__, "seconds", 3.5)
    hold("archive")
    assert history(mcp, 1)["isError"]
    wait_until(lambda: Incident.objects.filter(name="open_meteo_archive").exists())
    assert "it has been failing" in history(mcp, 2)["content"][0]["text"]


@pytest.mark.usefixtures("constant_weather")
@pytest.mark.parametrize(
    ("service", "tool"), [("archive", "get_climate"), ("marine", "get_marine")]
)
def test_other_calls_leave_room_for_a_forecast(mcp, upstreams, pool, hold, service, tool):
    gate = hold(service)
    calls = [pool.submit(mcp.answer, tool, city=f"54,{number}") for number in range(4)]
    wait_until(
        lambda: budget.waiting_calls.in_use == 4 and upstreams[f"open_meteo_{service}"].calls
    )
    assert forecasts_provider(mcp, "20,20") == "open-meteo"
    assert not any(call.done() for call in calls)
    gate.release(4)
    assert all(call.result()["summary"] for call in calls)


def test_a_forecast_that_open_meteo_queues_behind_a_history_comes_from_the_fallback(
    mcp, upstreams, pool, hold, monkeypatch
):
    # A forecast that waited would leave no time for the fallback.
    monkeypatch.setattr("tools.weather.sources.open_meteo.forecast.SECONDS", 12)
    monkeypatch.setattr("weathermcp.datasets.sources.FAILOVER_SECONDS", 0)
    upstreams.enforce_limits = True
    gate = hold("archive")
    slow = pool.submit(history, mcp, 1)
    wait_until(lambda: "open-meteo" in upstreams.state)
    assert forecasts_provider(mcp, "20,20") == "met-norway"
    gate.release()
    assert not slow.result()["isError"]
    wait_until(no_call_is_in_flight)
    assert_nobody_is_blamed()
    assert forecasts_provider(mcp, "21,20") == "open-meteo"


def test_a_forecast_does_not_wait_out_another_history_for_its_normals(mcp, upstreams, pool, hold):
    gate = hold("archive")
    slow = pool.submit(history, mcp, 1)
    wait_until(lambda: upstreams["open_meteo_archive"].calls)
    summary = mcp.answer("get_forecast", city="20,20", include=["normal"])["summary"]
    assert OUR_QUEUE in summary
    gate.release()
    assert not slow.result()["isError"]  # Had the forecast waited, this would have timed out.


def test_a_forecast_does_not_wait_out_another_ensemble_for_its_confidence(
    mcp, upstreams, pool, hold, monkeypatch
):
    monkeypatch.setattr("tools.weather.sources.open_meteo.forecast.EXTRA_SECONDS", 12)
    gate = hold("ensemble")
    slow = pool.submit(mcp.answer, "get_forecast", city="10,10", include=["confidence"])
    wait_until(lambda: upstreams["open_meteo_ensemble"].calls)
    summary = mcp.answer("get_forecast", city="20,20", include=["confidence"])["summary"]
    assert OUR_QUEUE in summary
    gate.release()
    assert "confidence" in slow.result()["daily"][0]  # Had the other waited, this would be gone.


def test_a_key_has_one_history_next_in_line_however_many_it_asks_for(
    mcp, http, make_key, upstreams, pool, hold
):
    gate = hold("archive")
    calls = [pool.submit(history, mcp, number) for number in range(5)]
    wait_until(lambda: upstreams["open_meteo_archive"].calls)  # Or the other key could go first.
    calls.append(pool.submit(history, Client(http, make_key()), 9))
    next_in_line = Lease.objects.filter(name__startswith="next:")
    wait_until(lambda: budget.waiting_calls.in_use == 6 and next_in_line.count() == 2)
    gate.release(6)
    assert not any(call.result()["isError"] for call in calls)
