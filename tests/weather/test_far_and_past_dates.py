"""Typical weather for far dates, and comparisons of any dates. It is Friday 25 December."""

from datetime import UTC, datetime

import pytest

from tests.harness.weather import rain
from tools.weather.sources.simulated_weather import Hour

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]

NOT_A_FORECAST = "Not a forecast: dates so far ahead get the typical weather of 2016 to 2025."


@pytest.fixture
def warming_months(upstreams):
    """Nights have twice the month's number in °C, and noon 8 more. East of Italy it is 3°C warmer.

    The 10th, the 20th and the 30th bring 6 mm, but in the east only 2.
    """

    def weather(latitude, longitude, instant):
        when, is_east = datetime.fromtimestamp(instant, UTC), longitude > 20
        is_noon = when.hour == 12
        # Around midnight, months differ by the zone. Those hours are neither the low nor the high.
        rise = 8 if is_noon else 0 if when.hour == 6 else 4
        fallen = (2 if is_east else 6) * (is_noon and when.day % 10 == 0)
        return Hour(temperature=2 * when.month + rise + 3 * is_east, precipitation=fallen)

    upstreams.state["sky"] = weather


def test_a_far_month_is_typical_and_agrees_with_the_climate(mcp, upstreams, warming_months):
    answer = mcp.answer("get_forecast", city="Lisbon", start="April")
    typical = "Highs of 16°C and lows of 8°C. 18 mm of precipitation on 3 wet days, a 10% chance"
    assert answer["summary"] == (
        f"Lisbon, Lisboa, Portugal, April 2027. {NOT_A_FORECAST} {typical} each day. "
        "A forecast can be had from 17 March 2027."
    )
    assert answer["basis"] == "typical"
    assert answer["totals"] == {
        "start": "2027-04-01T00:00+01:00",
        "end": "2027-05-01T00:00+01:00",
        "temperature_min": 8,
        "temperature_max": 16,
        "precipitation": 18,
        "snowfall": 0,
        "wet_days": 3,
    }
    assert answer.keys().isdisjoint({"daily", "hourly", "warnings"})
    assert not upstreams["open_meteo_forecast"].calls
    assert typical in mcp.answer("get_climate", city="Lisbon", month="April")["summary"]


def test_a_far_day_lies_between_two_months_and_names_what_it_cannot_use(says, warming_months):
    words = ["30 April 2027.", "10% of days are wet.", "hours were not used", "have: humidity."]
    asked = {"start": "30 April 3pm", "include": ["humidity"], "units": "imperial"}
    totals = says("get_forecast", words, city="Lisbon", **asked)["totals"]
    # It is 14.5 of 30 days from April's middle, towards a May that is 2°C warmer: 16.97 and 8.97°C.
    assert (totals["temperature_max"], totals["temperature_min"]) == (62.5, 48.1)


def test_the_last_day_of_the_forecast_is_a_forecast(mcp):
    assert mcp.answer("get_forecast", city="Lisbon", start="2027-01-09")["basis"] == "forecast"


def test_far_dates_fail_with_the_archive(mcp, upstreams):
    upstreams["open_meteo_archive"].fault = "html"
    assert "Climate data is unavailable" in mcp.refusal("get_forecast", city="Lisbon", start="May")


def test_lisbon_or_athens_in_april(mcp, warming_months):
    answer = mcp.answer("compare_weather", cities=["Lisbon", "Athens"], start="April")
    assert answer["summary"].startswith(
        f"{NOT_A_FORECAST} Warmest first, by the mean temperature: Athens (15°C); Lisbon (12°C). "
        "Driest first: Athens (6 mm); Lisbon (18 mm). Lisbon, Lisboa, Portugal, April 2027, "
        "typical: Highs of 16°C and lows of 8°C."
    )
    assert [each["basis"] for each in answer["results"]] == ["typical", "typical"]


@pytest.mark.parametrize("cities", [["Leeds"], ["Leeds", "Leeds"]])
def test_last_christmas_against_the_whole_of_this_one(mcp, sky, cities):
    # This morning was bitter, and has passed. Without it, today would seem the warmer.
    sky({"2025-12-25T15:00Z": rain(4, temperature=-2), "2026-12-25T05:00Z": {"temperature": -14}})
    answer = mcp.answer("compare_weather", cities=cities, dates=["2025-12-25", "today"])
    assert answer["summary"].startswith(
        "Warmest first, by the mean temperature: 25 December 2025 (9.5°C); 25 December 2026, "
        "forecast (9°C). Driest first: 25 December 2026, forecast (0 mm); 25 December 2025 (4 mm)."
    )
    assert [(each["basis"], each["totals"]["temperature_min"]) for each in answer["results"]] == [
        ("history", -2),
        ("forecast", -14),
    ]
    assert "warnings" not in answer["results"][0]


def test_one_places_days_are_ranked_in_whole_and_in_any_order(mcp, sky, clock):
    clock("2026-12-25T20:10Z")
    sky({"2026-12-25T12:00Z": {"temperature": 34}, "2026-12-26T12:00Z": {"temperature": 22}})
    answer = mcp.answer("compare_weather", cities=["York"], dates=["sunday", "saturday", "today"])
    assert [each["first_date"][-2:] for each in answer["results"]] == ["27", "26", "25"]
    assert "mean temperature: 25 December 2026, forecast (11°C); 26 Dec" in answer["summary"]
    assert "No rain or snow in any of them." in answer["summary"]


def test_dates_alone_are_for_the_home_and_a_bad_one_fails_alone(says, settings):
    settings.DEFAULT_HOME = "York"
    words = ["York, England", "There is no answer for date 1 of the list. Invalid dates."]
    answer = says("compare_weather", words, dates=["some day", "today", "yesterday"])
    assert answer["results"][0]["error"].startswith("Invalid dates.")


def test_a_forecasts_ragged_last_hours_do_not_keep_it_from_being_ranked(mcp):
    dates = ["2026-01-02/2026-01-09", "2027-01-02/2027-01-09"]
    summary = mcp.answer("compare_weather", cities=["York"], dates=dates)["summary"]
    assert "9 January 2027 23:00, forecast (" in summary
    assert "not known" not in summary


def test_a_tie_is_not_told_as_a_win_and_no_snow_is_said(says, sky):
    sky({"2024-01-05T12:00Z": rain(3), "2025-01-05T12:00Z": rain(3), "2026-01-05T12:00Z": rain(9)})
    words = [
        "January 2026 (10°C). That is a tie. Driest",
        "January 2026 (9 mm). The first 2 are a tie. No snow in any of them.",
    ]
    says("compare_weather", words, cities=["York"], dates=["2024-01", "2025-01", "2026-01"])


def test_a_likely_shower_is_not_ruled_out(mcp, sky):
    sky(probability=80)
    answer = mcp.answer("compare_weather", cities=["York"], dates=["saturday", "sunday"])
    assert "No rain" not in answer["summary"]


def test_a_typical_day_is_not_ranked_against_a_night(says):
    asked = {"dates": ["2026-07-01", "2027-07-01"], "time_of_day": "night"}
    says("compare_weather", ["not known for 1 July 2027, typical"], cities=["York"], **asked)


def test_a_month_that_the_forecast_only_touches_is_compared_as_typical(says, clock, warming_months):
    clock("2026-03-17T12:00Z")
    words = ["Athens (15°C); Lisbon (12°C)", "Only the first days have a forecast so far"]
    says("compare_weather", words, cities=["Lisbon", "Athens"], start="April")


def test_places_last_month(says, warming_months):
    words = [
        "November 2026, in Lisbon, Lisboa, Portugal; Athens, Attikí, Greece. Warmest first",
        "Driest first: Athens (6 mm); Lisbon (18 mm).",
    ]
    answer = says("compare_weather", words, cities=["Lisbon", "Athens"], start="last month")
    assert "forecast" not in answer["summary"]


def test_a_time_that_lacks_hours_is_not_ranked(says, sky):
    sky({"2025-07-01T09:00Z": {"precipitation": None}}, precipitation=1, code=61)
    words = ["Driest first: July 2026 (744 mm); not known for July 2025."]
    says("compare_weather", words, cities=["Leeds"], dates=["July 2025", "July 2026"])


def test_times_of_unlike_length_are_said_to_be(says):
    dates = ["2026-07-01", "2026-08-01/2026-08-07"]
    says("compare_weather", ["The times differ in length"], cities=["Leeds"], dates=dates)


def test_a_trips_far_leg_is_typical(says, warming_months):
    words = [
        "Only part of the trip has a forecast.",
        "Athens, Attikí, Greece, 3 to 6 March 2027, typ",
    ]
    dates = ["tomorrow", "3 March/6 March"]
    says("compare_weather", [*words, NOT_A_FORECAST], cities=["Nice", "Athens"], dates=dates)
