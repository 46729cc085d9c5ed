"""Totals of the past, also where the archive lags. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import rain, span
from tools.weather.sources.open_meteo import simulator

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


@pytest.mark.parametrize(
    ("arguments", "start", "end", "hours"),
    [
        ({"start": "last 48 hours"}, "23T11:00", "25T11:00", 48),
        ({"start": "today", "interval": "hour"}, "25T00:00", "25T11:00", 11),
        ({"start": "yesterday", "end": "now", "interval": "hour"}, "24T00:00", "25T11:00", 35),
        ({"start": "last 7 days", "time_of_day": "afternoon"}, "18T12:00", "24T18:00", 42),
        ({"start": "2020-02-01", "interval": "month"}, "01T00:00", "01T00:00", 29 * 24),
    ],
)
def test_an_interval_of_the_past_is_totalled(mcp, sky, arguments, start, end, hours):
    sky(precipitation=1, code=61)
    answer = mcp.answer("get_weather_history", city="Leeds", **arguments)
    assert (span(answer), answer["totals"]["precipitation"]) == ((start, end), hours)
    assert "incomplete" not in answer["totals"]
    assert len(answer.get("hourly", ())) == hours * (arguments.get("interval") == "hour")


def test_many_days_are_summed_up_and_their_extremes_named(mcp, sky):
    wet = {f"2026-10-{day:02}T12:00Z": rain(2) for day in range(1, 32)}
    wet |= {f"2026-11-{day:02}T12:00Z": rain(2) for day in range(1, 13)}
    sky(wet | {"2026-12-03T04:00Z": {"temperature": -6}, "2026-12-09T15:00Z": {"gusts": 95}})
    answer = mcp.answer("get_weather_history", city="Leeds", start="2026-10-01", end="2026-12-24")
    for words in (
        "Rain from Thursday 1 October to Thursday 12 November, about 86 mm altogether; otherwise",
        "-6 to 10°C, with frost on Thursday 3 December.",
        "gusts to 95 km/h on Wednesday 9 December.",
    ):
        assert words in answer["summary"]
    assert "moderate rain" not in answer["summary"].lower()
    assert answer["totals"]["wet_days"] == 43


def test_months_are_summed_and_a_part_of_one_is_marked(mcp, clock, sky):
    clock("2026-12-25T12:00Z")
    sky(
        {"2026-10-05T12:00Z": rain(3), "2026-11-05T12:00Z": rain(7), "2026-11-06T12:00Z": rain(0.5)}
    )
    answer = mcp.answer(
        "get_weather_history", city="London", start="2026-10-01", end="today", interval="Month"
    )
    rows = [
        (row["month"], row["precipitation"], row["wet_days"], row.get("incomplete"))
        for row in answer["monthly"]
    ]
    assert rows == [("2026-10", 3, 1, None), ("2026-11", 7.5, 1, None), ("2026-12", 0, 0, True)]
    words = "11 mm of precipitation; 2 wet days in 85. Wettest in November 2026 (8 mm)."
    assert words in answer["summary"]
    assert (answer["totals"]["precipitation"], answer["totals"]["snowfall"]) == (10.5, 0)


def test_history_by_whole_days_tells_of_today_so_far(mcp, sky):
    sky(
        {"2026-12-23T12:00Z": rain(1), "2026-12-25T06:00Z": rain(2.5), "2026-12-25T15:00Z": rain(9)}
    )
    answer = mcp.answer("get_weather_history", city="London", start="last 7 days")
    assert answer["totals"]["precipitation"] == 1
    assert "Today so far: 3 mm of rain, until 07:00." in answer["summary"]


def test_the_last_days_by_the_hour_tell_of_today_too(mcp, sky):
    sky({"2026-12-25T06:00Z": rain(6)})
    answer = mcp.answer("get_weather_history", city="London", start="last 3 days", interval="hour")
    assert "Today so far: 6 mm" in answer["summary"]


def test_last_nights_rain_is_dated_by_its_night_and_told_once(mcp, sky):
    sky({"2026-12-25T03:00Z": rain(6), "2026-12-25T09:00Z": rain(1)})
    nights = {"city": "London", "start": "last 7 days", "time_of_day": "night"}
    summary = mcp.answer("get_weather_history", **nights)["summary"]
    assert "Rain on Thursday night, about 6 mm; otherwise dry." in summary
    assert "Since then: 1 mm" in summary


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


def test_an_archive_reply_of_nulls_is_not_kept(mcp, upstreams):
    upstreams.state["values"] = {"temperature_2m": None}
    assert "no data" in mcp.refusal("get_climate", city="Kyoto")
    del upstreams.state["values"]
    assert len(mcp.answer("get_climate", city="Kyoto")["monthly"]) == 12


def test_a_month_long_past_is_not_said_to_have_had_the_last_rain(mcp, sky):
    sky({"2025-06-03T12:00Z": rain(2), "2025-06-20T12:00Z": rain(3)})
    summary = mcp.answer("get_weather_history", city="Leeds", start="2025-06")["summary"]
    assert "Rain on Tuesday 3 June and Friday 20 June" in summary
    assert "last wet" not in summary
