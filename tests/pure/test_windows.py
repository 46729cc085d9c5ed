"""Which runs of hours find_weather_window finds. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.answers import OfflineTools
from tests.harness.weather import rain


@pytest.fixture
def offline(clock):
    clock("2026-12-25T11:20Z")
    return OfflineTools()


def windows(offline, **arguments):
    answer = offline.answer("find_weather_window", city="Leeds", **arguments)
    return [(each["start"][8:13], each["end"][8:13], each["hours"]) for each in answer["windows"]]


def test_a_window_lasts_through_midnight_and_leaves_the_past_out(offline):
    offline.sky({"2026-12-26T03:00Z": rain(0.1), "2026-12-26T06:00Z": rain(2)})
    assert windows(offline, days=2, max_precipitation=0) == [
        ("25T11", "26T03", 16),
        ("26T04", "26T06", 2),
        ("26T07", "27T00", 17),
    ]
    assert windows(offline, days=2, max_precipitation=0.1, min_hours=18) == [("25T11", "26T06", 19)]


def test_daylight_is_whole_hours_between_sunrise_and_sunset(offline):
    offline.sky()  # Almanacs give 08:24 and 15:50.
    assert windows(offline, start="tomorrow", daylight_only=True) == [("26T09", "26T15", 6)]


def test_with_no_window_the_nearest_miss_is_told(offline):
    offline.sky({"2026-12-26T14:00Z": {"gusts": 31}, "2026-12-26T15:00Z": {"gusts": 25}}, gusts=50)
    asked = {"city": "Leeds", "start": "tomorrow", "max_wind_gusts": 30, "min_hours": 2}
    answer = offline.answer("find_weather_window", **asked)
    assert answer["windows"] == []
    assert (
        "miss is Saturday 26 December, 14:00-16:00, where gust speed rises to 31 km/h"
        in answer["summary"]
    )
    assert "within the limits is Saturday 26 December, 15:00-16:00" in answer["summary"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start": "today", "time_of_day": "06-09"}, "no window is left"),
        ({"start": "tomorrow", "daylight_only": True, "min_hours": 9}, "no 9 hours of daylight"),
    ],
)
def test_a_time_that_can_hold_no_window(offline, arguments, words):
    answer = offline.answer("find_weather_window", city="Leeds", **arguments)
    assert (answer["windows"], words in answer["summary"]) == ([], True)


def test_a_drizzle_that_rounds_to_no_inches_is_not_dry(offline):
    offline.sky({"2026-12-26T10:00Z": {"precipitation": 0.1, "code": 51}})
    dry = {"city": "Lisbon", "start": "tomorrow", "max_precipitation": 0, "units": "imperial"}
    found = offline.answer("find_weather_window", **dry)["windows"]
    assert [each["hours"] for each in found] == [10, 13]
    missed = offline.answer("find_weather_window", time_of_day="10", **dry)
    assert "where a trace of precipitation falls" in missed["summary"]
