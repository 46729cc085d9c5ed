"""The warnings that get_weather, get_forecast and compare_weather carry."""

import json

import pytest

from tests.harness.meteoalarm import REQUIRED_WORDS, coded, info, message, serving
from tools.weather.answers import detail
from weathermcp.simulation import Response

pytestmark = pytest.mark.once

NONE = "No official warning is out so far."
UNCHECKED = "Official warnings could not be checked just now"


@pytest.fixture(autouse=True)
def meteoalarm(upstreams, clock, sky):
    clock("2026-12-25T11:20Z")
    sky(gusts=10)
    upstreams["meteoalarm"].handler = serving(message())
    return upstreams["meteoalarm"]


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
    opening, warning, *_ = answer["summary"].split(". ")
    assert opening.startswith("Glasgow, Scotland, United Kingdom, Friday 25 December")
    assert warning == "Official warning: Storm (orange) until Friday 18:00"
    assert "Warning by Met Office, issued 2026-12-25T08:00+00:00" in text
    assert REQUIRED_WORDS in text
    assert answer["source"]["provider"] == "open-meteo"


def test_a_lesser_warning_leads_too_in_the_asked_language(mcp, meteoalarm):
    meteoalarm.handler = serving(
        message(info("yellow"), info("yellow", language="gd", event="Gaoth"))
    )
    summary = mcp.answer("get_weather", city="55.865,-4.258", language="gd")["summary"]
    assert "11:15. Official warning: Gaoth (yellow) until Friday 18:00. Clear and 10°C" in summary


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
    all_clear = "No official warning is out for that time so far."
    assert (len(answer["warnings"]), all_clear in answer["summary"]) == (count, count == 0)
    assert NONE not in answer["summary"]


def test_an_all_clear_names_its_time_only_if_another_time_has_a_warning(mcp):
    assert NONE in mcp.answer("get_forecast", city="Edinburgh", start="sunday")["summary"]
    both = mcp.answer("compare_weather", cities=["Edinburgh", "Glasgow"], start="sunday")
    assert "warning is out so far for that time in Edinburgh and Glasgow." in both["summary"]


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
    assert "; and 2 more, none of them worse." in answer["summary"]


def test_warnings_do_not_make_a_forecast_too_long(mcp, monkeypatch, settings):
    settings.FORECAST_WARNINGS = False
    plain = mcp.answer("get_forecast", city="Glasgow")
    fits = len(json.dumps(plain, separators=(",", ":"), ensure_ascii=False).encode())
    monkeypatch.setattr(detail, "BYTES_A_ROW", fits / detail.NORMAL.max_rows)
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
        assert "No official warning" not in answer["summary"]


def test_a_serious_warning_that_may_apply_comes_before_a_lesser_one_that_does(mcp, meteoalarm):
    lost = message(info("red", area=[{"areaDesc": "The Clyde"}]), identifier="second")
    meteoalarm.handler = serving(message(info("yellow")), lost)
    answer = mcp.answer("get_weather", city="Glasgow")
    assert (
        "11:15. Storm (red) is out for The Clyde. It is not known whether that includes Glasgow. "
        "Official warning: Storm (yellow)"
    ) in answer["summary"]
    assert (len(answer["warnings"]), answer["unmatched_areas"]) == (1, ["The Clyde"])


@pytest.mark.parametrize(("severity", "next_week"), [("Extreme", 1), ("Moderate", 0)])
def test_a_warning_with_no_end_outlasts_its_message(mcp, upstreams, severity, next_week):
    stale = {"id": "1", "event": "Hurricane", "severity": severity, "expires": "2026-12-25T11:15Z"}
    upstreams["nws"].script = [Response({"features": [{"properties": stale}]})]
    assert mcp.answer("get_alerts", city="Miami")["status"] == "active"
    assert len(mcp.answer("get_weather", city="Miami")["warnings"]) == 1
    assert len(mcp.answer("get_forecast", city="Miami", start="monday")["warnings"]) == next_week


def test_a_comparison_tells_each_places_own(mcp, upstreams):
    upstreams["nws"].fault = "html"
    answer = mcp.answer("compare_weather", cities=["Mumbai", "Miami", "Edinburgh", "Glasgow"])
    assert [
        len(each["warnings"]) if "warnings" in each else None for each in answer["results"]
    ] == [*(None, None, 0, 1)]
    assert (
        answer["summary"].split(". ")[1].startswith("Official warning for Glasgow: Storm (orange)")
    )
    assert (
        "No official warning is out so far for Edinburgh. "
        f"{UNCHECKED} for Miami. Warnings are not known for Mumbai, as no source covers that."
    ) in answer["summary"]
    assert answer["source"]["attribution"].count("Time delays") == 1


def test_each_leg_of_a_trip_has_those_of_its_own_day(mcp):
    answer = mcp.answer("compare_weather", cities=2 * ["Glasgow"], dates=["today", "sunday"])
    assert [len(each["warnings"]) for each in answer["results"]] == [1, 0]
    assert "No official warning" not in answer["summary"]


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
