"""What holds for summaries as a whole. It is Friday 25 December, 11:20 UTC."""

import re
from datetime import datetime
from random import Random
from statistics import median

import pytest

from tests.harness.weather import hours
from tools.weather.sources.simulated_weather import Hour

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]

PLACES = ["Leeds", "Kyoto", "Sacramento", "Minneapolis", "Oslo", "Sydney", "Portland", "Bavaria"]
QUESTIONS = [
    {},
    {"start": "today"},
    {"start": "tonight"},
    {"start": "tomorrow"},
    {"start": "tomorrow", "time_of_day": "15"},
    {"start": "tomorrow", "time_of_day": "all"},
    {"start": "weekend"},
    {"start": "weekend", "time_of_day": "morning"},
    {"days": 7},
    {"days": 10, "time_of_day": "night"},
    {"days": 14, "units": "imperial"},
]


def test_the_median_forecast_is_told_in_45_words(mcp, settings):
    assert settings.FORECAST_WARNINGS
    random = Random(1)
    asked = [{"city": city, **each} for city in PLACES for each in random.sample(QUESTIONS, 4)]
    summaries = [mcp.answer("get_forecast", **each, detail="summary")["summary"] for each in asked]
    assert any("warning" in each for each in summaries)
    assert median(len(each.split()) for each in summaries) <= 45


# For each tool, questions whose answers have something to qualify.
QUALIFIED = {
    "get_weather": [{"city": "France"}, {"city": "Portland", "elevation_m": 0}],
    "get_forecast": [
        {"city": "Leeds", "start": "today", "time_of_day": "03"},
        {"city": "Leeds", "start": "tonight", "days": 5},
        {"city": "Leeds", "start": "next saturday"},
        {"city": "Leeds", "start": "2026-12-31", "time_of_day": "midnight"},
        {"city": "Leeds", "start": "now", "end": "2027-01-05T12:00"},
        {"city": "Leeds", "start": "2027-01-08", "end": "2027-01-16"},
    ],
    "compare_weather": [{"cities": ["Leeds", "Tokyo", "Qqqqzz"], "start": "today"}],
    "find_weather_window": [{"city": "Leeds", "min_temperature": 40}, {"city": "Leeds"}],
    "check_weather_limits": [{"cities": ["Leeds", "Portland"], "days": 16, "max_wind_gusts": 30}],
    "get_weather_history": [
        {"city": "Leeds", "start": "last 7 days"},
        {"city": "Leeds", "start": "this month", "interval": "month"},
    ],
    "get_climate": [{"city": "Leeds"}],
    "get_sun_and_moon": [{"city": "Tromsø"}],
    "get_air_quality": [{"city": "Leeds", "days": 16}],
    "get_marine": [{"city": "Biarritz", "days": 16}],
    "get_observations": [{"city": "Leeds"}],
    "get_alerts": [{"city": "Mumbai"}, {"city": "Scotland"}],
    "find_place": [{"query": "Springfield"}, {"query": "Bali"}],
}
ADVICE = re.compile(
    r"\b(get|find|compare)_[a-z]+|(^|[.;,] |or )(set|ask|pass|give|use|call|name|leave|send) ", re.I
)


@pytest.mark.usefixtures("constant_weather")
def test_no_summary_gives_the_model_advice(mcp):
    assert list(QUALIFIED) == mcp.tool_names()
    assert ADVICE.search("Today is not counted. Set start to today and interval to hour.")
    told = [mcp.answer(tool, **each)["summary"] for tool in QUALIFIED for each in QUALIFIED[tool]]
    assert list(filter(ADVICE.search, told)) == []


def opening(mcp, **asked):
    """The first thing that is said after the place and the dates."""
    return mcp.answer("get_forecast", city="Leeds", **asked)["summary"].split(". ")[1]


def test_the_snow_on_the_ground_comes_first_when_it_was_asked_for(mcp, sky):
    sky(hours("2026-12-27T12:00Z", 36, snow_depth=0.12), uv_index=9)
    asked = {"include": ["snow_depth"]}
    assert opening(mcp, start="saturday", **asked) == "No snow on the ground"
    assert opening(mcp, start="sunday", **asked) == "0 to 12 cm of snow on the ground, increasing"


def test_pressure_is_told_by_how_it_moves(mcp, upstreams):
    noon = datetime.fromisoformat("2026-12-26T12:00Z").timestamp()
    upstreams.state["sky"] = lambda _, __, at: Hour(pressure=1010.6 - 0.65 * abs(at - noon) / 3600)
    asked = {"start": "tomorrow", "include": ["pressure"]}
    assert opening(mcp, **asked) == "Pressure rising until 12:00, then falling 7 hPa to 1004 hPa"
    assert opening(mcp, **asked, time_of_day="6-11") == "Pressure rising 3 hPa to 1009 hPa"


def test_the_one_city_that_has_an_answer_is_described_and_not_ranked(mcp, sky):
    sky()
    summary = mcp.answer("compare_weather", cities=["Qqqqzz", "Leeds"], start="sunday")["summary"]
    assert summary.startswith("Leeds, England, United Kingdom, Sunday 27 December: Clear and dry.")
    assert summary.endswith("There is no answer for city 1 of the list. Place not found.")
    assert "first" not in summary
