"""Arguments through the endpoint. tests/pure/test_dates.py has the forms of dates and times."""

import pytest

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_numbers_and_their_text_are_both_taken(mcp):
    answer = mcp.answer("get_forecast", city="London", days="5", time_of_day=17)
    assert [hour["time"][8:16] for hour in answer["hourly"]] == [
        f"{day}T17:00" for day in range(25, 30)
    ]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("get_forecast", {"start": "03/04/2027"}, "ambiguous"),
        ("get_forecast", {"units": "kelvin"}, "'metric' or 'imperial'"),
        ("get_weather_history", {"start": "today"}, "interval to hour"),
        ("get_weather_history", {}, "start is required"),
        ("get_climate", {"month": 13}, "Invalid month"),
        ("get_sun_and_moon", {"start": "1066-10-14"}, "1900 to 2199"),
    ],
)
def test_each_tool_refuses_a_bad_argument_with_advice(mcp, tool, arguments, words):
    assert words in mcp.refusal(tool, city="London", **arguments)


def test_a_bad_date_gets_only_advice_that_its_tool_takes(mcp):
    ahead = mcp.refusal("get_forecast", city="London", start="some day")
    past = mcp.refusal("get_weather_history", city="London", start="last winter")
    assert ("tomorrow" in ahead, "yesterday" in ahead) == (True, False)
    assert ("tomorrow" in past, "yesterday" in past) == (False, True)


@pytest.mark.parametrize(
    ("units", "symbol"), [(None, "°C"), ("", "°C"), ("Imperial", "°F"), ("fahrenheit", "°F")]
)
def test_units_are_understood(mcp, units, symbol):
    assert mcp.answer("get_weather", city="London", units=units)["units"]["temperature"] == symbol


def test_cities_may_come_as_json_text_and_all_may_fail(mcp):
    assert len(mcp.answer("compare_weather", cities='["Oslo", "Rome"]')["results"]) == 2
    assert "No city could be compared" in mcp.refusal("compare_weather", cities=["Qqqqzz", ""])


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("get_forecast", {"start": "tonight", "days": 5}, "days was not used"),
        ("get_forecast", {"start": "sat", "end": "sun", "days": 5}, "days was not used"),
        ("get_forecast", {"start": "sat morning", "time_of_day": "20"}, "in start was not used"),
        ("get_forecast", {"latitude": 45.98, "longitude": 7.66}, "longitude were not used"),
        ("get_weather", {"elevation_m": 0}, "elevation_m of 0 was not used"),
        ("get_air_quality", {"units": "imperial"}, "units was not used"),
        (
            "get_weather_history",
            {"start": "2024", "end": "2025", "interval": "month", "include": ["humidity"]},
            "Not used with interval month: include, which is for at most 400 days",
        ),
    ],
)
def test_an_argument_that_is_not_used_is_named(mcp, tool, arguments, words):
    assert words in mcp.answer(tool, city="Zermatt", **arguments)["summary"]


def test_a_proxys_empty_point_is_not_mentioned(mcp):
    answer = mcp.answer("get_forecast", city="Zermatt", latitude=0, longitude=0, include="null")
    assert "not used" not in answer["summary"]
