"""One call of each weather tool, which runs on both databases. It is Friday 25 December."""

import pytest

from tests.harness.weather import rain
from weathermcp.history.models import Record

pytestmark = pytest.mark.usefixtures("friday_at_11")

# Each tool's arguments, and words of its summary. Every hour has 1 mm of rain, at 10 °C.
CALLS = {
    "get_weather": ({"city": "Leeds"}, "Friday 25 December 11:15. Moderate rain and 10°C"),
    "get_forecast": ({"city": "Leeds", "start": "weekend"}, "Rain throughout, about 48 mm"),
    "compare_weather": (
        {"cities": ["Leeds", "Rome"], "start": "tomorrow"},
        "Rome (24 mm)",
    ),
    "find_weather_window": (
        {"city": "Leeds", "start": "tomorrow", "max_precipitation": 1},
        "1 window (hourly precipitation at most 1 mm): all day",
    ),
    "check_weather_limits": (
        {"cities": ["Leeds", "Rome"], "start": "tomorrow", "max_precipitation": 0.5},
        "Rome: hourly precipitation as high as 1 mm (0.5 over), 00:00-24:00.",
    ),
    "get_weather_history": ({"city": "Leeds", "start": "last week"}, "every day, about 168 mm"),
    "get_climate": ({"city": "Leeds", "month": "June"}, "720 mm of precipitation on 30 wet days"),
    "get_sun_and_moon": ({"city": "Tromsø"}, "Polar night"),
    "get_air_quality": ({"city": "Delhi"}, "very unhealthy now (US AQI 201)"),
    "get_marine": ({"city": "Biarritz"}, "Waves 3.1 m"),
    "get_observations": ({"city": "Heathrow"}, "11:00. Measured 20 minutes ago"),
    "get_alerts": ({"city": "Miami"}, "No weather alerts are in force"),
    "find_place": ({"query": "Springfield"}, "The likeliest is Springfield, Missouri"),
}


def test_no_tool_is_left_out(mcp):
    assert mcp.tool_names() == list(CALLS)


@pytest.mark.parametrize("tool", CALLS)
def test_a_call_is_answered_and_recorded(mcp, sky, upstreams, tool):
    sky(**rain(1))
    upstreams.state["values"] = {"us_aqi": 201, "wave_height": 3.05}
    arguments, words = CALLS[tool]
    assert words in mcp.answer(tool, **arguments)["summary"]
    assert list(Record.objects.values_list("tool", "outcome")) == [(tool, "ok")]
