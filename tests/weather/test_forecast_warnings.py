"""The warnings that get_weather, get_forecast and compare_weather carry."""

import json
import threading

import pytest

from tests.harness.background import finish_background_fetches
from tests.harness.client import Client
from tests.harness.meteoalarm import REQUIRED_WORDS, coded, document, info, message, serving
from tools.weather.answers import errors
from tools.weather.datasets import warning_checks
from tools.weather.sources.nws import client as nws
from weathermcp.datasets import background
from weathermcp.history.models import Record
from weathermcp.simulation.host import Response
from weathermcp.storage import memory
from weathermcp.upstream import budget, evidence
from weathermcp.upstream.services import SERVICES

NONE = "No official warning is out for that time so far."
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


@pytest.mark.parametrize("tool", ["get_weather", "get_forecast"])
def test_a_serious_warning_leads_the_summary_with_its_credit(mcp, tool):
    result = mcp.result(tool, city="Glasgow")
    answer, text = result["structuredContent"], result["content"][0]["text"]
    assert answer["warnings"] == [
        {
            "event": "Storm",
            "severity": "Severe",
            "level": "orange",
            "starts": "2026-12-25T09:00+00:00",
            "ends": "2026-12-25T18:00+00:00",
        }
    ]
    assert answer["summary"].startswith(
        "Official warning for Glasgow: Storm (orange) until Friday 25 December 18:00. Glasgow, "
    )
    assert "Warning by Met Office, issued 2026-12-25T08:00+00:00" in text
    assert REQUIRED_WORDS in text
    assert answer["source"]["provider"] == "open-meteo"


def test_a_lesser_warning_follows_the_weather_in_the_asked_language(mcp, meteoalarm):
    meteoalarm.handler = serving(
        message(info("yellow"), info("yellow", language="gd", event="Gaoth"))
    )
    summary = mcp.answer("get_weather", city="55.865,-4.258", language="gd")["summary"]
    assert summary.startswith("55.865,-4.258: clear")
    assert summary.endswith(": Gaoth (yellow) until Friday 25 December 18:00.")


@pytest.mark.parametrize(
    ("asked", "count"),
    [
        ({"start": "today", "time_of_day": "17"}, 1),
        ({"start": "today", "time_of_day": "18"}, 0),
        ({"start": "tomorrow"}, 1),
        ({"start": "tomorrow", "time_of_day": "morning"}, 0),
        ({"days": 3, "time_of_day": "20"}, 0),  # Both lie between the asked hours.
        ({"days": 3}, 2),
        ({"start": "sunday"}, 0),
    ],
)
def test_only_those_for_the_asked_time(mcp, meteoalarm, asked, count):
    saturday = info(onset="2026-12-26T12:00:00+00:00", expires="2026-12-26T15:00:00+00:00")
    meteoalarm.handler = serving(message(), message(saturday, identifier="second"))
    answer = mcp.answer("get_forecast", city="Glasgow", **asked)
    assert (len(answer["warnings"]), NONE in answer["summary"]) == (count, count == 0)


def test_a_warning_that_is_issued_for_each_day_is_one(mcp, meteoalarm):
    days = [
        info(onset=f"2026-12-{day}T00:00:08+00:00", expires=f"2026-12-{day}T23:59:59+00:00")
        for day in (26, 25)
    ]
    meteoalarm.handler = serving(*(message(each, identifier=each["onset"]) for each in days))
    (warning,) = mcp.answer("get_forecast", city="Glasgow")["warnings"]
    assert (warning["starts"][:10], warning["ends"][:16]) == ("2026-12-25", "2026-12-26T23:59")


def test_of_many_warnings_the_worst_are_given_and_the_rest_counted(mcp, meteoalarm):
    levels = [*13 * ["yellow"], "red"]
    meteoalarm.handler = serving(
        *(
            message(info(level, event=f"No. {n}"), identifier=str(n))
            for n, level in enumerate(levels)
        )
    )
    answer = mcp.answer("get_weather", city="Glasgow")
    assert [each["level"] for each in answer["warnings"]] == ["red", *11 * ["yellow"]]
    assert "get_alerts has 2 more" in answer["summary"]


def test_warnings_do_not_make_a_forecast_too_long(mcp, monkeypatch, settings):
    settings.FORECAST_WARNINGS = False
    plain = mcp.answer("get_forecast", city="Glasgow")
    fits = len(json.dumps(plain, separators=(",", ":"), ensure_ascii=False).encode())
    monkeypatch.setattr(errors, "MAX_BYTES", fits)
    settings.FORECAST_WARNINGS = True
    assert len(mcp.answer("get_forecast", city="Glasgow")["warnings"]) == 1
    assert "more than fits" in mcp.refusal("get_forecast", city="Glasgow", days=16)


def test_what_is_not_known_is_left_out_and_never_told_as_none(mcp, meteoalarm):
    meteoalarm.handler = serving(message(info(area=[coded("Ravni Kotari", "HR099")])))
    for asked, words in [
        ({"city": "Zadar"}, "Storm (orange) is out for Ravni Kotari"),
        ({"city": "Mumbai"}, "Mumbai"),
        ({"city": "35,-40"}, "35,-40"),
        ({"city": "Miami", "start": "today", "time_of_day": "03"}, "already passed"),
    ]:
        answer = mcp.answer("get_forecast", **asked)
        assert "warnings" not in answer
        assert words in answer["summary"]
        assert NONE not in answer["summary"]


def test_a_serious_warning_that_may_apply_comes_before_a_lesser_one_that_does(mcp, meteoalarm):
    lost = message(info("red", area=[{"areaDesc": "The Clyde"}]), identifier="second")
    meteoalarm.handler = serving(message(info("yellow")), lost)
    answer = mcp.answer("get_weather", city="Glasgow")
    assert answer["summary"].startswith("Storm (red) is out for The Clyde. It is not known")
    assert (len(answer["warnings"]), answer["unmatched_areas"]) == (1, ["The Clyde"])


@pytest.mark.parametrize(("severity", "next_week"), [("Extreme", 1), ("Moderate", 0)])
def test_a_warning_with_no_end_outlasts_its_message(mcp, upstreams, severity, next_week):
    stale = {"id": "1", "event": "Hurricane", "severity": severity, "expires": "2026-12-25T11:15Z"}
    upstreams["nws"].script = [Response({"features": [{"properties": stale}]})]
    assert mcp.answer("get_alerts", city="Miami")["status"] == "active"
    assert len(mcp.answer("get_weather", city="Miami")["warnings"]) == 1
    assert len(mcp.answer("get_forecast", city="Miami", start="monday")["warnings"]) == next_week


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
    memory.forget()
    evidence.note(SERVICES[service], "it could not be reached", 0)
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
    assert len(upstreams[service].calls) == 1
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
    evidence.note(SERVICES["meteoalarm"], "it could not be reached", 0)
    assert UNCHECKED in mcp.answer("get_weather", city="Glasgow")["summary"]
    (fetch,) = background._fetches.values()
    assert fetch._stop_waiting.is_set()
    assert fetch.is_running
    held_back.set()
    finish_background_fetches()
    assert len(mcp.answer("get_weather", city="Glasgow")["warnings"]) == 1


def test_only_so_many_lookups_wait_for_one_service(mcp, upstreams, monkeypatch):
    monkeypatch.setattr(warning_checks, "WAIT_SECONDS", 0)
    monkeypatch.setattr(background, "MAX_OPTIONAL_FETCHES", 2)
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


def test_a_comparison_tells_each_places_own(mcp, upstreams):
    upstreams["nws"].fault = "html"
    answer = mcp.answer("compare_weather", cities=["Mumbai", "Miami", "Edinburgh", "Glasgow"])
    assert [
        len(each["warnings"]) if "warnings" in each else None for each in answer["results"]
    ] == [*(None, None, 0, 1)]
    assert answer["summary"].startswith("Official warning for Glasgow: Storm (orange)")
    assert (
        "No official warning is out so far for that time in Edinburgh. "
        f"{UNCHECKED} for Miami. Warnings are not known for Mumbai, as no source covers that."
    ) in answer["summary"]
    assert answer["source"]["attribution"].count("Time delays") == 1


def test_each_leg_of_a_trip_has_those_of_its_own_day(mcp):
    answer = mcp.answer("compare_weather", cities=2 * ["Glasgow"], dates=["today", "sunday"])
    assert [len(each["warnings"]) for each in answer["results"]] == [1, 0]
    assert "for that time in Glasgow" not in answer["summary"]


@pytest.mark.parametrize("city", ["Glasgow", "Edinburgh"])
@pytest.mark.parametrize("tool", ["get_weather", "get_forecast"])
def test_warnings_only_add_to_an_answer(mcp, settings, tool, city):
    on = mcp.answer(tool, city=city)
    settings.FORECAST_WARNINGS = False
    off = mcp.answer(tool, city=city)
    summary, credit = on.pop("summary"), on["source"].pop("attribution")
    assert [each for each in off.pop("summary").split(". ") if each not in summary] == []
    assert credit.startswith(off["source"].pop("attribution"))
    assert on == off | {"warnings": on["warnings"]}


def test_switched_off_only_get_alerts_asks(mcp, meteoalarm, settings):
    settings.FORECAST_WARNINGS = False
    text = mcp.text("get_weather", city="Glasgow")
    text += mcp.text("compare_weather", cities=["Glasgow", "Mumbai"])
    assert ("warning" in text.lower(), len(meteoalarm.calls)) == (False, 0)
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"
    assert "warnings" not in mcp.answer("get_weather", city="Glasgow")
