"""How a comparison ranks places and sums up a trip. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.answers import OfflineTools
from tools.weather.sources.simulated_weather import Hour


@pytest.fixture
def offline(clock):
    clock("2026-12-25T11:20Z")
    return OfflineTools()


NINE = 1_798_189_200  # 2026-12-25T09:00Z


def test_rain_that_has_ended_does_not_count_against_a_place(offline):
    def weather(latitude, longitude, at):
        is_leeds = latitude > 53
        return Hour(precipitation=9 * (at == NINE) if is_leeds else 1 * (at == NINE + 6 * 3600))

    offline.weather = weather
    answer = offline.answer("compare_weather", cities=["Bristol", "Leeds"], start="today")
    assert [each["precipitation"] for each in answer["results"]] == [1, 9]
    assert [each["totals"]["precipitation"] for each in answer["results"]] == [1, 0]
    assert "Driest first: Leeds (0 mm); Bristol (1 mm)." in answer["summary"]
    assert "Hours that have passed are left out." in answer["summary"]


def test_a_place_whose_day_is_further_on_is_not_the_driest_for_that(offline):
    offline.weather = lambda _, longitude, __: Hour(precipitation=2 if longitude > 100 else 1)
    summary = offline.answer("compare_weather", cities=["Leeds", "Tokyo"], start="today")["summary"]
    assert "the 4 hours that all have (Friday 25 December, 20:00-24:00 in Leeds)" in summary
    assert "Driest first: Leeds (4 mm); Tokyo (8 mm)." in summary


def test_the_next_hours_are_the_same_ones_everywhere(offline):
    offline.sky(precipitation=1)
    answer = offline.answer(
        "compare_weather", cities=["Leeds", "Tokyo", "Delhi"], start="next 6 hours"
    )
    assert [each["totals"]["precipitation"] for each in answer["results"]] == [6, 6, 6]
    assert "ranked over" not in answer["summary"]
    assert "20:00 to Saturday 26 December 02:00 in Tokyo" in answer["summary"]


@pytest.mark.parametrize(
    "dates",
    [
        ["2026-12-28/2026-12-29", "2026-12-30", "2026-12-31/2027-01-01"],
        ["Mon-Tue", "2026/12/30", "thu to fri"],
        ["monday / tuesday", "wed", "31 Dec/1 Jan"],
    ],
)
def test_a_trips_dates(offline, dates):
    answer = offline.answer(
        "compare_weather", cities=["Rome", "Florence", "Venice"], dates=dates, days=2
    )
    assert [(each["first_date"][8:], each["last_date"][8:]) for each in answer["results"]] == [
        ("28", "29"),
        ("30", "30"),
        ("31", "01"),
    ]
    assert "Not used, as dates was given: days." in answer["summary"]


def test_an_interval_that_is_longer_in_one_zone_is_ranked_over_the_shorter(offline):
    offline.sky(precipitation=1, code=61)
    cities = ["Tokyo", "Los Angeles"]
    summary = offline.answer("compare_weather", cities=cities, start="now", end="tomorrow")[
        "summary"
    ]
    # It is 20:20 in Tokyo and 03:20 in Los Angeles.
    assert "the 28 hours that all have" in summary
    assert summary.count("(28 mm)") == 2
    assert "Los Angeles up to 10°C, with 45 mm of precipitation" in summary


def test_a_place_that_ranks_as_dry_has_its_real_chance_told(offline):
    offline.sky(probability=50)
    summary = offline.answer("compare_weather", cities=["Nice", "Rome"], start="tomorrow")[
        "summary"
    ]
    assert summary.endswith("(10°C). That is a tie. Perhaps a shower in Nice (50%) and Rome (50%).")


@pytest.mark.parametrize(
    ("in_leeds", "in_bristol", "words"),
    [
        (
            {"probability": 100},
            {},
            "No rain or snow is forecast in Bristol. A shower very likely in Leeds (100%).",
        ),
        (
            {"code": 71},
            {"precipitation": 1},
            "No snow is forecast in Bristol. Perhaps a little snow in Leeds.",
        ),
        (
            {"probability": 60},
            {"precipitation": 1},
            "No snow is forecast in any of them. A shower likely in Leeds (60%).",
        ),
    ],
)
def test_what_may_fall_in_a_place_is_not_ruled_out_there(offline, in_leeds, in_bristol, words):
    offline.weather = lambda latitude, _, __: Hour(**in_leeds if latitude > 53 else in_bristol)
    answer = offline.answer("compare_weather", cities=["Bristol", "Leeds"], start="tomorrow")
    assert answer["summary"].endswith(words)


def test_a_leg_may_have_hours_and_follows_the_end_of_the_one_before(offline):
    dates = ["saturday 2-4pm", "sunday/2027-01-03", "monday"]
    answer = offline.answer("compare_weather", cities=["Nice", "Rome", "Bari"], dates=dates)
    assert [(leg["totals"]["start"], leg["totals"]["end"]) for leg in answer["results"][::2]] == [
        ("2026-12-26T14:00+01:00", "2026-12-26T16:00+01:00"),
        ("2027-01-04T00:00+01:00", "2027-01-05T00:00+01:00"),
    ]


def test_rain_is_not_ruled_out_where_hours_are_missing(offline):
    offline.sky({"2026-12-26T12:00Z": {"precipitation": None}})
    cities = ["Nice", "Rome"]
    ranked = offline.answer("compare_weather", cities=cities, start="tomorrow")["summary"]
    assert "in any of them" not in ranked
    trip = offline.answer("compare_weather", cities=cities, dates=["sat", "sun"])["summary"]
    assert "no wet day as far as is known." in trip


def test_rain_outside_the_shared_hours_is_not_ruled_out(offline):
    offline.sky({"2026-12-25T14:00Z": {"precipitation": 5}})  # They share the hours from 20:00.
    in_leeds = offline.weather
    offline.weather = lambda at, east, time: in_leeds(at, east, time) if east < 100 else Hour()
    summary = offline.answer("compare_weather", cities=["Leeds", "Tokyo"], start="today")["summary"]
    assert "Leeds up to 10°C, with 5 mm of precipitation" in summary
    assert "No rain" not in summary


def compared(offline, cities=("Leeds", "Nice"), **asked):
    return offline.answer("compare_weather", cities=list(cities), **asked)["summary"]


def test_a_place_that_lacks_a_figure_is_not_passed_over_in_silence(offline):
    leeds = Hour(wind_speed=70, gusts=None, code=75, precipitation=3, snowfall=None)
    nice = Hour(wind_speed=20, gusts=65, code=71, precipitation=0.1, snowfall=0.125)
    offline.weather = lambda latitude, _, __: leeds if latitude > 53 else nice
    summary = compared(offline, start="tomorrow")
    assert "Snowiest first: Nice (3 cm); not known for Leeds." in summary
    assert "Windiest first: Leeds (70 km/h); Nice (20 km/h)." in summary
    assert "by gusts: Nice (65 km/h); not known for Leeds." in summary


def test_a_trace_is_not_ranked_as_nothing(offline):
    offline.sky({"2026-12-26T12:00Z": {"precipitation": 0.1}})
    summary = compared(offline, start="tomorrow", units="imperial")
    assert "Driest first: Leeds (a trace); Nice (a trace)." in summary


def test_rain_is_not_ruled_out_for_a_place_that_is_not_ranked(offline):
    offline.sky({"2026-12-25T06:00Z": {"precipitation": 5}})  # 15:00 in Tokyo.
    summary = compared(offline, ["Leeds", "Nice", "Tokyo"], start="today", time_of_day="afternoon")
    assert "No rain or snow is forecast in Leeds or Nice." in summary


def test_a_frost_at_dawn_is_told_in_a_comparison_and_on_a_trip(offline):
    offline.sky({"2026-12-27T07:00Z": {"temperature": -2}}, temperature=6)
    assert "Frost before sunrise in Leeds" in compared(offline, start="sat", time_of_day="night")
    trip = compared(offline, dates=["sat", "mon"], time_of_day="night")
    assert "Down to -2°C before sunrise at 08:24, with frost." in trip.partition("Nice, France")[0]
    assert "no frost" not in trip.partition("Nice, France")[0]


def test_a_trip_of_dry_mornings_does_not_rule_out_a_wet_day(offline):
    offline.sky({"2026-12-26T15:00Z": {"precipitation": 20}})
    trip = compared(offline, dates=["sat", "sun"], time_of_day="morning")
    assert "The whole trip: 10°C; dry or nearly so." in trip
