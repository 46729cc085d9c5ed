"""Which runs of hours find_weather_window finds. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.answers import OfflineTools
from tests.harness.weather import hours, rain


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


@pytest.mark.parametrize(
    ("at_ten", "limits", "words"),
    [
        ({"probability": 29}, {}, "all day."),
        (
            {"probability": 51},
            {},
            "all day. The chance of precipitation still reaches 51% at 10:00.",
        ),
        ({"probability": 51}, {"max_precipitation_probability": 60}, "all day."),
        ({"code": 56}, {}, "all day. That includes hours with freezing drizzle."),
    ],
)
def test_a_dry_window_owns_up_to_a_chance_or_a_hazard_in_it(offline, at_ten, limits, words):
    offline.sky({"2026-12-26T10:00Z": at_ten})
    asked = {"city": "Leeds", "start": "tomorrow", "max_precipitation": 0, **limits}
    assert offline.answer("find_weather_window", **asked)["summary"].endswith(f"): {words}")


def test_daylight_is_whole_hours_between_sunrise_and_sunset(offline):
    offline.sky()  # Almanacs give 08:24 and 15:50.
    assert windows(offline, start="tomorrow", daylight_only=True) == [("26T09", "26T15", 6)]


def test_with_no_window_the_nearest_miss_is_told(offline):
    offline.sky({"2026-12-26T14:00Z": {"gusts": 31}, "2026-12-26T15:00Z": {"gusts": 25}}, gusts=50)
    asked = {"city": "Leeds", "start": "tomorrow", "max_wind_gusts": 30, "min_hours": 2}
    answer = offline.answer("find_weather_window", **asked)
    assert answer["windows"] == []
    assert (
        "miss is 14:00-16:00, with gusts as high as 31 km/h (1 hour out of limits)"
        in answer["summary"]
    )
    assert "within the limits is 15:00-16:00" in answer["summary"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start": "today", "time_of_day": "06-09"}, "No window is left"),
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
    assert "with a trace of precipitation" in missed["summary"]


def summary(offline, city="Leeds", **arguments):
    return offline.answer("find_weather_window", city=city, **arguments)["summary"]


@pytest.mark.parametrize(
    ("arguments", "times"),
    [
        ({}, "all day"),
        ({"time_of_day": "09-17"}, "09:00-17:00"),
        ({"time_of_day": "22-02"}, "22:00-02:00"),
    ],
)
def test_windows_with_the_same_hours_are_a_list_of_days(offline, arguments, times):
    wet = (hours(f"2026-12-{day}T00:00Z", 24, **rain(1)) for day in (28, 31))
    offline.sky({at: weather for day in wet for at, weather in day.items()})
    said = summary(offline, start="next week", max_precipitation=0, **arguments)
    if times == "22:00-02:00":  # Thursday's rain cuts into two nights, and Monday's into one.
        assert f"Tuesday, Friday, Saturday and Sunday {times}" in said
    else:
        assert f"(dry): Tuesday, Wednesday, Friday, Saturday and Sunday {times}." in said


def test_a_whole_day_in_india_begins_at_half_past(offline):
    assert "): all day." in summary(offline, city="Delhi", start="monday")


def test_of_many_windows_the_first_and_the_longest_are_said(offline):
    offline.sky({f"2026-12-26T{hour:02}:00Z": rain(1) for hour in (1, 4, 8, 9, 20)})
    assert (
        "5 windows (dry): 00:00-01:00; 02:00-04:00; 05:00-08:00; and 2 more. "
        "The longest is 10:00-20:00."
    ) in summary(offline, start="tomorrow", max_precipitation=0)


@pytest.mark.parametrize(
    ("weather", "limit", "words"),
    [
        ({"gusts": 30.4}, {"max_wind_gusts": 30}, ("most 30 km/h", "as high as 30.4 km/h")),
        ({"gusts": 34.4}, {"max_wind_gusts": 30.25}, ("most 30.25 km/h", "as high as 34 km/h")),
        ({"temperature": -0.4}, {"min_temperature": 0}, ("least 0°C", "as low as -0.4°C")),
        ({"temperature": 4.6}, {"min_temperature": 4.7}, ("least 4.7°C", "as low as 4.6°C")),
        (rain(0.6), {"max_precipitation": 0.5}, ("most 0.5 mm", "as high as 0.6 mm")),
    ],
)
def test_a_limit_is_exact_and_a_miss_never_seems_to_meet_it(offline, weather, limit, words):
    offline.sky(**weather)
    said = summary(offline, start="tomorrow", **limit)
    assert [each for each in words if each not in said] == [], said
