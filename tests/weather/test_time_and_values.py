import pytest

from tests.harness.weather import rain


def dates(answer):
    return [day["date"] for day in answer["daily"]]


def test_tomorrow_goes_by_the_places_clock(mcp, clock):
    clock("2026-12-26T02:00Z")
    (day,) = mcp.answer("get_forecast", city="Chicago", start="tomorrow")["daily"]
    assert (day["date"], day["weekday"]) == ("2026-12-26", "Saturday")


def test_a_forecast_stored_before_midnight_serves_the_new_day(mcp, clock, upstreams):
    clock("2026-12-25T22:55Z")
    assert dates(mcp.answer("get_weather", city="Berlin")) == ["2026-12-25"]
    clock("2026-12-25T23:05Z")
    assert dates(mcp.answer("get_weather", city="Berlin")) == ["2026-12-26"]
    assert len(upstreams["open_meteo_forecast"].calls) == 1


@pytest.mark.parametrize(
    ("city", "now", "day", "count", "first_times"),
    [
        (
            "Denver",
            "2026-03-06T18:00Z",
            "2026-03-08",
            23,
            ["00:00-07:00", "01:00-07:00", "03:00-06:00"],
        ),
        (
            "Toronto",
            "2025-10-31T18:00Z",
            "2025-11-02",
            25,
            ["00:00-04:00", "01:00-04:00", "01:00-05:00"],
        ),
        (
            "Toronto",
            "2025-11-02T18:00Z",
            "2025-11-02",
            25,
            ["00:00-04:00", "01:00-04:00", "01:00-05:00"],
        ),
    ],
)
def test_days_of_a_clock_change_have_their_true_hours(
    mcp, clock, sky, city, now, day, count, first_times
):
    clock(now)
    sky(precipitation=1, code=61)
    answer = mcp.answer("get_forecast", city=city, start=day, time_of_day="all")
    assert [hour["time"][11:] for hour in answer["hourly"][:3]] == first_times
    assert len(answer["hourly"]) == answer["daily"][0]["precipitation"] == count


def test_an_hour_that_the_clocks_skip_is_refused(mcp, clock):
    clock("2026-03-06T18:00Z")
    assert "does not exist" in mcp.refusal(
        "get_forecast", city="Denver", start="sunday", time_of_day=2
    )


@pytest.mark.parametrize(
    ("arguments", "first", "count"),
    [
        ({}, "2026-12-27", 3),
        ({"days": "5"}, "2026-12-27", 5),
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
def test_start_and_days_on_a_sunday(mcp, clock, arguments, first, count):
    clock("2026-12-27T12:00Z")
    found = dates(mcp.answer("get_forecast", city="London", **arguments))
    assert (found[0], len(found)) == (first, count)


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
def test_in_history_names_mean_the_latest_past_day(mcp, clock, start, first, last):
    clock("2026-12-25T12:00Z")
    found = dates(mcp.answer("get_weather_history", city="London", start=start))
    assert (found[0], found[-1]) == (f"2026-12-{first}", f"2026-12-{last}")


@pytest.mark.parametrize(
    ("start", "time_of_day", "first", "count"),
    [
        ("today", 17, "25T17", 1),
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
def test_time_of_day(mcp, clock, start, time_of_day, first, count):
    clock("2026-12-25T12:00Z")
    hours = mcp.answer("get_forecast", city="Dhaka", start=start, time_of_day=time_of_day)["hourly"]
    assert (hours[0]["time"], len(hours)) == (f"2026-12-{first}:00+06:00", count)


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("get_forecast", {"start": "03/04/2027"}, "ambiguous"),
        ("get_forecast", {"start": "2027-02-30"}, "no such day"),
        ("get_forecast", {"start": "some Monday"}, "YYYY-MM-DD"),
        ("get_forecast", {"start": "Sunday 28 December"}, "is a Monday"),
        ("get_forecast", {"start": "Dec 24"}, "get_weather_history"),
        ("get_forecast", {"time_of_day": "9-5"}, "ambiguous"),
        ("get_forecast", {"start": "yesterday"}, "get_weather_history"),
        ("get_forecast", {"start": "2027-01-10"}, "get_climate"),
        ("get_forecast", {"time_of_day": "25"}, "Invalid time_of_day"),
        ("get_forecast", {"units": "kelvin"}, "'metric' or 'imperial'"),
        ("get_weather_history", {"start": "today"}, "get_forecast"),
        ("get_weather_history", {"start": "1939-12-31"}, "1940-01-01"),
        ("get_weather_history", {"start": "2026-02-02", "end": "2026-02-01"}, "before start"),
        ("get_weather_history", {}, "start is required"),
        ("get_climate", {"month": 13}, "Invalid month"),
    ],
)
def test_what_cannot_be_served_is_refused_with_advice(mcp, clock, tool, arguments, words):
    clock("2026-12-25T12:00Z")
    assert words in mcp.refusal(tool, city="London", **arguments)


@pytest.mark.parametrize(
    ("units", "symbol"), [(None, "°C"), ("", "°C"), ("Imperial", "°F"), ("fahrenheit", "°F")]
)
def test_units_are_understood(mcp, units, symbol):
    assert mcp.answer("get_weather", city="London", units=units)["units"]["temperature"] == symbol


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
def test_ranges_in_history(mcp, clock, arguments, first, last):
    clock("2026-12-25T12:00Z")
    found = dates(mcp.answer("get_weather_history", city="London", **arguments))
    assert (found[0], found[-1]) == (first, last)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start": "tonight", "time_of_day": "02"}, "Saturday 26 December, 02:00-03:00"),
        ({"start": "tonight"}, "That is the coming night"),
        ({"start": "today", "time_of_day": "midnight"}, "already passed"),
    ],
)
def test_in_the_small_hours_the_summary_says_which_night_it_means(mcp, clock, arguments, words):
    clock("2026-12-25T01:30Z")
    assert words in mcp.answer("get_forecast", city="London", **arguments)["summary"]


def test_in_history_this_means_the_one_that_holds_today(mcp, clock):
    clock("2026-11-01T12:00Z")  # A Sunday.
    assert dates(mcp.answer("get_weather_history", city="Oslo", start="this weekend")) == [
        "2026-10-31"
    ]
    for start in ("this month", "this Sunday"):
        assert "ends yesterday" in mcp.refusal("get_weather_history", city="Oslo", start=start)


def test_a_skipped_hour_among_several_days_is_left_out(mcp, clock):
    clock("2027-03-12T18:00Z")
    assert len(mcp.answer("get_forecast", city="Denver", days=4, time_of_day=2)["hourly"]) == 3


@pytest.mark.parametrize("fault", [None, "html"], ids=["Open-Meteo", "MET Norway"])
def test_snow_is_called_snow(mcp, clock, sky, upstreams, fault):
    clock("2026-12-25T12:10Z")
    sky({"2026-12-25T12:00Z": {"code": 75, "precipitation": 3, "snowfall": 2.1}})
    upstreams["open_meteo_forecast"].fault = fault
    assert "The snow stops at 13:00." in mcp.answer("get_weather", city="London")["summary"]


def test_an_archive_reply_of_nulls_is_not_kept(mcp, upstreams):
    upstreams.state["values"] = {"temperature_2m": None}
    assert "no data" in mcp.refusal("get_climate", city="Kyoto")
    del upstreams.state["values"]
    assert len(mcp.answer("get_climate", city="Kyoto")["monthly"]) == 12


def test_cities_may_come_as_json_text_and_all_may_fail(mcp):
    assert len(mcp.answer("compare_weather", cities='["Oslo", "Rome"]')["results"]) == 2
    assert "No city could be compared" in mcp.refusal("compare_weather", cities=["Qqqqzz", ""])


@pytest.mark.parametrize("provider", ["open-meteo", "met-norway"])
def test_an_hours_rain_is_in_the_row_of_that_hour(mcp, clock, sky, upstreams, provider):
    clock("2026-12-25T12:00Z")
    sky({"2026-12-25T17:00Z": rain(4)})
    upstreams["open_meteo_forecast"].fault = "html" if provider == "met-norway" else None
    answer = mcp.answer("get_forecast", city="London", start="today", time_of_day="16-19")
    assert answer["source"]["provider"] == provider
    assert [hour["precipitation"] for hour in answer["hourly"]] == [0, 4, 0]
    assert ["rain" in hour["conditions"] for hour in answer["hourly"]] == [False, True, False]


def test_brief_fog_leaves_a_clear_day_and_midnight_is_never_sunny(mcp, clock, sky):
    clock("2026-12-25T00:05Z")
    sky({"2026-12-25T06:00Z": {"code": 45}, "2026-12-25T07:00Z": {"code": 45}})
    answer = mcp.answer("get_weather", city="London")
    (day,) = answer["daily"]
    assert (day["condition_code"], day["conditions"]) == ("clear", "Clear, with fog for 2 hours")
    assert (answer["current"]["conditions"], answer["current"]["is_day"]) == ("Clear", False)


@pytest.mark.parametrize(
    ("city", "now", "expected"),
    [
        ("78.22,15.63", "2026-06-21T12:00Z", {"daylight": "midnight_sun"}),
        ("89.9,0", "2026-04-10T12:00Z", {"daylight": "midnight_sun"}),
        # Almanacs give 08:05 and 15:56 for London, and 02:55 and 00:03 for Reykjavík.
        (
            "London",
            "2026-12-25T12:00Z",
            {"sunrise": "2026-12-25T08:0", "sunset": "2026-12-25T15:5"},
        ),
        (
            "Reykjavik",
            "2026-06-21T12:00Z",
            {"sunrise": "2026-06-21T02:5", "sunset": "2026-06-22T00:0"},
        ),
    ],
)
def test_the_sun(mcp, clock, city, now, expected):
    clock(now)
    (day,) = mcp.answer("get_forecast", city=city, start="today")["daily"]
    assert {
        name: day[name][:15] for name in ("sunrise", "sunset", "daylight") if name in day
    } == expected


def test_nulls_and_unknown_codes_are_left_out_and_mark_the_totals(mcp, clock, sky):
    clock("2026-12-25T12:00Z")
    sky(
        {"2026-12-25T15:00Z": {"precipitation": None, "temperature": None, "code": 42}},
        uv_index=None,
    )
    answer = mcp.answer("get_forecast", city="London", days=2, time_of_day=15)
    assert (
        not {"precipitation", "temperature", "conditions", "uv_index"} & answer["hourly"][0].keys()
    )
    assert [day.get("incomplete") for day in answer["daily"]] == [True, None]
    assert "incomplete" in answer["summary"]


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
    assert (
        "10.5 mm of precipitation; no snow. Wettest: November 2026 (7.5 mm)." in answer["summary"]
    )


def test_the_sea_inland_is_not_covered(mcp):
    assert "not covered" in mcp.refusal("get_marine", city="Madrid")


@pytest.mark.parametrize(
    ("city", "gusts", "status", "asked"),
    [
        ("Miami", 10, "none", "nws"),
        ("Bergen", 80, "active", "met_norway"),
        ("61.1,8.5", 10, "none", "met_norway"),
        ("48.85,2.35", 80, "active", "meteoalarm"),
        ("Stockholm", 10, "none", "meteoalarm"),
        ("Mariehamn", 10, "none", "meteoalarm"),
        ("Toronto", 80, "active", "eccc"),
        ("43.65,-79.38", 10, "none", "eccc"),
        ("35,-40", 80, "not_covered", "nws"),  # The open sea.
        ("35.68,139.69", 80, "not_covered", None),
        ("Mumbai", 80, "not_covered", None),
    ],
)
def test_alerts_tell_none_from_not_covered(mcp, sky, upstreams, city, gusts, status, asked):
    sky(gusts=gusts)
    assert mcp.answer("get_alerts", city=city)["status"] == status
    services = ("nws", "met_norway", "meteoalarm", "eccc")
    assert [name for name in services if upstreams[name].calls] == ([asked] if asked else [])


def test_a_failed_alert_source_is_an_error_even_after_an_all_clear(mcp, sky, clock, upstreams):
    clock("2026-12-25T12:00Z")
    sky(gusts=10)
    assert mcp.answer("get_alerts", city="Miami")["status"] == "none"
    clock("2026-12-25T12:03Z")
    upstreams["nws"].fault = "html"
    assert "source failed" in mcp.refusal("get_alerts", city="Miami")


def test_resources_and_prompts(mcp, sky):
    sky(temperature=3.5)
    (content,) = mcp.rpc("resources/read", {"uri": "weather://current/S%C3%A3o%20Paulo"}).json()[
        "result"
    ]["contents"]
    assert content["text"].startswith("São Paulo, Brazil: clear, 3.5°C")
    assert "CC BY 4.0" in mcp.rpc("resources/read", {"uri": "weather://sources"}).text
    for name, arguments, words in [
        ("daily_briefing", {"city": "Oslo"}, '{"city": "Oslo"}'),
        (
            "trip_plan",
            {"city": "Oslo", "days": "4"},
            'get_forecast with {"city": "Oslo", "days": 4}',
        ),
    ]:
        (message,) = mcp.rpc("prompts/get", {"name": name, "arguments": arguments}).json()[
            "result"
        ]["messages"]
        assert words in message["content"]["text"]
