"""A key's share of the quotas, on a clock that the test sets."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError

from tests.harness.client import Client
from tests.harness.programs import wait_until
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.keys.models import ApiKey
from weathermcp.storage import availability, counters
from weathermcp.upstream import budget

pytestmark = pytest.mark.usefixtures("constant_weather")


@pytest.fixture
def other(http, make_key, clock):
    clock("2026-12-25T10:00Z")
    client = Client(http, make_key("other"))
    client.rpc("ping")
    return client


def use_up(quota, period, amount):
    key_id = ApiKey.objects.get(name="tester").pk
    counters.add({counters.window(f"share:{quota}:key:{key_id}", period, time.time()): amount})


def climates(mcp, count):
    """Each weighs 78.3 of the minute's 600."""
    return [mcp.result("get_climate", city=f"{n},10") for n in range(count)]


def test_a_key_with_company_gets_half_and_is_told_when_that_ends(mcp, other, upstreams, clock):
    clock("2026-12-25T10:09:01Z")
    results = climates(mcp, 5)
    assert [result["isError"] for result in results] == [False, False, False, True, True]
    for number in range(4):
        mcp.result("compare_weather", cities=[f"{number},{n}" for n in range(20, 30)])
    assert 300 - 2.7 < budget.used(open_meteo.quota())["minute"] <= 300
    assert other.answer("get_weather", city="Oslo")["source"]["provider"] == "open-meteo"
    other.answer("get_climate", city="Oslo")

    clock("2026-12-25T10:09:20Z")
    refusal = mcp.refusal("get_climate", city="3,10")
    assert "its half of the calls for this minute, while other keys are active" in refusal
    assert refusal.endswith(("Try again in 40 s.", "Try again in 39 s."))
    clock("2026-12-25T10:10:00Z")
    mcp.answer("get_climate", city="3,10")


def test_a_key_alone_may_use_the_whole_quota(mcp, other, clock):
    clock("2026-12-25T10:11Z")
    assert [result["isError"] for result in climates(mcp, 6)] == [False] * 6
    for number in range(4):
        mcp.answer("compare_weather", cities=[f"{number},{n}" for n in range(20, 30)])
    assert budget.used(open_meteo.quota())["minute"] > 575


def test_a_refusal_names_the_limit_that_lasts_longest(mcp, other, upstreams):
    use_up("open-meteo", "minute", 300)
    use_up("open-meteo", "hour", 2500)
    assert mcp.refusal("get_marine", city="54,4").endswith("at 11:00 UTC on 25 December.")
    upstreams["open_meteo_marine"].script = [simulated.error("Daily API request limit", 429)]
    for client in (other, mcp):
        assert client.refusal("get_marine", city="54,4").endswith("at 00:00 UTC on 26 December.")


def test_an_extra_beyond_the_share_is_left_out_with_the_reason(mcp, other):
    use_up("open-meteo", "hour", 2490)
    summary = mcp.answer("get_forecast", city="Tunis", include=["normal"])["summary"]
    assert "Missing: normal." in summary
    assert "its half of the calls for this hour" in summary
    assert "may be available at 11:00 UTC" in summary


def test_a_search_that_one_key_was_refused_is_not_remembered_for_another(mcp, other):
    use_up("open-meteo-geocoding", "hour", 2500)
    assert "Try again at 11:00 UTC" in mcp.refusal("get_weather", city="Zermatt")
    assert other.answer("get_weather", city="Zermatt")["place"]["country_code"] == "CH"


@pytest.mark.parametrize(
    ("quota", "city"), [("open-meteo", "54,4"), ("open-meteo-geocoding", "Zermatt")]
)
def test_a_key_does_not_get_the_refusal_of_one_that_asked_just_before(
    mcp, other, monkeypatch, quota, city
):
    use_up(quota, "hour", 2500)
    spend, is_leading = budget.spend, threading.Event()

    def once_both_wait(*arguments):
        if not is_leading.is_set():
            is_leading.set()
            wait_until(lambda: len(budget.waiting_calls._held) == 2)
            time.sleep(0.1)
        return spend(*arguments)

    monkeypatch.setattr(budget, "spend", once_both_wait)
    with ThreadPoolExecutor() as pool:
        refused = pool.submit(mcp.refusal, "get_air_quality", city=city)
        assert is_leading.wait(30)
        other.answer("get_air_quality", city=city)
    assert "Try again at 11:00 UTC" in refused.result()


def test_a_key_with_company_has_half_of_the_calls_in_flight(mcp, other, upstreams):
    marine, may_answer = upstreams["open_meteo_marine"], threading.Event()
    marine.handler = lambda call: may_answer.wait(30) and simulated.marine(call)
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(mcp.answer, "get_marine", city=f"54,{n}") for n in range(4)]
        wait_until(lambda: len(marine.calls) >= 2 and budget.waiting_calls.in_use == 4)
        assert other.answer("get_weather", city="Oslo")["source"]["provider"] == "open-meteo"
        assert len(marine.calls) == 2
        may_answer.set()
    assert all(call.result()["summary"] for call in calls)


def test_without_the_database_a_key_gets_one_call_that_is_larger_than_its_share(
    mcp, other, settings, monkeypatch
):
    """A process then allows itself 150 a minute, so a key's half is less than one climate."""
    settings.DATABASE_OUTAGE_SECONDS = 600
    mcp.answer("get_weather", city="10,10")
    monkeypatch.setattr("weathermcp.history.recording.probe_write", lambda: None)
    availability.report_failure(OperationalError())
    assert [result["isError"] for result in climates(mcp, 2)] == [False, True]
