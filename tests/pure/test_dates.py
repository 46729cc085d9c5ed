"""The dates and times that the weather tools accept, what they mean, and how they are worded.

Unless a test says otherwise, it is Friday 25 December 2026, 11:20, in London.
"""

import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from tools.weather.answers import errors, wording
from tools.weather.domain import asked_time, clock, dates
from tools.weather.domain.asked_time import TimeArguments
from weathermcp.family import ToolError

LONDON = ZoneInfo("Europe/London")
FRIDAY = "2026-12-25T11:20Z"


def instant(text):
    return datetime.fromisoformat(text).timestamp()


def forecast(now=FRIDAY, zone=LONDON, **arguments):
    return asked_time.ahead(instant(now), zone, TimeArguments(**arguments))


def history(now=FRIDAY, zone=LONDON, interval="day", **arguments):
    sent = TimeArguments(**arguments)
    if interval == "month":
        return asked_time.past_months(instant(now), zone, sent)
    return asked_time.in_the_past(instant(now), zone, sent, by_hour=interval == "hour")


def any_time(**arguments):
    return asked_time.at_any_time(instant(FRIDAY), LONDON, TimeArguments(**arguments))


def almanac(**arguments):
    return asked_time.any_dates(instant(FRIDAY), LONDON, TimeArguments(**arguments), 31)


def climate(month):
    return dates.parse_month(month)


def refused(words):
    return pytest.raises(ToolError, match=re.escape(words))


def days(asked):
    return [day.isoformat() for day in asked.days]


def span(asked):
    """The start and the end, each from the day of the month to the minute."""
    return tuple(clock.iso(end, asked.zone)[8:16] for end in asked.span)


def in_words(asked):
    """The time and the caveats, as a summary has them."""
    return f"{wording.asked_time(asked)}: {wording.caveats(asked)}"


@pytest.mark.parametrize(
    ("arguments", "first", "count"),
    [
        ({}, "2026-12-27", 3),
        ({"days": 5}, "2026-12-27", 5),
        ({"start": "Sunday"}, "2026-12-27", 1),
        ({"start": "Sat"}, "2027-01-02", 1),
        ({"start": "weekend"}, "2026-12-27", 1),
        ({"start": "Next Week", "days": 3}, "2026-12-28", 7),
        ({"start": "2026/12/28", "days": 2}, "2026-12-28", 2),
        ({"start": "28 Dec 2026"}, "2026-12-28", 1),
        ({"start": "January 3rd"}, "2027-01-03", 1),
        ({"start": "Monday 28 December"}, "2026-12-28", 1),
        ({"start": "28/12/2026"}, "2026-12-28", 1),
        ({"start": "01/01/2027"}, "2027-01-01", 1),
        ({"start": "2027-01-10", "days": 16}, "2027-01-10", 2),
    ],
)
def test_start_and_days_on_a_sunday(arguments, first, count):
    found = days(forecast("2026-12-27T12:00Z", **arguments))
    assert (found[0], len(found)) == (first, count)


@pytest.mark.parametrize(
    ("start", "time_of_day", "first", "count"),
    [
        ("today", "17", "25T17", 1),
        ("today", "17:00", "25T17", 1),
        ("today", "12 AM", "25T00", 1),
        ("today", "noon", "25T12", 1),
        ("today", "06-11", "25T06", 5),
        ("today", "2-5pm", "25T14", 3),
        ("today", "11 to 2pm", "25T11", 3),
        ("today", "18:00-20:30", "25T18", 3),
        ("today", "9am-5", "25T09", 8),
        ("today", "9am-11", "25T09", 2),
        ("today", "noon to 5", "25T12", 5),
        ("today", "6pm-12", "25T18", 6),
        ("today", "10pm-6", "25T22", 8),
        ("today", "9am-17", "25T09", 8),
        ("today", "9-9:30pm", "25T21", 1),
        ("today", "18-24", "25T18", 6),
        ("today", "22-06", "25T22", 8),
        ("tonight", "2am", "26T02", 1),
    ],
)
def test_time_of_day(start, time_of_day, first, count):
    dhaka = ZoneInfo("Asia/Dhaka")
    asked = forecast("2026-12-25T12:00Z", dhaka, start=start, time_of_day=time_of_day)
    assert clock.iso(asked.span.start, dhaka) == f"2026-12-{first}:00+06:00"
    assert asked.hour_count == count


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
def test_a_forecasts_interval_and_its_words(arguments, start, end, hours, words):
    asked = forecast(**arguments).remaining(instant(FRIDAY))
    assert (span(asked), asked.hour_count) == ((start, end), hours)
    assert words in in_words(asked)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start": "tonight", "time_of_day": "02"}, "Saturday 26 December, 02:00-03:00"),
        ({"start": "tonight"}, "That is the coming night"),
        ({"start": "today", "time_of_day": "midnight"}, "already passed"),
    ],
)
def test_in_the_small_hours_the_words_say_which_night_is_meant(arguments, words):
    assert words in in_words(forecast("2026-12-25T01:30Z", **arguments))


def test_times_that_may_not_be_the_ones_meant_say_so():
    eve = forecast(start="2026-12-31", time_of_day="midnight")
    assert "That is the midnight which begins the date" in in_words(eve)
    assert "The week ends today" in in_words(forecast("2026-12-27T09:00Z", start="this week"))


def test_an_hour_that_the_clocks_skip_is_refused_alone_and_left_out_among_others():
    denver = ZoneInfo("America/Denver")
    with refused("does not exist"), errors.as_tool_errors():
        forecast("2026-03-06T18:00Z", denver, start="sunday", time_of_day="2")
    assert forecast("2027-03-12T18:00Z", denver, days=4, time_of_day="2").hour_count == 3


@pytest.mark.parametrize(
    ("start", "first", "last"),
    [
        ("Friday", "18", "18"),
        ("thu", "24", "24"),
        ("yesterday", "24", "24"),
        ("last weekend", "19", "20"),
        ("3 Dec", "03", "03"),
    ],
)
def test_in_history_names_mean_the_latest_past_day(start, first, last):
    found = days(history(start=start))
    assert (found[0], found[-1]) == (f"2026-12-{first}", f"2026-12-{last}")


@pytest.mark.parametrize(
    ("arguments", "first", "last"),
    [
        ({"start": "2025-12-20", "end": "Dec 22"}, "2025-12-20", "2025-12-22"),
        ({"start": "2025-12-30", "end": "2 Jan"}, "2025-12-30", "2026-01-02"),
        ({"start": "Monday", "end": "Friday"}, "2026-12-21", "2026-12-24"),
        ({"start": "20 Dec", "end": "25 Dec"}, "2026-12-20", "2026-12-24"),
        ({"start": "February 2024"}, "2024-02-01", "2024-02-29"),
        ({"start": "2025-03"}, "2025-03-01", "2025-03-31"),
        ({"start": "this month"}, "2026-12-01", "2026-12-24"),
        ({"start": "last month", "end": "this month"}, "2026-11-01", "2026-12-24"),
        ({"start": "this weekend"}, "2026-12-19", "2026-12-20"),
        ({"start": "last month"}, "2026-11-01", "2026-11-30"),
    ],
)
def test_ranges_in_history(arguments, first, last):
    found = days(history(**arguments))
    assert (found[0], found[-1]) == (first, last)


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
    ],
)
def test_an_interval_of_the_past(arguments, start, end, hours):
    asked = history(**arguments)
    assert (span(asked), asked.hour_count) == ((start, end), hours)


def test_in_history_this_means_the_one_that_holds_today():
    sunday = {"now": "2026-11-01T12:00Z", "zone": ZoneInfo("Europe/Oslo")}
    assert days(history(**sunday, start="this weekend")) == ["2026-10-31"]
    for start in ("this month", "this Sunday"):
        with refused("ends yesterday"), errors.as_tool_errors():
            history(**sunday, start=start)


@pytest.mark.parametrize(
    ("start", "first", "last"),
    [
        ("November", date(2026, 11, 1), date(2026, 11, 30)),
        ("2025", date(2025, 1, 1), date(2025, 12, 31)),
        ("2020-02-01", date(2020, 2, 1), date(2020, 2, 29)),
    ],
)
def test_history_by_month_takes_a_month_a_year_or_a_date_alone(start, first, last):
    assert history(start=start, interval="month") == (first, last)


@pytest.mark.parametrize(
    ("arguments", "basis", "first", "last"),
    [
        ({"start": "April"}, "typical", "2027-04-01", "2027-04-30"),
        ({"start": "in Apr."}, "typical", "2027-04-01", "2027-04-30"),
        ({"start": "early April"}, "typical", "2027-04-01", "2027-04-10"),
        ({"start": "mid-April 2028"}, "typical", "2028-04-11", "2028-04-20"),
        ({"start": "late February"}, "typical", "2027-02-21", "2027-02-28"),
        ({"start": "November", "end": "February"}, "typical", "2027-11-01", "2028-02-29"),
        ({"start": "next December"}, "typical", "2027-12-01", "2027-12-31"),
        ({"start": "early December"}, "typical", "2027-12-01", "2027-12-10"),
        ({"start": "2027-01-10"}, "typical", "2027-01-10", "2027-01-10"),
        ({"start": "3 March", "days": 4}, "typical", "2027-03-03", "2027-03-06"),
        ({"start": "2027-01-09"}, "forecast", "2027-01-09", "2027-01-09"),
        ({"start": "December"}, "history", "2026-12-01", "2026-12-24"),
        ({"start": "this month"}, "forecast", "2026-12-25", "2026-12-31"),
        ({"start": "2026"}, "history", "2026-01-01", "2026-12-24"),
        ({"start": "2026-12", "end": "March"}, "typical", "2026-12-25", "2027-03-31"),
        ({"start": "April", "end": "September 2025"}, "history", "2025-04-01", "2025-09-30"),
        ({"start": "November to February 2026"}, "history", "2025-11-01", "2026-02-28"),
        ({"start": "1 June", "end": "2028-06-10"}, "typical", "2028-06-01", "2028-06-10"),
        ({"start": "28 Dec", "end": "2027-01-03"}, "forecast", "2026-12-28", "2027-01-03"),
        ({"start": "monday", "end": "2027-01-03"}, "forecast", "2026-12-28", "2027-01-03"),
        ({"start": "last April"}, "history", "2026-04-01", "2026-04-30"),
        ({"start": "last December"}, "history", "2025-12-01", "2025-12-31"),
        ({"start": "2025-11-01", "end": "last April"}, "history", "2025-11-01", "2026-04-30"),
        ({"start": "1 October", "end": "yesterday"}, "history", "2026-10-01", "2026-12-24"),
        ({"start": "January"}, "typical", "2027-01-01", "2027-01-31"),  # 9 days have a forecast.
        ({"start": "2027-01-01", "end": "2027-01-27"}, "forecast", "2027-01-01", "2027-01-09"),
        ({"start": "2025"}, "history", "2025-01-01", "2025-12-31"),
        ({"start": "24 Dec"}, "history", "2026-12-24", "2026-12-24"),
        ({"start": "Since 1 October"}, "history", "2026-10-01", "2026-12-24"),
        ({"start": "April 2024", "end": "September"}, "history", "2024-04-01", "2024-09-30"),
        ({"start": "Oct 2024", "end": "March"}, "history", "2024-10-01", "2025-03-31"),
    ],
)
def test_any_time_has_a_basis(arguments, basis, first, last):
    asked = any_time(**arguments)
    assert (asked.basis, days(asked)[0], days(asked)[-1]) == (basis, first, last)


@pytest.mark.parametrize("start", ["December", "December 2026", "2026-12", "2026"])
def test_a_forecast_has_what_remains_of_the_present_month_or_year(start):
    assert days(forecast(start=start)) == [f"2026-12-{day}" for day in range(25, 32)]


def test_a_season_that_is_under_way_is_told_so_far():
    assert in_words(history(start="October", end="March")) == (
        "Thursday 1 October to Thursday 24 December: "
        "The rest of that time is still to come. Today is not counted."
    )


def test_last_means_the_latest_whatever_came_before_it():
    assert history(start="2025-01-01", end="last April", interval="month").last == date(2026, 4, 30)


@pytest.mark.parametrize(
    ("entries", "first", "last"),
    [
        (["last April", "last April"], "2026-04-01", "2026-04-30"),
        (["today", "last 25 December"], "2025-12-25", "2025-12-25"),
        (["since 1 October"], "2026-10-01", "2026-12-24"),
        (["mid-April"], "2027-04-11", "2027-04-20"),
        (["December 9999", "weekend"], "2026-12-26", "2026-12-27"),
    ],
)
def test_an_entry_of_dates_takes_the_same_phrases_as_start(entries, first, last):
    found = days(asked_time.leg(instant(FRIDAY), LONDON, entries, None))
    assert (found[0], found[-1]) == (first, last)


@pytest.mark.parametrize(
    ("read", "arguments", "words"),
    [
        (forecast, {"start": "03/04/2027"}, "ambiguous"),
        (forecast, {"start": "2027-02-30"}, "no such day"),
        (forecast, {"start": "some Monday"}, "YYYY-MM-DD"),
        (forecast, {"start": "Sunday 28 December"}, "is a Monday"),
        (forecast, {"start": "Dec 24"}, "get_weather_history"),
        (forecast, {"time_of_day": "9-5"}, "ambiguous"),
        (forecast, {"start": "yesterday"}, "get_weather_history"),
        (forecast, {"start": "2027-01-10"}, "get_forecast gives what is typical"),
        (forecast, {"time_of_day": "25"}, "Invalid time_of_day"),
        (history, {"start": "today"}, "get_forecast"),
        (history, {"start": "1939-12-31"}, "1940-01-01"),
        (history, {"start": "2026-02-02", "end": "2026-02-01"}, "before start"),
        (climate, {"month": "13"}, "Invalid month"),
        (forecast, {"start": "last 48 hours"}, "get_weather_history"),
        (forecast, {"start": "2026-12-27", "end": "2026-12-26"}, "before start"),
        (forecast, {"start": "sat", "end": "2026-12-26T00:00"}, "a time is excluded"),
        (forecast, {"start": "2026-12-26T25:00"}, "YYYY-MM-DDTHH:MM"),
        (forecast, {"end": "whenever"}, "Invalid end"),
        (forecast, {"start": "sat 8am", "end": "sat 9am", "time_of_day": "17"}, "No hour"),
        (forecast, {"time_of_day": "teatime"}, "afternoon"),
        (history, {"start": "today"}, "interval to hour"),
        (history, {"start": "this evening"}, "over yet"),
        (history, {"start": "last 48 hours", "interval": "month"}, "whole days"),
        (any_time, {"start": "yesterday", "end": "2027-02-01"}, "from the past into the future"),
        (any_time, {"start": "2020", "end": "2024"}, "at most 400 days"),
        (any_time, {"start": "2027-03", "end": "2028-04"}, "at most 400 days"),
        (any_time, {"start": "2100"}, "YYYY-MM-DD"),
        (any_time, {"start": "yesterday", "days": 5}, "from the past into the future"),
        (any_time, {"start": "2027-02-05", "end": "2027-02-01"}, "before start"),
        (any_time, {"start": "9999-12-31"}, "1900 to 2199"),
        (any_time, {"start": "April", "time_of_day": "teatime"}, "Invalid time_of_day"),
        (almanac, {"start": "1066-10-14"}, "1900 to 2199"),
    ],
)
def test_a_bad_time_is_refused_with_what_to_send(read, arguments, words):
    with refused(words), errors.as_tool_errors():
        read(**arguments)
