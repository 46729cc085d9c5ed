"""Looking warnings up beside a forecast, when a service is slow, broken or short of budget."""

import threading

import pytest

from tests.harness.background import finish_background_fetches
from tests.harness.client import Client
from tests.harness.meteoalarm import document, message, serving
from tools.weather.datasets import warning_checks
from tools.weather.sources.nws import client as nws
from weathermcp.datasets import background
from weathermcp.health import checks, monitor
from weathermcp.history.models import Record
from weathermcp.simulation import Response
from weathermcp.storage import memory
from weathermcp.upstream import budget, service_status
from weathermcp.upstream.services import SERVICES

UNCHECKED = "Official warnings could not be checked just now"


@pytest.fixture(autouse=True)
def meteoalarm(upstreams, clock, sky):
    clock("2026-12-25T11:20Z")
    sky(gusts=10)
    upstreams["meteoalarm"].handler = serving(message())
    return upstreams["meteoalarm"]


@pytest.fixture
def held_back(meteoalarm):
    """The feed comes only when this is set."""
    may_answer = threading.Event()
    meteoalarm.handler = lambda call: may_answer.wait(30) and Response(document(message()))
    yield may_answer
    may_answer.set()


def test_failing_warnings_do_not_stop_the_same_providers_forecasts(mcp, primary, backup):
    backup.script = 3 * ["html"]
    for _ in range(3):
        mcp.refusal("get_alerts", city="Bergen")
    primary.fault = "html"
    assert mcp.answer("get_weather", city="Mumbai")["source"]["provider"] == "met-norway"


@pytest.mark.parametrize(("city", "service"), [("Glasgow", "meteoalarm"), ("Miami", "nws")])
def test_what_another_process_stored_serves_while_the_service_is_down(
    mcp, upstreams, city, service
):
    mcp.answer("get_weather", city=city)
    memory.clear_all()
    service_status.store(SERVICES[service], "it could not be reached", 0)
    assert "warnings" in mcp.answer("get_weather", city=city)
    assert len(upstreams[service].calls) == 1


def test_one_keys_forecasts_leave_room_for_its_get_alerts_and_for_other_keys(
    mcp, http, make_key, monkeypatch
):
    monkeypatch.setitem(nws.QUOTA.limits, "minute", 8)  # A key has 4, and its forecasts 2.
    other = Client(http, make_key())
    other.answer("get_weather", city="Mumbai")
    answers = [mcp.answer("get_weather", city=city) for city in ("Miami", "Denver", "Chicago")]
    assert ["warnings" in answer for answer in answers] == [True, True, False]
    assert other.answer("get_weather", city="Boston")["warnings"] == []
    assert mcp.answer("get_alerts", city="Chicago")["status"] == "none"


@pytest.mark.parametrize(
    ("city", "service"),
    [("Glasgow", "meteoalarm"), ("Miami", "nws"), ("Toronto", "eccc"), ("Bergen", "met_norway")],
)
def test_a_failed_service_fails_no_forecast_and_is_left_alone_for_a_while(
    mcp, upstreams, city, service
):
    upstreams[service].fault = "html"
    for _ in range(2):
        answer = mcp.answer("get_weather", city=city)
        assert ("warnings" in answer, UNCHECKED in answer["summary"]) == (False, True)
    assert len([call for call in upstreams[service].calls if "nowcast" not in call.path]) == 1
    assert list(Record.objects.order_by("id").values_list("cache", flat=True)) == ["miss", "hit"]


def test_a_slow_feed_is_not_waited_for_and_serves_the_next_call(mcp, held_back, monkeypatch):
    monkeypatch.setattr(warning_checks, "WAIT_SECONDS", 0.05)
    for _ in range(3):  # By now the answer is kept for the minute.
        assert UNCHECKED in mcp.answer("get_weather", city="Glasgow")["summary"]
    held_back.set()
    finish_background_fetches()
    assert len(mcp.answer("get_weather", city="Glasgow")["warnings"]) == 1


def test_a_service_that_is_known_to_be_down_is_tried_but_not_waited_for(
    mcp, held_back, meteoalarm, monkeypatch
):
    monkeypatch.setattr(warning_checks, "WAIT_SECONDS", 60)  # Which would end with the deadline.
    service_status.store(SERVICES["meteoalarm"], "it could not be reached", 0)
    assert UNCHECKED in mcp.answer("get_weather", city="Glasgow")["summary"]
    (fetch,) = background._fetches.values()
    assert fetch._stop_waiting.is_set()
    assert fetch.is_running
    held_back.set()
    finish_background_fetches()
    assert len(mcp.answer("get_weather", city="Glasgow")["warnings"]) == 1


def test_only_so_many_lookups_wait_for_one_service(mcp, upstreams, monkeypatch):
    monkeypatch.setattr(warning_checks, "WAIT_SECONDS", 0)
    monkeypatch.setattr(background._running, "per_key", 2)
    may_answer = threading.Event()
    upstreams["nws"].handler = lambda call: may_answer.wait(30) and Response({"features": []})
    for city in ("Miami", "Denver", "Miami", "Chicago", "Boston"):
        assert "warnings" not in mcp.answer("get_weather", city=city)
    may_answer.set()
    finish_background_fetches()
    assert len(upstreams["nws"].calls) == 2


def test_forecasts_leave_half_of_a_services_budget_to_get_alerts(mcp, upstreams):
    budget.spend(nws.QUOTA, 150, budget.LIVE)
    assert UNCHECKED in mcp.answer("get_weather", city="Miami")["summary"]
    assert not upstreams["nws"].calls
    assert mcp.answer("get_alerts", city="Miami")["status"] == "none"
    assert mcp.answer("get_weather", city="Miami")["warnings"] == []
    assert len(upstreams["nws"].calls) == 1


@pytest.fixture(autouse=True)
def calm(sky):
    sky(gusts=10)


def health():
    return {each.name: each for each in checks.all_results()}


@pytest.mark.parametrize(
    ("city", "country"),
    [("Berlin", "Germany"), ("Valletta", "Malta")],  # The probe asks for Malta.
)
def test_a_broken_feed_affects_only_its_country(mcp, upstreams, clock, city, country):
    clock("2026-12-25T11:20Z")
    works = serving(message())
    upstreams["meteoalarm"].handler = lambda call: (
        Response(b"<html>") if call.path.endswith(country.lower()) else works(call)
    )
    for _ in range(4):
        assert "unavailable" in mcp.refusal("get_alerts", city=city)
    assert health()["meteoalarm"].status != "down"
    assert len(mcp.answer("get_weather", city="Glasgow")["warnings"]) == 1
    assert monitor.probe_all([SERVICES["meteoalarm"]]) == {SERVICES["meteoalarm"]: ""}
    assert health()["meteoalarm"].status == "ok"
    assert health()["warning_feeds"].detail == f"{country}: its reply could not be read"
    assert not service_status.is_failing(SERVICES["meteoalarm"])

    upstreams["meteoalarm"].handler = works
    service_status.close_breakers()
    mcp.answer("get_alerts", city=city)
    assert "warning_feeds" not in health()


def test_a_broken_feed_has_the_whole_service_probed(mcp, upstreams):
    mcp.answer("get_alerts", city="Glasgow")
    assert SERVICES["meteoalarm"] not in monitor.due_services()
    upstreams["meteoalarm"].fault = "html"
    mcp.refusal("get_alerts", city="Berlin")
    assert SERVICES["meteoalarm"] in monitor.due_services()
    monitor.probe_all([SERVICES["meteoalarm"]])
    assert health()["meteoalarm"].status == "down"
