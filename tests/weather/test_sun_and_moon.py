"""get_sun_and_moon. It is Friday 25 December, 11:20 UTC.

The expected times are from NOAA's equations, worked out apart from the code.
"""

from datetime import UTC, datetime

import pytest

from tests.harness.weather import minutes_off
from tools.weather.sources.simulated_weather import Hour

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_a_wedding_in_june(says, upstreams):
    def three_wet_days_a_month(latitude, longitude, instant):
        when = datetime.fromtimestamp(instant, UTC)
        return Hour(precipitation=2 * (when.day in (5, 15, 25) and when.hour == 20))

    upstreams.state["sky"] = three_wet_days_a_month
    says("get_climate", ["June", "a 10% chance each day"], city="Napa", month="June")
    sun = says("get_sun_and_moon", ["Saturday 12 June 2027"], city="Napa", start="2027-06-12")
    assert minutes_off(sun["summary"], "sunset ", "20:32") <= 2


def test_golden_hour_in_reykjavik(says, upstreams):
    # At noon the sun stands 90 - 64.1 - 23.4 degrees high, which is below the golden hour's 6.
    words = ["Saturday 26 December", "the golden hour lasts all of daylight"]
    summary = says("get_sun_and_moon", words, city="Reykjavik", start="tomorrow")["summary"]
    assert minutes_off(summary, "daylight: ", "11:23") <= 2
    assert not upstreams["open_meteo_forecast"].calls


def test_the_moon_sets_and_rises_in_the_order_of_the_day(mcp):
    # A day after the full moon, it sets in the morning and rises in the evening.
    summary = mcp.answer("get_sun_and_moon", city="Leeds")["summary"]
    assert summary.index(", sets ") < summary.index(", rises ")


def test_the_first_days_details_are_told_only_where_rows_do_not_have_them(mcp):
    asked = {"city": "Leeds", "days": 3}
    assert "olden hour" not in mcp.answer("get_sun_and_moon", **asked)["summary"]
    said = mcp.answer("get_sun_and_moon", detail="summary", **asked)["summary"]
    assert "On Friday: golden hour" in said


def test_polar_night_does_not_single_out_one_day_as_having_no_golden_hour(mcp):
    said = mcp.answer("get_sun_and_moon", city="Tromsø", days=3, detail="summary")["summary"]
    assert "Polar night" in said
    assert "golden" not in said
