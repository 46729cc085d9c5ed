"""Where included variables come from, why one is missing, and whom an answer credits."""

import time

import pytest

from tools.weather.datasets import extras
from weathermcp.storage import counters

pytestmark = pytest.mark.once

OPEN_METEO = "Open-Meteo.com (https://open-meteo.com/)"
LICENCE = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"
ERA5 = "Copernicus Climate Change Service"


@pytest.fixture(autouse=True)
def friday_at_11(clock):
    clock("2026-12-25T11:20:15Z")


def models_asked(primary):
    return [call.query["models"] for call in primary.calls if "models" in call.query]


@pytest.mark.parametrize(
    ("city", "days", "models"),
    [
        ("Tromsø", 2, ["icon_seamless"]),
        ("Inverness", 1, []),
        ("Inverness", 5, ["icon_seamless"]),
        ("Inverness", 12, ["icon_seamless", "gfs_seamless"]),
        ("Innsbruck", 12, []),
    ],
)
def test_other_models_give_what_the_default_ones_lack(mcp, sky, primary, city, days, models):
    sky(temperature=6.5)  # So it freezes 1000 m up.
    answer = mcp.answer("get_forecast", city=city, days=days, include=["freezing_level"])
    assert [day.get("freezing_level_min") for day in answer["daily"]] == [1000] * days
    assert "Missing" not in answer["summary"]
    assert models_asked(primary) == models


def test_other_models_serve_the_last_week_too_and_only_when_needed(mcp, sky, primary):
    sky(temperature=6.5)
    asked = {"city": "Tromsø", "start": "yesterday"}
    mcp.answer("get_weather_history", **asked, include=["snow_depth"])
    assert not models_asked(primary)
    totals = mcp.answer("get_weather_history", **asked, include=["freezing_level"])["totals"]
    assert totals["freezing_level_max"] == 1000


def test_when_the_other_model_fails_the_reason_is_given(mcp, primary):
    asked = {"city": "Inverness", "days": 5}
    mcp.answer("get_forecast", **asked, include=["humidity"])
    primary.fault = "html"
    summary = mcp.answer("get_forecast", **asked, include=["freezing_level"])["summary"]
    assert "Missing for some hours: freezing_level. Extra forecast data is unavailable" in summary


@pytest.mark.parametrize(
    ("tool", "asked", "words"),
    [
        ("get_forecast", {"include": ["normal"]}, "Missing: normal."),
        ("get_forecast", {"include": ["sunshine", "pressure"]}, "Missing: sunshine, pressure."),
        ("get_forecast", {"include": ["confidence"]}, "Missing: confidence."),
        ("get_forecast", {"end": "2027-01-20"}, "Typical weather for later dates is missing."),
        ("get_weather_history", {"include": ["normal"]}, "Missing: normal."),
        ("compare_weather", {"include": ["normal"]}, "Missing: normal."),
    ],
)
def test_a_spent_quota_is_named_with_when_to_ask_again(mcp, tool, asked, words):
    where = {"cities": ["Tunis", "Rabat"]} if tool == "compare_weather" else {"city": "Tunis"}
    where["start"] = "yesterday" if tool == "get_weather_history" else "tomorrow"
    mcp.answer(tool, **where)
    counters.add({counters.window("quota:open-meteo", "minute", time.time()): 600})
    summary = mcp.answer(tool, **where, **asked)["summary"]
    reason = summary.partition(words)[2]
    assert "our budget of calls for this minute is spent. It may be available in 4" in reason, (
        summary
    )
    assert "no source" not in summary.lower().replace("no source covers", "")


def test_history_says_why_its_latest_hours_are_missing(mcp, primary):
    primary.fault = "html"
    # There it is just after midnight, and the archive ends an hour before that.
    summary = mcp.answer("get_weather_history", city="Auckland", start="yesterday")["summary"]
    assert "The latest hours are missing. Past weather is unavailable right now" in summary


def test_an_extra_that_there_is_no_time_for_says_so(mcp, monkeypatch):
    monkeypatch.setattr(extras, "seconds_left", lambda: 1)
    summary = mcp.answer("get_forecast", city="Tunis", include=["sunshine"])["summary"]
    assert "Missing: sunshine. The call had no time left to fetch it." in summary
    assert "Try" not in summary


@pytest.mark.parametrize(
    ("tool", "asked", "names"),
    [
        ("get_weather", {}, ["GeoNames"]),
        ("get_forecast", {"include": ["confidence"]}, ["ECMWF"]),
        ("get_forecast", {"include": ["normal", "confidence"]}, ["ECMWF", ERA5]),
        ("get_weather_history", {"start": "2020-05-01"}, [ERA5]),
        ("get_air_quality", {}, ["Copernicus Atmosphere Monitoring Service", "CAMS ENSEMBLE"]),
        ("get_marine", {}, ["Météo-France", "DWD", "Copernicus Marine"]),
    ],
)
def test_an_answer_credits_each_source_once_with_the_links(mcp, tool, asked, names):
    result = mcp.result(tool, city="Casablanca", **asked)
    credit = result["structuredContent"]["source"]["attribution"]
    for part in (OPEN_METEO, LICENCE, *names):
        assert credit.count(part) == 1, credit
    assert credit in result["content"][0]["text"]


def test_the_fallback_and_places_link_to_the_licence_too(mcp, primary):
    asked = {"city": "Casablanca", "include": ["confidence"]}
    primary.fault = "html"
    credit = mcp.answer("get_forecast", **asked)["source"]["attribution"]
    assert credit.startswith(f"MET Norway, GeoNames, {LICENCE}")
    assert OPEN_METEO in credit
    assert LICENCE in mcp.answer("find_place", query="Casablanca")["attribution"]
    assert f"GeoNames, {LICENCE}" in mcp.text("get_sun_and_moon", city="Casablanca")


def test_a_window_says_why_a_limit_could_not_be_checked(mcp, primary):
    mcp.answer("get_forecast", city="Tunis")
    primary.fault = "html"
    summary = mcp.answer("find_weather_window", city="Tunis", max_cloud_cover=50)["summary"]
    assert "do not count. Extra forecast data is unavailable right now" in summary


def test_a_comparison_credits_what_was_included(mcp):
    answer = mcp.answer("compare_weather", cities=["Tunis", "Rabat"], include=["confidence"])
    for part in ("ECMWF", OPEN_METEO, LICENCE):
        assert answer["source"]["attribution"].count(part) == 1
