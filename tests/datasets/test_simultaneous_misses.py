"""Misses for one place share a request, and misses for many places are batched."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.forecasts import points, provider, rejecting
from tools.weather.sources.simulated_weather import Hour
from weathermcp.datasets import sources
from weathermcp.upstream import service_status


def test_simultaneous_misses_make_one_call(mcp, primary, upstreams):
    primary.delay = 0.3
    with ThreadPoolExecutor(30) as pool:
        assert set(pool.map(lambda _: provider(mcp), range(30))) == {"open-meteo"}
    assert (len(primary.calls), len(upstreams["open_meteo_geocoding"].calls)) == (1, 1)


def test_a_crowd_of_cold_places_is_batched_inside_the_free_tiers_cap(mcp, primary, upstreams):
    upstreams.enforce_limits, primary.delay = True, 0.3
    upstreams.state["sky"] = lambda latitude, longitude, at: Hour(temperature=latitude)
    with ThreadPoolExecutor(30) as pool:
        answers = list(pool.map(lambda point: mcp.answer("get_weather", city=point), points(30)))
    assert all(each["current"]["temperature"] == each["place"]["latitude"] for each in answers)
    assert upstreams.state["open-meteo"].refusals == 0
    assert len(primary.calls) < 30


@pytest.mark.parametrize("reason", ["Invalid timezone", "No data is available for this location"])
def test_a_rejected_place_harms_no_other_in_its_batch(mcp, primary, reason, monkeypatch):
    monkeypatch.setattr(sources, "GATHER_SECONDS", 1)  # On a busy machine, callers arrive slowly.
    rejected = {"41", "42", "43", "44"}
    reject, is_busy = rejecting(rejected, reason), threading.Event()

    def slow_at_first(call):
        """Places are batched only while they queue, so an earlier request holds them all up."""
        if not is_busy.is_set():
            is_busy.set()
            time.sleep(1)
        return reject(call)

    primary.handler, primary.delay = slow_at_first, 0.05
    with ThreadPoolExecutor(21) as pool:
        pool.submit(provider, mcp, "29,5")
        assert is_busy.wait(10)
        answers = pool.map(lambda n: mcp.answer("get_weather", city=f"{n},5"), range(30, 50))
        providers = [answer["source"]["provider"] for answer in answers]
    assert providers == ["open-meteo"] * 11 + ["met-norway"] * 4 + ["open-meteo"] * 5
    # Any one place may happen to be sent alone, but some batch must have had both kinds.
    batches = (set(call.query["latitude"].split(",")) for call in primary.calls)
    assert any(batch & rejected and batch - rejected for batch in batches)
    assert service_status._breakers["open_meteo_forecast"].failures == 0
