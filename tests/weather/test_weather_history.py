"""get_weather_history. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import rain, snow

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_snow_in_vienna_last_christmas(mcp, sky):
    snow = {"code": 71, "precipitation": 2, "snowfall": 1.4}
    sky({"2025-12-24T23:00Z": snow, "2025-12-25T09:00Z": snow, "2025-12-25T23:00Z": snow})
    summary = mcp.answer("get_weather_history", city="Vienna", start="2025-12-25")["summary"]
    assert "Thursday 25 December 2025" in summary
    assert "2.8 cm of snow" in summary


def test_snow_in_the_last_48_hours(says, sky):
    fell = {"23T10": 40, "23T11": 4, "24T20": 6, "25T10": 1.5, "25T11": 20}
    sky({f"2026-12-{hour}:00Z": snow(fell[hour]) for hour in fell})
    words = ["Utah", "Wednesday 23 December 2026 04:00 to Friday 25 December", "11.5 cm of snow"]
    says("get_weather_history", words, city="Park City", start="last 48 hours")


def test_when_it_last_rained_in_phoenix(says, sky):
    sky({"2026-10-03T20:00Z": rain(8), "2026-11-18T02:00Z": rain(2.5)})
    words = ["The last precipitation in that time was on Tuesday 17 November 2026", "2.5 mm"]
    says("get_weather_history", words, city="Phoenix", start="last 90 days")
