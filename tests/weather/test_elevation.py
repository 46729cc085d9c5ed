"""Weather at an elevation. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.forecasts import multiply_the_demand
from tests.harness.needs import facts
from tests.harness.weather import rain
from tools.weather import tasks
from weathermcp.simulation import Response

pytestmark = pytest.mark.usefixtures("friday_at_11")


def test_the_summit_of_ben_nevis(says, sky, upstreams):
    sky(temperature=6)  # The simulator's air cools by 6.5°C a kilometre.
    answer = says("get_forecast", ["-3°C", "1345 m"], city="Ben Nevis", start="tomorrow")
    assert answer["totals"]["temperature_max"] == -2.7
    assert (answer["place"]["kind"], answer["place"]["elevation_m"]) == ("mountain", 1345)
    assert upstreams["open_meteo_forecast"].calls[0].query["elevation"] == "1345"


def test_3000_metres_above_zermatt(says, sky):
    sky(temperature=10)
    words = ["Sunday 27 December", "-10°C", "3000 m"]
    answer = says("get_forecast", words, city="Zermatt", start="sunday", elevation_m=3000)
    assert answer["totals"]["temperature_max"] == -9.5


@pytest.mark.parametrize("fault", [None, "html"], ids=["Open-Meteo", "MET Norway"])
def test_a_height_has_its_own_forecast(mcp, sky, upstreams, fault):
    sky({"2026-12-25T15:00Z": rain(2)})
    upstreams["open_meteo_forecast"].fault = fault
    above, below = (mcp.answer("get_weather", city="Zermatt", elevation_m=m) for m in (2000, None))
    # The simulator's air cools by 0.65°C for each 100 m.
    assert (above["current"]["temperature"], below["current"]["temperature"]) == (-3, 10)
    assert (above["place"]["id"], above["place"]["elevation_m"]) == (below["place"]["id"], 2000)
    assert "taken at 2000 m" in above["summary"]
    assert " or snow until 17:00" in above["summary"]
    assert "snow" not in below["summary"]


def test_a_popular_height_is_refreshed_at_that_height(mcp, sky, upstreams, clock):
    sky()
    for metres in (2000, None):
        mcp.answer("get_weather", city="Zermatt", elevation_m=metres)
    multiply_the_demand()
    clock("2026-12-25T11:48Z")
    tasks.refresh_forecasts()
    clock("2026-12-25T12:00Z")
    answer = mcp.answer("get_weather", city="Zermatt", elevation_m=2000)
    assert (answer["current"]["temperature"], answer["source"]["fetched_at"][11:16]) == (
        -3,
        "12:48",
    )
    heights = [call.query.get("elevation") for call in upstreams["open_meteo_forecast"].calls]
    assert heights == ["2000", None, None, "2000", "2000"]  # The last is for the next two hours.


def test_a_point_has_the_height_of_the_providers_terrain(mcp, upstreams, clock):
    clock("2026-07-31T09:20Z")
    recorded = (facts() / "captures/open-meteo-forecast/toronto-16-days.json").read_bytes()
    upstreams["open_meteo_forecast"].script = [Response(recorded)]
    place = mcp.answer("get_weather", city="43.65,-79.38")["place"]
    assert (place["kind"], place["elevation_m"]) == ("point", 99)
