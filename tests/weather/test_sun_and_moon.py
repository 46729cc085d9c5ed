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
