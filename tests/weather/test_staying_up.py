import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.harness.programs import wait_until
from tools.weather import tasks
from tools.weather.models import Lookup, Place
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import forecast
from tools.weather.sources.open_meteo import simulator as simulated
from tools.weather.sources.simulated_weather import Hour
from weathermcp.datasets.models import StoredData
from weathermcp.history.models import Record
from weathermcp.simulation.host import Response
from weathermcp.upstream import budget, service_status
from weathermcp.upstream.queueing import Slot


def provider(mcp, city="London"):
    return mcp.answer("get_weather", city=city)["source"]["provider"]


def points(count):
    return [f"{40 + number / 10},5" for number in range(count)]


def places_asked(behaviour):
    return sum(len(call.query["latitude"].split(",")) for call in behaviour.calls)


@pytest.mark.parametrize(
    "fault", ["error", "html", "half", "drop", "huge", "hang", "trickle", "trickle-headers"]
)
def test_any_fault_fails_over_and_is_never_cached(mcp, primary, monkeypatch, fault):
    monkeypatch.setattr("tools.weather.sources.open_meteo.forecast.SECONDS", 1.5)
    primary.fault = fault
    assert provider(mcp) == "met-norway"
    assert StoredData.objects.get(dataset="forecast").provider == "met-norway"


@pytest.mark.parametrize(("megabytes", "is_refused"), [(7, False), (9, True)])
def test_a_small_body_that_unpacks_to_a_huge_one_is_refused(mcp, upstreams, megabytes, is_refused):
    valid = b'{"features": []}'.ljust(megabytes * 1024 * 1024)
    upstreams["nws"].script = [Response(gzip.compress(valid), headers={"Content-Encoding": "gzip"})]
    text = mcp.result("get_alerts", city="Miami")["content"][0]["text"]
    assert ("too large" if is_refused else "no weather alerts") in text


def test_gzip_and_redirects_within_the_host_are_followed(mcp, upstreams):
    empty = Response(gzip.compress(b'{"features": []}'), headers={"Content-Encoding": "gzip"})
    upstreams["nws"].script = [Response(b"", 301, {"Location": "/nws/moved"}), empty]
    assert mcp.answer("get_alerts", city="Miami")["status"] == "none"
    elsewhere = upstreams.url.replace("127.0.0.1", "localhost")
    upstreams["nws"].script = [Response(b"", 301, {"Location": f"{elsewhere}/nws/moved"}), empty]
    assert "status 301" in mcp.refusal("get_alerts", city="Boston")


def test_a_flapping_upstream_is_retried(mcp, primary):
    primary.script = ["error", "drop"]
    assert provider(mcp) == "open-meteo"


def test_the_order_of_answers(mcp, primary, backup, clock, sky):
    sky({"2026-12-26T09:00Z": {"temperature": -3}})
    clock("2026-12-25T10:00Z")
    assert provider(mcp) == "open-meteo"
    primary.fault = "html"
    clock("2026-12-25T10:29Z")
    assert provider(mcp) == "open-meteo"
    clock("2026-12-25T10:31Z")
    assert provider(mcp) == "met-norway"
    backup.fault = "html"
    clock("2026-12-26T09:31Z")
    stale = mcp.answer("get_weather", city="London")
    assert stale["summary"].startswith("Stale: this data is 23 hours old")
    assert (stale["current"]["time"], stale["current"]["temperature"]) == (
        "2026-12-26T09:00+00:00",
        -3,
    )
    clock("2026-12-26T10:32Z")
    assert "unavailable right now" in mcp.refusal("get_weather", city="London")
    results = Record.objects.order_by("time").values_list("cache", flat=True)
    assert list(results) == ["miss", "hit", "miss", "stale", "miss"]


def test_the_breaker_spares_callers_and_then_closes(mcp, primary, monkeypatch):
    monkeypatch.setattr(service_status, "OPEN_SECONDS", 3600)
    primary.fault = "html"
    assert {provider(mcp, point) for point in points(6)} == {"met-norway"}
    assert len(primary.calls) == 3
    primary.fault = None
    service_status._breakers["open_meteo_forecast"].open_until = time.monotonic()
    assert [provider(mcp, city) for city in ("Oslo", "Rome")] == ["open-meteo"] * 2


def test_met_norways_terms_are_kept(mcp, primary, backup, clock, settings):
    settings.FORECAST_FRESH_SECONDS, settings.OPERATOR_CONTACT = 60, "ops@example.org"
    primary.fault = "html"
    clock("2026-12-25T10:00Z")
    provider(mcp)
    assert backup.calls[0].query == {"lat": "51.5085", "lon": "-0.1257"}
    assert backup.calls[0].headers["User-Agent"].endswith("(ops@example.org)")
    clock("2026-12-25T10:10Z")
    assert mcp.answer("get_weather", city="London")["source"]["stale"] is True
    assert len(backup.calls) == 1
    clock("2026-12-25T10:40Z")
    assert mcp.answer("get_weather", city="London")["source"]["stale"] is False
    assert backup.calls[1].headers["If-Modified-Since"] == "Fri, 25 Dec 2026 10:00:00 GMT"


def test_six_hour_periods_stay_labelled(mcp, primary, clock, sky):
    clock("2026-12-25T10:00Z")
    primary.fault = "html"
    sky(precipitation=0.5, code=61)
    answer = mcp.answer("get_forecast", city="London", start="2026-12-30", time_of_day=17)
    (period,) = answer["hourly"]
    assert (period["time"], period["period_hours"], period["precipitation"]) == (
        "2026-12-30T12:00+00:00",
        6,
        3,
    )
    assert "six-hour periods" in answer["summary"]
    assert answer["daily"][0]["precipitation"] == 12
    assert "does not cover that time" in mcp.refusal(
        "get_forecast", city="London", start="2027-01-07"
    )


def test_a_spent_daily_quota_stops_calls_until_utc_midnight(mcp, primary, upstreams, clock):
    clock("2026-12-25T10:00Z")
    primary.script = [simulated.error("Daily API request limit exceeded.", 429)]
    assert provider(mcp) == "met-norway"
    service_status._breakers.clear()  # As another process would know nothing of it.
    clock("2026-12-25T23:59Z")
    assert provider(mcp, "Oslo") == "met-norway"
    assert "quota" in mcp.refusal("get_air_quality", city="Oslo")
    assert (len(primary.calls), len(upstreams["open_meteo_air_quality"].calls)) == (1, 0)
    clock("2026-12-26T00:00:30Z")
    assert provider(mcp, "Rome") == "open-meteo"


def test_calls_are_weighed_as_open_meteo_does(mcp, clock):
    clock("2026-12-25T10:00Z")
    provider(mcp)
    weight = 22 / 10 * 17 / 14  # 22 variables over 17 days.
    assert weight <= 2.7
    assert budget.used(open_meteo.quota())["day"] == pytest.approx(weight)
    mcp.answer("get_climate", city="London", month=1)
    assert budget.used(open_meteo.quota())["day"] == pytest.approx(weight + 3 / 10 * 3655 / 14)


def test_with_our_budget_spent_callers_overflow_to_the_backup(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    budget.spend(open_meteo.quota(), 599, budget.LIVE)
    assert provider(mcp) == "met-norway"
    assert not primary.calls
    assert budget.used(open_meteo.quota())["minute"] == 599


def test_a_paid_key_travels_in_a_header(mcp, primary, settings):
    settings.OPEN_METEO_API_KEY = "paid-key"
    provider(mcp)
    assert primary.calls[0].headers["X-Api-Key"] == "paid-key"
    assert "paid-key" not in str(primary.calls[0].query)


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


def test_popular_and_pinned_places_are_refreshed_before_they_expire(
    mcp, primary, clock, monkeypatch
):
    monkeypatch.setattr("tools.weather.datasets.refresh.POPULAR_FREE", 1)
    clock("2026-12-25T10:00Z")
    for city in ("London", "London", "Oslo", "Rome"):
        provider(mcp, city)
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


def test_refresh_takes_at_most_half_of_the_budget(mcp, primary, backup, clock):
    clock("2026-12-25T10:00Z")
    provider(mcp)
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
    clock("2026-12-25T10:28Z")
    monkeypatch.setattr("tools.weather.sources.open_meteo.forecast.SECONDS", 0.5)
    with Slot(forecast.SERVICE, open_meteo.quota(), budget.LIVE, time.monotonic() + 30):
        tasks.refresh_forecasts()
    assert (len(primary.calls), len(backup.calls)) == (1, 0)


def test_refresh_fails_over_too(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    provider(mcp)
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


def test_each_kind_of_data_is_pruned_at_its_own_age(mcp, clock, settings):
    settings.HISTORY_RETENTION_DAYS = 400
    clock("2026-01-05T10:00Z")
    provider(mcp, "Oslo")
    provider(mcp, "Rome")
    mcp.answer("get_climate", city="London")
    Place.objects.filter(name="Rome").update(pinned=True)
    clock("2026-04-05T10:00Z")
    tasks.prune_reports()
    assert list(StoredData.objects.values_list("dataset", flat=True)) == ["climate"]
    assert set(Place.objects.values_list("name", flat=True)) == {"London", "Rome"}
    assert not Lookup.objects.exists()
