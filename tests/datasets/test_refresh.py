"""The worker refreshes popular and pinned places, and gives way to callers."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.harness.forecasts import multiply_the_demand, points, provider, rejecting
from tests.harness.programs import wait_until
from tools.weather import tasks
from tools.weather.models import Place
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import forecast
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.datasets.models import StoredData
from weathermcp.history.models import Record
from weathermcp.storage import markers
from weathermcp.storage.models import Marker
from weathermcp.upstream import budget
from weathermcp.upstream.queueing import Slot


def places_asked(behaviour):
    return sum(len(call.query["latitude"].split(",")) for call in behaviour.calls)


def test_popular_and_pinned_places_are_refreshed_before_they_expire(
    mcp, primary, clock, monkeypatch
):
    monkeypatch.setattr("tools.weather.datasets.refresh.POPULAR_FREE", 1)
    clock("2026-12-25T10:00Z")
    for city in ("London", "London", "Oslo", "Rome"):
        provider(mcp, city)
    multiply_the_demand()
    Place.objects.filter(name="Rome").update(pinned=True)
    clock("2026-12-25T10:20Z")
    tasks.refresh_forecasts()
    assert places_asked(primary) == 3
    clock("2026-12-25T10:25Z")
    tasks.refresh_forecasts()
    tasks.refresh_forecasts()
    assert places_asked(primary) == 5
    clock("2026-12-25T10:35Z")
    for city in ("London", "Rome", "Oslo"):
        provider(mcp, city)
    assert list(Record.objects.order_by("time").values_list("cache", flat=True))[-3:] == [
        "hit",
        "hit",
        "miss",
    ]


def test_a_place_is_refreshed_at_the_hour_of_its_calls_and_a_pinned_one_always(mcp, primary, clock):
    for hour in ("09", "10"):
        clock(f"2026-12-25T{hour}:10Z")
        for city in (*["London"] * 4, "Oslo", "Rome"):
            provider(mcp, city)
    Place.objects.filter(name="Rome").update(pinned=True)

    def refreshed_at(instant):
        clock(f"{instant}Z")
        tasks.refresh_forecasts()
        rows = StoredData.objects.filter(dataset="forecast", fetched_at__gte=f"{instant}Z")
        return sorted(row.label.partition(",")[0] for row in rows)

    assert refreshed_at("2026-12-25T10:35") == ["Rome"]
    assert refreshed_at("2026-12-26T03:00") == ["Rome"]
    assert refreshed_at("2026-12-26T08:56") == ["London", "Rome"]
    assert refreshed_at("2026-12-26T09:21") == ["Rome"]  # Nobody has asked today.


def test_demand_for_a_warning_feed_is_forgotten_after_a_day(mcp, clock):
    for day, city in ((25, "Berlin"), (26, "London")):
        clock(f"2026-12-{day}T10:00Z")
        mcp.answer("get_alerts", city=city)
    markers.touch("heartbeat")
    Marker.objects.filter(name="heartbeat").update(touched_at=0)
    clock("2026-12-26T10:01Z")
    tasks.prune_reports()
    left = Marker.objects.filter(name__regex="^demand|^heartbeat$").values_list("name", flat=True)
    assert set(left) == {"demand:warning feed:GB", "heartbeat"}


def test_refresh_takes_at_most_half_of_the_budget(mcp, primary, backup, clock):
    clock("2026-12-25T10:00Z")
    provider(mcp)
    multiply_the_demand()
    clock("2026-12-25T10:28Z")
    budget.spend(open_meteo.quota(), 299, budget.LIVE)
    tasks.refresh_forecasts()
    assert (len(primary.calls), len(backup.calls)) == (1, 0)
    assert provider(mcp, "Oslo") == "open-meteo"


def test_refresh_gives_way_to_callers_without_changing_provider(
    mcp, primary, backup, clock, monkeypatch
):
    clock("2026-12-25T10:00Z")
    provider(mcp)
    multiply_the_demand()
    clock("2026-12-25T10:28Z")
    monkeypatch.setattr("tools.weather.sources.open_meteo.forecast.SECONDS", 0.5)
    with Slot(forecast.SERVICE, open_meteo.quota(), budget.LIVE, time.monotonic() + 30):
        tasks.refresh_forecasts()
    assert (len(primary.calls), len(backup.calls)) == (1, 0)


def test_refresh_fails_over_too(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    provider(mcp)
    multiply_the_demand()
    clock("2026-12-25T10:28Z")
    primary.fault = "html"
    tasks.refresh_forecasts()
    assert StoredData.objects.get(dataset="forecast").provider == "met-norway"


def test_refresh_and_callers_get_by_an_upstream_that_refuses_any_overlap(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    for point in points(20):
        provider(mcp, point)
    running, overlapped = threading.Lock(), threading.Event()

    def one_at_a_time(call):
        if not running.acquire(blocking=False):
            overlapped.set()
            return simulated.error("Too many concurrent requests", 429)
        try:
            overlapped.wait(5)  # The refresh's first call stays in flight until a caller meets it.
            return simulated.forecast(call)
        finally:
            running.release()

    def refresh():
        tasks.refresh_forecasts()
        connection.close()

    primary.handler = one_at_a_time
    multiply_the_demand()
    clock("2026-12-25T10:28Z")
    with ThreadPoolExecutor() as pool:
        refreshing = pool.submit(refresh)
        wait_until(running.locked)
        assert provider(mcp) == "open-meteo"
        refreshing.result()
    assert overlapped.is_set()
    assert (
        StoredData.objects.filter(
            fetched_at__gte="2026-12-25T10:28Z", provider="open-meteo"
        ).count()
        == 21
    )


@pytest.mark.parametrize("reason", ["Invalid timezone", "A reason that we have never seen"])
def test_the_refresh_passes_over_a_rejected_place(mcp, primary, clock, reason):
    clock("2026-12-25T10:00Z")
    for city in ("10,5", "41,5", "Tokyo"):
        mcp.answer("get_weather", city=city)
    primary.handler = rejecting({"41"}, reason)
    multiply_the_demand()
    clock("2026-12-25T10:28Z")
    tasks.refresh_forecasts()
    assert set(primary.calls[3].query["timezone"].split(",")) >= {"Africa/Lagos", "Asia/Tokyo"}
    assert StoredData.objects.filter(fetched_at__gte="2026-12-25T10:28Z").count() == 2
