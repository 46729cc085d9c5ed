"""The weather that a provider sends reaches an answer unchanged.

tests/pure/test_agreement.py checks the sums. These tests check the way from the provider to them.
"""

from datetime import datetime, timedelta
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.answers import OfflineTools
from tests.harness.clock_changes import SCENES, hour_at
from tests.harness.seeded import seeded
from tools.weather.sources.simulated_weather import Hour
from weathermcp.upstream import service_status

pytestmark = pytest.mark.once

PATTERN = [(9 * n / 10, 7 * n / 10 if n % 3 else 0, (99 - 8 * n) / 10) for n in range(11)]
AHEAD = [
    ("get_forecast", {"start": "next 90 hours"}),
    ("get_forecast", {"days": 4, "time_of_day": "night", "units": "imperial"}),
    ("get_forecast", {"days": 14}),
    ("find_weather_window", {"days": 4, "max_precipitation": 3, "max_wind_gusts": 70}),
]
PAST = [
    ("get_weather_history", {"start": "last 90 hours", "interval": "hour"}),
    ("get_weather_history", {"start": "last week", "time_of_day": "morning"}),
]

FIELDS = (
    *("time", "date", "start", "end", "hours", "incomplete", "precipitation"),
    *("temperature", "temperature_min", "temperature_max"),
    *("wind_speed", "wind_speed_max", "wind_gusts", "wind_gusts_max"),
)


def figures_of(answer):
    """The times and figures of every row. The parser works out the conditions, so they differ."""
    rows = [row for name in ("hourly", "daily", "windows") for row in answer.get(name, [])]
    rows += [answer["totals"]] if "totals" in answer else []
    return [{name: row.get(name) for name in FIELDS} for row in rows]


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene[1])
def test_the_endpoint_gives_what_is_built_from_the_same_hours(mcp, upstreams, clock, scene):
    (latitude, longitude), _, now = scene
    point, offline = f"{latitude},{longitude}", OfflineTools()
    offline.weather = upstreams.state["sky"] = lambda _, __, at: hour_at(PATTERN, at)
    after_the_change = (datetime.fromisoformat(now) + timedelta(days=4)).isoformat()
    for instant, calls in ((now, AHEAD), (after_the_change, PAST)):
        clock(instant)
        for tool, arguments in calls:
            fetched, built = (each.answer(tool, city=point, **arguments) for each in (mcp, offline))
            assert figures_of(fetched) == figures_of(built) != []


_points = count()  # Gives each call a point that is not cached yet.
amounts = st.lists(st.integers(0, 99).map(lambda tenths: tenths / 10), min_size=29, max_size=29)


@seeded(15)
@given(amounts, st.integers(-11, 11), st.sampled_from([61, 63, 65, 71, 73, 75, 80, 95]))
def test_both_providers_give_the_same_meaning_to_the_same_weather(
    mcp, upstreams, clock, pattern, zone, code
):
    clock("2026-12-25T12:00Z")

    def weather(latitude, longitude, at):
        value = pattern[at // 3600 % 29]
        return Hour(
            temperature=value - 5, precipitation=value + 0.1, code=code, wind_speed=3.6 * value
        )

    upstreams.state["sky"] = weather
    answers = {}
    for fault in (None, "html"):
        service_status._breakers.clear()
        upstreams["open_meteo_forecast"].fault = fault
        # At sea, where a zone depends on the longitude alone.
        answer = mcp.answer(
            "get_forecast",
            latitude=-58 + next(_points) / 10_000,
            longitude=15 * zone,
            start="tomorrow",
            time_of_day="all",
        )
        shared = ("time", "temperature", "precipitation", "conditions", "wind_speed")
        answers[answer["source"]["provider"]] = [
            [hour[name] for name in shared] for hour in answer["hourly"]
        ]
    assert answers["open-meteo"] == answers["met-norway"]
