"""get_weather_history. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import rain, snow

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_snow_in_vienna_last_christmas(mcp, sky):
    snow = {"code": 71, "precipitation": 2, "snowfall": 1.4}
    sky({"2025-12-24T23:00Z": snow, "2025-12-25T09:00Z": snow, "2025-12-25T23:00Z": snow})
    answer = mcp.answer("get_weather_history", city="Vienna", start="2025-12-25")
    assert (
        "Thursday 25 December 2025. Light snow until 01:00, and again from 10:00 to 11:00, "
        "about 3 cm altogether."
    ) in answer["summary"]
    assert answer["totals"]["snowfall"] == 2.8


def test_snow_in_the_last_48_hours(says, sky):
    fell = {"23T10": 40, "23T11": 4, "24T20": 6, "25T10": 1.5, "25T11": 20}
    sky({f"2026-12-{hour}:00Z": snow(fell[hour]) for hour in fell})
    words = [
        "Utah",
        "Wednesday 23 December 2026 04:00 to Friday 25 December",
        "Snow until",
        "about 12 cm altogether",
    ]
    answer = says("get_weather_history", words, city="Park City", start="last 48 hours")
    assert answer["totals"]["snowfall"] == 11.5


def test_when_it_last_rained_in_phoenix(says, sky):
    sky({"2026-10-03T20:00Z": rain(8), "2026-11-18T02:00Z": rain(2.5)})
    words = ["It was last wet on Tuesday 17 November: 3 mm of rain, until 20:00."]
    says("get_weather_history", words, city="Phoenix", start="last 90 days")
