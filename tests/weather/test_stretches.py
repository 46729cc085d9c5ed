"""Any stretch of time, and totals for exactly that. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import rain
from tools.weather.sources.open_meteo import simulator


@pytest.fixture(autouse=True)
def friday_at_11(clock):
    clock("2026-12-25T11:20Z")


def span(answer):
    """From the day of the month to the minute."""
    return tuple(answer["totals"][end][8:16] for end in ("start", "end"))


@pytest.mark.parametrize(
    ("arguments", "start", "end", "hours", "words"),
    [
        ({"start": "next friday"}, "01T00:00", "02T00:00", 24, "Friday 1 January:"),
        ({"start": "next weekend"}, "02T00:00", "04T00:00", 48, "2 January to Sunday 3 January"),
        ({"start": "next weekend"}, "02T00:00", "04T00:00", 48, "this week's is Saturday 26"),
        ({"start": "this week"}, "25T11:00", "28T00:00", 61, "December 11:00 to Sunday 27"),
        ({"start": "2026-12-26T15:00"}, "26T15:00", "26T16:00", 1, "26 December, 15:00-16:00"),
        ({"start": "2026-12-26 15:40"}, "26T15:00", "26T16:00", 1, "15:00-16:00"),
        ({"start": "2026-12-26T15:00-05:00"}, "26T20:00", "26T21:00", 1, "20:00-21:00"),
        ({"start": "2026-12-26T15:00:00.000Z"}, "26T15:00", "26T16:00", 1, "15:00-16:00"),
        ({"start": "Tomorrow at 3 p.m."}, "26T15:00", "26T16:00", 1, "15:00-16:00"),
        ({"start": "7am on Monday"}, "28T07:00", "28T08:00", 1, "Monday 28 December, 07:00"),
        ({"start": "sunday 2-4pm"}, "27T14:00", "27T16:00", 2, "14:00-16:00"),
        ({"start": "afternoon"}, "25T12:00", "25T18:00", 6, "Friday 25 December, 12:00-18:00"),
        ({"start": "this evening"}, "25T18:00", "25T22:00", 4, "18:00-22:00"),
        ({"start": "tomorrow night"}, "26T18:00", "27T06:00", 12, "to Sunday 27 December 06:00"),
        ({"start": "tomorrow morning", "days": 2}, "26T06:00", "27T12:00", 12, ", 06:00-12:00"),
        ({"start": "sun", "time_of_day": "Morning"}, "27T06:00", "27T12:00", 6, "06:00-12:00"),
        ({"start": "sun", "time_of_day": "night"}, "27T22:00", "28T06:00", 8, "Monday 28"),
        ({"start": "friday 18:00", "end": "sunday"}, "25T18:00", "28T00:00", 54, "to Sunday 27"),
        ({"start": "Friday 18:00 to Sunday"}, "25T18:00", "28T00:00", 54, "25 December 18:00"),
        ({"start": "fri evening", "end": "sun morning"}, "25T18:00", "27T12:00", 42, "12:00"),
        ({"start": "22:00", "end": "06:00"}, "25T22:00", "26T06:00", 8, "26 December 06:00"),
        ({"start": "sat", "end": "2026-12-27T00:00"}, "26T00:00", "27T00:00", 24, "December:"),
        ({"start": "sat", "end": "2026-12-26T24:00"}, "26T00:00", "27T00:00", 24, "December:"),
        ({"start": "sat 9:00", "end": "sat 10:30"}, "26T09:00", "26T11:00", 2, "09:00-11:00"),
        ({"start": "now", "end": "in 3 hours"}, "25T11:00", "25T14:00", 3, "11:00-14:00"),
        ({"start": "next 24 hours"}, "25T11:00", "26T11:00", 24, "Saturday 26 December 11:00"),
        ({"start": "next 3 days"}, "25T11:00", "28T00:00", 61, "to Sunday 27"),
        ({"start": "thursday", "end": "monday"}, "31T00:00", "05T00:00", 120, "Monday 4 January"),
        ({"end": "tomorrow"}, "25T11:00", "27T00:00", 37, "to Saturday 26"),
        ({"start": "2026-12-26T00:00"}, "26T00:00", "26T01:00", 1, "26 December, 00:00-01:00"),
        ({"start": "now"}, "25T11:00", "26T00:00", 13, "11:00-24:00"),
        ({"start": "the day after tomorrow."}, "27T00:00", "28T00:00", 24, "Sunday 27"),
        ({"start": "ｔｏｍｏｒｒｏｗ"}, "26T00:00", "27T00:00", 24, "Saturday 26"),
        (
            {"start": "sat 15:00", "end": "monday 10:00", "time_of_day": "08-17"},
            *("26T15:00", "28T10:00", 2 + 9 + 2, "from 15:00 on the first day, until 10:00"),
        ),
    ],
)
def test_a_stretch_is_spelt_out_and_totalled(mcp, sky, arguments, start, end, hours, words):
    sky(precipitation=1, code=61)
    answer = mcp.answer("get_forecast", city="Leeds", **arguments)
    assert (span(answer), answer["totals"]["precipitation"]) == ((start, end), hours)
    assert words in answer["summary"]


@pytest.mark.parametrize(
    ("arguments", "start", "end", "hours"),
    [
        ({"start": "last 48 hours"}, "23T11:00", "25T11:00", 48),
        ({"start": "the past 24h", "interval": "hour"}, "24T11:00", "25T11:00", 24),
        ({"start": "5 hours ago", "end": "now"}, "25T06:00", "25T11:00", 5),
        ({"start": "today", "interval": "hour"}, "25T00:00", "25T11:00", 11),
        ({"start": "yesterday", "end": "now", "interval": "hour"}, "24T00:00", "25T11:00", 35),
        ({"start": "yesterday", "end": "now"}, "24T00:00", "25T00:00", 24),
        ({"start": "last night"}, "24T18:00", "25T06:00", 12),
        ({"start": "this morning"}, "25T06:00", "25T11:00", 5),
        ({"start": "this week"}, "21T00:00", "25T00:00", 96),
        ({"start": "last 7 days", "time_of_day": "afternoon"}, "18T12:00", "24T18:00", 42),
        (
            {"start": "2020-03-29T00:00", "end": "2020-03-29T05:00", "interval": "hour"},
            "29T00:00",
            "29T05:00",
            4,
        ),
        ({"start": "2020-02-01", "interval": "month"}, "01T00:00", "01T00:00", 29 * 24),
    ],
)
def test_a_stretch_of_the_past(mcp, sky, arguments, start, end, hours):
    sky(precipitation=1, code=61)
    answer = mcp.answer("get_weather_history", city="Leeds", **arguments)
    assert (span(answer), answer["totals"]["precipitation"]) == ((start, end), hours)
    assert "incomplete" not in answer["totals"]
    assert len(answer.get("hourly", ())) == hours * (arguments.get("interval") == "hour")


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("get_forecast", {"start": "last 48 hours"}, "get_weather_history"),
        ("get_forecast", {"start": "2026-12-27", "end": "2026-12-26"}, "before start"),
        ("get_forecast", {"start": "sat", "end": "2026-12-26T00:00"}, "a time is excluded"),
        ("get_forecast", {"start": "2026-12-26T25:00"}, "YYYY-MM-DDTHH:MM"),
        ("get_forecast", {"end": "whenever"}, "Invalid end"),
        ("get_forecast", {"start": "sat 8am", "end": "sat 9am", "time_of_day": "17"}, "No hour"),
        ("get_forecast", {"time_of_day": "teatime"}, "afternoon"),
        ("get_weather_history", {"start": "today"}, "interval to hour"),
        ("get_weather_history", {"start": "this evening"}, "over yet"),
        ("get_weather_history", {"start": "last 48 hours", "interval": "month"}, "whole days"),
        ("get_sun_and_moon", {"start": "1066-10-14"}, "1900 to 2199"),
    ],
)
def test_a_bad_stretch_is_refused_with_what_to_send(mcp, tool, arguments, words):
    assert words in mcp.refusal(tool, city="Leeds", **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("get_forecast", {"start": "tonight", "days": 5}, "days was not used"),
        ("get_forecast", {"start": "sat", "end": "sun", "days": 5}, "days was not used"),
        ("get_forecast", {"start": "sat morning", "time_of_day": "20"}, "in start was not used"),
        ("get_forecast", {"latitude": 45.98, "longitude": 7.66}, "longitude were not used"),
        ("get_weather", {"elevation_m": 0}, "counts as left out"),
        ("get_air_quality", {"units": "imperial"}, "units was not used"),
        (
            "get_weather_history",
            {"start": "last month", "interval": "month", "include": ["humidity"]},
            "Not used with interval month: include",
        ),
    ],
)
def test_an_argument_that_is_not_used_is_named(mcp, tool, arguments, words):
    assert words in mcp.answer(tool, city="Zermatt", **arguments)["summary"]


def test_a_proxys_empty_point_is_not_mentioned(mcp):
    answer = mcp.answer("get_forecast", city="Zermatt", latitude=0, longitude=0, include="null")
    assert "not used" not in answer["summary"]


MORNING_RAIN = {f"2026-12-25T0{hour}:00Z": rain(2, probability=100) for hour in (6, 7, 8)}


def test_rain_that_has_ended_is_told_as_past(mcp, sky):
    sky(MORNING_RAIN)
    answer = mcp.answer("get_forecast", city="Leeds", start="today", time_of_day="all")
    ahead, _, past = answer["summary"].partition("Hours that have passed are left out.")
    assert "11:00-24:00: clear; 10°C (feels like 8°C); no precipitation;" in ahead
    assert "Earlier, 6 mm of precipitation fell, until 09:00." in past
    assert (answer["totals"]["precipitation"], answer["totals"]["precipitation_probability"]) == (
        0,
        0,
    )
    assert (answer["daily"][0]["precipitation"], len(answer["hourly"])) == (6, 24)


def test_a_time_that_is_over_has_no_totals(mcp, sky):
    sky(MORNING_RAIN)
    answer = mcp.answer("get_forecast", city="Leeds", start="today", time_of_day="06-09")
    assert "totals" not in answer
    assert "6 mm" in answer["summary"]
    assert "already passed" in answer["summary"]


def test_a_winter_nights_low_runs_up_to_sunrise(mcp, sky):
    sky(
        {"2026-12-26T08:00Z": {"temperature": -2}, "2026-12-26T09:00Z": {"temperature": -7}},
        temperature=6,
    )
    answer = mcp.answer("get_forecast", city="Leeds", start="tonight")
    assert "Up to sunrise at 08:24, the low is -2°C with frost." in answer["summary"]
    assert "no frost" not in answer["summary"]
    assert answer["totals"]["temperature_min"] == 6


@pytest.mark.parametrize(
    ("night", "morning", "words"),
    [
        (8, 0.3, "with ground frost or ice possible"),
        (-4, 2, "with ground frost or ice possible"),
        (-4, 4.5, "with ground frost or ice possible"),
        (6, 4.5, "with no frost"),
    ],
)
def test_ice_is_not_ruled_out_just_above_freezing(mcp, sky, night, morning, words):
    sky(
        {"2026-12-25T23:00Z": {"temperature": night}, "2026-12-26T07:00Z": {"temperature": morning}}
    )
    summary = mcp.answer("get_forecast", city="Leeds", start="tomorrow", time_of_day="7")["summary"]
    assert words in summary
    assert ("no data on road surfaces" in summary) == ("possible" in words)


def test_a_real_chance_of_rain_is_not_called_dry(mcp, sky):
    sky(probability=56)
    summary = mcp.answer("get_forecast", city="Leeds", start="tomorrow")["summary"]
    assert "a chance of precipitation of up to 56%" in summary
    assert "no precipitation" not in summary


def test_snow_is_not_denied_in_the_tropics_and_a_gale_comes_first(mcp, sky):
    sky({"2026-12-26T05:00Z": rain(2, gusts=110)}, temperature=27)
    summary = mcp.answer("get_forecast", city="Denpasar", start="tomorrow")["summary"]
    assert "snow" not in summary
    assert summary.index("110 km/h") < summary.index("27°C")


def test_many_days_are_counted_and_their_extremes_named(mcp, sky):
    wet = {f"2026-10-{day:02}T12:00Z": rain(2) for day in range(1, 32)}
    wet |= {f"2026-11-{day:02}T12:00Z": rain(2) for day in range(1, 13)}
    sky(wet | {"2026-12-03T04:00Z": {"temperature": -6}, "2026-12-09T15:00Z": {"gusts": 95}})
    answer = mcp.answer("get_weather_history", city="Leeds", start="2026-10-01", end="2026-12-24")
    for words in (
        ": 43 wet days and 42 dry of 85;",
        "coldest: Thursday 3 December (a low of -6°C)",
        "windiest: Wednesday 9 December (gusts of 95 km/h)",
    ):
        assert words in answer["summary"]
    assert "moderate rain" not in answer["summary"]
    assert answer["totals"]["wet_days"] == 43


def test_the_warmest_day_can_be_one_that_lacks_hours(mcp, sky):
    sky({"2026-12-27T20:00Z": {"precipitation": None}, "2026-12-27T13:00Z": {"temperature": 18.9}})
    summary = mcp.answer("get_forecast", city="Leeds", start="weekend")["summary"]
    assert "10 to 18.9°C" in summary
    assert "Warmest: Sunday 27 December (18.9°C)" in summary


def test_a_night_is_named_as_a_night(mcp, sky):
    sky({"2026-12-28T02:00Z": {"temperature": 14}})
    summary = mcp.answer("get_forecast", city="Leeds", start="weekend", time_of_day="night")[
        "summary"
    ]
    assert "Warmest: the night of Sunday 27 December (14°C)" in summary


def test_code_96_is_a_strong_storm_and_keeps_its_code(mcp, sky):
    sky(code=96, precipitation=8)
    now = mcp.answer("get_weather", city="Miami")["current"]
    assert (now["conditions"], now["condition_code"]) == (
        "Strong thunderstorm that may bring hail",
        "thunderstorm_with_light_hail",
    )


def test_the_present_amount_has_its_period(mcp, sky, upstreams, clock):
    sky(precipitation=4, code=63)
    now = mcp.answer("get_weather", city="Leeds")["current"]
    assert (now["precipitation"], now["precipitation_minutes"]) == (1, 15)
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    clock("2026-12-25T15:20Z")
    stale = mcp.answer("get_weather", city="Leeds")["current"]
    assert (stale["precipitation"], stale["precipitation_minutes"]) == (4, 60)


def test_yesterday_in_auckland_is_whole_before_the_archive_has_it(mcp, sky, clock):
    clock("2026-12-25T22:00Z")  # 11:00 on the 26th there. The archive ends with the 25th.
    sky(precipitation=1, code=61)
    (day,) = mcp.answer("get_weather_history", city="Auckland", start="yesterday")["daily"]
    assert (day["date"], day["precipitation"], day.get("incomplete")) == ("2026-12-25", 24, None)


@pytest.fixture
def archive_ends(upstreams):
    """The archive gives nulls from that label on."""

    def arrange(label):
        def lagging(call):
            reply = simulator.archive(call)
            (table,) = (reply.body[block] for block in ("hourly", "daily") if block in reply.body)
            kept = sum(time < label for time in table["time"])
            for name in table.keys() - {"time"}:
                table[name][kept:] = [None] * (len(table["time"]) - kept)
            return reply

        upstreams["open_meteo_archive"].handler = lagging

    return arrange


@pytest.mark.parametrize("label", ["2026-12-23T05:00", "2026-12-01"])
def test_hours_that_the_archive_lacks_come_from_the_forecast(mcp, sky, archive_ends, label):
    sky(precipitation=1, code=61)
    archive_ends(label)
    answer = mcp.answer("get_weather_history", city="Leeds", start="monday", end="yesterday")
    assert [day["precipitation"] for day in answer["daily"]] == [24] * 4


def test_an_archive_day_of_nulls_has_no_figures(mcp, sky, archive_ends):
    archive_ends("2020-05-02")
    answer = mcp.answer("get_weather_history", city="Leeds", start="2020-05-01", end="2020-05-02")
    assert "precipitation" not in answer["daily"][1]
    assert answer["totals"]["incomplete"]


def test_a_week_beyond_the_forecast_does_not_fail_with_the_archive(mcp, upstreams):
    upstreams["open_meteo_archive"].fault = "html"
    answer = mcp.answer("get_forecast", city="Leeds", start="2027-01-08", end="2027-01-16")
    assert "The forecast ends there; get_climate" in answer["summary"]


def test_days_that_are_neither_wet_nor_dry_are_counted_too(mcp, sky):
    sky({"2026-12-28T12:00Z": rain(1), "2026-12-30T12:00Z": rain(0.9)})
    summary = mcp.answer("get_forecast", city="London", start="next week")["summary"]
    assert "1 wet day, 1 nearly dry and 5 dry of 7" in summary


def test_history_by_whole_days_tells_of_today_so_far(mcp, sky):
    sky(
        {"2026-12-23T12:00Z": rain(1), "2026-12-25T06:00Z": rain(2.5), "2026-12-25T15:00Z": rain(9)}
    )
    answer = mcp.answer("get_weather_history", city="London", start="last 7 days")
    assert answer["totals"]["precipitation"] == 1
    assert "Today so far, 2.5 mm of precipitation fell, until 07:00." in answer["summary"]


def test_the_last_days_by_the_hour_tell_of_today_too(mcp, sky):
    sky({"2026-12-25T06:00Z": rain(6)})
    answer = mcp.answer("get_weather_history", city="London", start="last 3 days", interval="hour")
    assert "Today so far, 6 mm" in answer["summary"]


def test_last_nights_rain_is_dated_by_its_night_and_told_once(mcp, sky):
    sky({"2026-12-25T03:00Z": rain(6), "2026-12-25T09:00Z": rain(1)})
    nights = {"city": "London", "start": "last 7 days", "time_of_day": "night"}
    summary = mcp.answer("get_weather_history", **nights)["summary"]
    assert "was on the night of Thursday 24 December 2026, when 6 mm" in summary
    assert "Since then, 1 mm" in summary


def test_an_end_time_adds_nothing_at_the_start_of_the_fallbacks_days(mcp, sky, upstreams):
    sky({"2026-12-29T19:00Z": rain(6)})  # In the step from 19:00 to 01:00 in Berlin.
    upstreams["open_meteo_forecast"].fault = "html"
    answer = mcp.answer("get_forecast", city="Berlin", start="wednesday", end="thursday 12:00")
    assert answer["totals"]["precipitation"] == 0


def test_a_few_days_have_each_ones_high(mcp, sky):
    sky({"2026-12-25T09:00Z": {"temperature": 14}, "2026-12-26T13:00Z": {"temperature": 12.5}})
    summary = mcp.answer("get_forecast", city="London", days=2)["summary"]
    assert "Whole days' highs: Friday 14°C, Saturday 12.5°C." in summary


def test_times_that_may_not_be_the_ones_meant_say_so(mcp, clock):
    eve = mcp.answer("get_forecast", city="London", start="2026-12-31", time_of_day="midnight")
    assert "That midnight begins the date" in eve["summary"]
    clock("2026-12-27T09:00Z")
    week = mcp.answer("get_forecast", city="London", start="this week")
    assert "The week ends today" in week["summary"]


@pytest.mark.parametrize(
    ("start", "first", "end"),
    [("November", "2026-11-01", "2026-12-01"), ("2025", "2025-01-01", "2026-01-01")],
)
def test_history_takes_a_month_or_a_year_alone(mcp, start, first, end):
    totals = mcp.answer("get_weather_history", city="London", start=start, interval="month")[
        "totals"
    ]
    assert (totals["start"][:10], totals["end"][:10]) == (first, end)


def test_a_bad_date_gets_only_advice_that_its_tool_takes(mcp):
    ahead = mcp.refusal("get_forecast", city="London", start="some day")
    past = mcp.refusal("get_weather_history", city="London", start="last winter")
    assert ("tomorrow" in ahead, "yesterday" in ahead) == (True, False)
    assert ("tomorrow" in past, "yesterday" in past) == (False, True)


def test_a_moonrise_or_moonset_at_the_very_end_of_a_day_in_utc(mcp):
    (day,) = mcp.answer("get_sun_and_moon", city="Sucre, Bolivia", start="2027-03-10")["daily"]
    assert day["moonset"] == "2027-03-10T19:59-04:00"
