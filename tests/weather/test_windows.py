"""find_weather_window. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import hours

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def windows(mcp, **arguments):
    answer = mcp.answer("find_weather_window", city="Leeds", **arguments)
    return [(each["start"][8:13], each["end"][8:13], each["hours"]) for each in answer["windows"]]


def test_from_now_looks_past_today(mcp, sky):
    sky({"2026-12-26T13:00Z": {"cloud_cover": 20}}, cloud_cover=90)
    assert windows(mcp, start="now", max_cloud_cover=20) == [("26T13", "26T14", 1)]


def test_a_limit_that_cannot_be_checked_is_never_taken_as_met(mcp, sky, upstreams):
    sky()
    upstreams["open_meteo_forecast"].fault = "html"  # The fallback has no gusts.
    answer = mcp.answer("find_weather_window", city="Leeds", max_wind_gusts=90)
    assert answer["windows"] == []
    assert "no data on gusts" in answer["summary"]


def test_a_six_hour_step_counts_by_its_extremes(mcp, sky, upstreams):
    sky({"2026-12-30T15:00Z": {"temperature": 2}})
    upstreams["open_meteo_forecast"].fault = "html"
    found = windows(mcp, start="wednesday", time_of_day="02-24", min_temperature=5)
    assert found == [("30T02", "30T12", 10), ("30T18", "31T00", 6)]


def test_crossed_limits_are_refused(mcp):
    text = mcp.refusal("find_weather_window", city="Leeds", min_temperature=20, max_temperature=5)
    assert "above max_temperature" in text


def test_the_fallbacks_six_hour_steps_are_cut_to_the_asked_hours(mcp, sky, upstreams):
    sky(precipitation=1, code=61)
    upstreams["open_meteo_forecast"].fault = "html"
    asked = {"city": "Berlin", "start": "wednesday", "time_of_day": "09-12"}
    answer = mcp.answer("find_weather_window", max_precipitation=2, **asked)
    assert [
        (each["start"], each["hours"], each["precipitation"]) for each in answer["windows"]
    ] == [("2026-12-30T09:00+01:00", 3, 3)]
    assert "six-hour periods" in answer["summary"]


def test_when_gusts_allow_a_drone(says, sky):
    sky(hours("2026-12-26T16:00Z", 3, gusts=32), gusts=33)  # 19.9 and 20.5 mph.
    limits = {"max_wind_gusts": 20, "wind_unit": "mph", "daylight_only": True}
    words = ["Saturday 26 December. 1 window (gusts at most 20 mph, in daylight): 10:00-13:00."]
    says("find_weather_window", words, city="Austin", start="tomorrow", **limits)


def test_soil_and_a_spray_window(says, sky, upstreams):
    sky(hours("2026-12-28T13:00Z", 4, wind_speed=9))
    upstreams.state["values"] = {"soil_temperature_6cm": 4.5}
    monday = {"city": "Lincoln, Nebraska", "start": "monday"}
    soil = says("get_forecast", ["soil temperature 5°C"], include=["soil_temperature"], **monday)
    assert soil["totals"]["soil_temperature_mean"] == 4.5
    words = ["Monday 28 December. 1 window (dry, wind at most 16 km/h): 07:00-11:00."]
    says("find_weather_window", words, max_wind_speed=16, max_precipitation=0, **monday)


@pytest.mark.parametrize(
    ("mild_hours", "words"),
    [
        (50, "48 hours or more): Monday 09:00 to Wednesday 11:00 (50 hours)"),
        (47, "No window (dry, at least 5°C, 48 hours or more)"),
    ],
)
def test_48_hours_for_concrete(says, sky, mild_hours, words):
    sky(hours("2026-12-28T16:00Z", mild_hours, temperature=6), temperature=2)
    limits = {"min_hours": 48, "min_temperature": 5, "max_precipitation": 0}
    says("find_weather_window", [words], city="Calgary", start="monday", **limits)
