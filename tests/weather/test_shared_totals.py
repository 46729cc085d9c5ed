"""A day's totals are summed once for a forecast. They never outlive it, or reach another's."""

import pytest

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def today(mcp, tool, **arguments):
    return mcp.answer(tool, city="Zermatt", **arguments)["daily"][0]


@pytest.mark.parametrize("tool", ["get_weather", "get_forecast"])
def test_a_newer_forecast_has_its_own(mcp, sky, clock, tool):
    sky(temperature=10)
    assert today(mcp, tool)["temperature_max"] == 10
    sky(temperature=4)
    clock("2026-12-25T13:20Z")
    assert today(mcp, tool)["temperature_max"] == 4


def test_a_height_other_units_and_an_included_variable_have_their_own(mcp, sky):
    sky(temperature=10, humidity=70)
    assert today(mcp, "get_weather")["temperature_max"] == 10
    # The simulator's air cools by 0.65°C for each 100 m.
    assert today(mcp, "get_forecast", elevation_m=2000)["temperature_max"] == -3
    assert today(mcp, "get_forecast", units="imperial")["temperature_max"] == 50
    assert today(mcp, "get_forecast", include=["humidity"])["humidity_mean"] == 70
    assert "humidity_mean" not in today(mcp, "get_forecast")
