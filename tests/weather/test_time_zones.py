"""Each value is given at the time that it is for, in every zone and season."""

import pytest

from tools.weather.sources.simulated_weather import Hour

pytestmark = pytest.mark.once

RAIN = {"precipitation": 4, "code": 63}
DOWNPOUR = {"precipitation": 30, "code": 65, "temperature": 5}
# A place, its offset in January, and its clock at 09:00 and at 10:00 UTC.
ODD_ZONES = [
    ("Chennai", "+05:30", "14:30", "15:30"),
    ("Kathmandu", "+05:45", "14:45", "15:45"),
    ("Adelaide", "+10:30", "19:30", "20:30"),
    ("47.56,-52.71", "-03:30", "05:30", "06:30"),  # St John's
]
in_odd_zones = pytest.mark.parametrize(("city", "offset", "begins", "ends"), ODD_ZONES)


def times(rows, having="time"):
    return [row["time"] for row in rows if row.get(having)]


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
    # The second request is for the next two hours alone.
    assert ["hourly" in call.query for call in upstreams["open_meteo_forecast"].calls] == [
        True,
        False,
    ]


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


def test_a_moonrise_or_moonset_at_the_very_end_of_a_day_in_utc(mcp):
    (day,) = mcp.answer("get_sun_and_moon", city="Sucre, Bolivia", start="2027-03-10")["daily"]
    assert day["moonset"] == "2027-03-10T19:59-04:00"


def test_the_recorded_toronto_forecast(mcp, replay):
    theirs = replay(
        "open_meteo_forecast", "open-meteo-forecast/toronto-16-days.json", "2026-07-31T09:20Z"
    )["hourly"]
    rows = mcp.answer("get_forecast", city="Toronto", days=4, time_of_day="all")["hourly"]
    assert (rows[9]["time"], rows[9]["uv_index"]) == ("2026-07-31T09:00-04:00", 3.5)
    assert times(rows) == [f"{label}-04:00" for label in theirs["time"][24:120]]
    at_the_start = {
        "temperature": "temperature_2m",
        "apparent_temperature": "apparent_temperature",
        "wind_speed": "wind_speed_10m",
        "wind_direction": "wind_direction_10m",
    }
    for ours, name in at_the_start.items():
        assert [row[ours] for row in rows] == theirs[name][24:120]
    of_the_hour_before = {
        "precipitation": "precipitation",
        "precipitation_probability": "precipitation_probability",
        "wind_gusts": "wind_gusts_10m",
        "uv_index": "uv_index",
    }
    for ours, name in of_the_hour_before.items():
        assert [row[ours] for row in rows] == pytest.approx(theirs[name][25:121], abs=0.051)


@in_odd_zones
def test_rows_and_windows_have_the_true_times(mcp, sky, clock, city, offset, begins, ends):
    clock("2027-01-04T09:00Z")
    sky({"2027-01-05T09:00Z": RAIN | {"uv_index": 7}})
    asked = {"city": city, "start": "2027-01-05"}
    forecast = mcp.answer("get_forecast", **asked, time_of_day="all")
    rows, wet = forecast["hourly"], [f"2027-01-05T{begins}{offset}"]
    assert times(rows, "precipitation") == times(rows, "uv_index") == wet
    assert [time[:13] for time in times(rows)] == [f"2027-01-05T{hour:02}" for hour in range(24)]
    assert f"Dry until {begins}, then rain until {ends}," in forecast["summary"]
    assert "incomplete" not in forecast["totals"]

    before, after = mcp.answer("find_weather_window", **asked, max_precipitation=0)["windows"]
    assert (before["end"][11:16], after["start"][11:16]) == (begins, ends)

    clock("2027-01-20T09:00Z")
    past = mcp.answer("get_weather_history", **asked, interval="hour")
    assert times(past["hourly"], "precipitation") == wet
    assert times(past["hourly"]) == times(rows)


@in_odd_zones
def test_a_time_is_the_hour_that_holds_it(mcp, sky, clock, city, offset, begins, ends):
    clock("2027-01-04T09:00Z")
    sky({"2027-01-05T09:00Z": RAIN})
    for asked in (
        {"start": f"2027-01-05T{begins}"},
        {"start": f"2027-01-05T{ends[:2]}:00"},
        {"start": f"2027-01-05T{ends[:2]}:10"},
        {"start": f"2027-01-05T{begins}", "end": f"2027-01-05T{ends}"},
        {"start": "2027-01-05", "time_of_day": ends[:2]},
        {"start": "2027-01-05", "time_of_day": begins},
        {"start": "2027-01-05", "time_of_day": f"{begins}-{ends}"},
    ):
        answer = mcp.answer("get_forecast", city=city, **asked)
        assert times(answer["hourly"]) == [answer["totals"]["start"]]
        assert answer["totals"]["precipitation"] == 4
        assert f"5 January, {begins}-{ends}." in answer["summary"]
    daily = mcp.answer("get_forecast", city=city, start="2027-01-05", days=2, time_of_day=ends[:2])
    assert f"6 January, {begins}-{ends}." in daily["summary"]


@pytest.mark.parametrize(
    ("now", "this_hour", "the_one_before"),
    [
        ("2027-01-05T14:40", "2027-01-05T14:30", "2027-01-05T13:30"),
        ("2027-01-05T15:10", "2027-01-05T14:30", "2027-01-05T13:30"),
        ("2027-01-05T23:50", "2027-01-05T23:30", "2027-01-05T22:30"),
        ("2027-01-06T00:10", "2027-01-05T23:30", "2027-01-05T22:30"),
        ("2027-01-06T00:40", "2027-01-06T00:30", "2027-01-05T23:30"),
    ],
)
def test_now_is_the_hour_under_way(mcp, sky, clock, now, this_hour, the_one_before):
    clock(f"{now}+05:30")
    this_hour += "+05:30"
    sky({this_hour: RAIN})
    hours = mcp.answer("get_weather", city="Chennai", detail="full")["hourly"]
    assert (hours[0]["time"], hours[0]["precipitation"], len(hours)) == (this_hour, 4, 24)
    ahead = mcp.answer("get_forecast", city="Chennai", start="next 3 hours")
    assert (ahead["hourly"][0]["time"], len(ahead["hourly"])) == (this_hour, 3)
    assert ahead["totals"]["precipitation"] == 4
    assert mcp.answer("find_weather_window", city="Chennai", start="now")["windows"][0][
        "start"
    ] == (this_hour)
    past = mcp.answer("get_weather_history", city="Chennai", start="last 3 hours", interval="hour")
    assert (past["hourly"][-1]["time"][:16], len(past["hourly"])) == (the_one_before, 3)
    assert past["totals"]["precipitation"] == 0
    for start in ("today", "now"):
        totals = mcp.answer("get_forecast", city="Chennai", start=start)["totals"]
        assert (totals["start"], totals["precipitation"]) == (this_hour, 4)


def test_the_air_and_the_sea_have_the_true_times(mcp, sky, clock):
    clock("2027-01-04T09:10Z")
    sky({"2027-01-05T09:00Z": {"wind_speed": 94}})
    asked = {"city": "Chennai", "start": "tomorrow", "time_of_day": "all"}
    air, sea = mcp.answer("get_air_quality", **asked), mcp.answer("get_marine", **asked)
    cleanest = min(air["hourly"], key=lambda row: row["us_aqi"])
    roughest = max(sea["hourly"], key=lambda row: row["wave_height"])
    assert cleanest["time"] == roughest["time"] == "2027-01-05T14:30+05:30"
    assert air["current"]["time"] == "2027-01-04T14:30+05:30"


def test_a_clock_change_of_half_an_hour(mcp, sky, clock):
    clock("2026-10-02T01:00Z")  # Lord Howe Island goes from +10:30 to +11:00 on the 4th.
    sky({"2026-10-03T03:00Z": RAIN, "2026-10-04T03:00Z": RAIN})
    answer = mcp.answer(
        "get_forecast", city="-31.55,159.08", start="tomorrow", days=2, time_of_day="all"
    )
    wet = ["2026-10-03T13:30+10:30", "2026-10-04T14:00+11:00"]
    assert times(answer["hourly"], "precipitation") == wet
    assert [day["precipitation"] for day in answer["daily"]] == [4, 4]


@pytest.mark.parametrize(
    "asked",
    [{"start": "2027-01-05"}, {"start": "2027-01-05T15:00"}, {"time_of_day": "14-17", "days": 1}],
)
def test_places_are_ranked_whatever_their_offsets(mcp, clock, asked):
    clock("2027-01-04T03:00Z")
    answer = mcp.answer("compare_weather", cities=["Chennai", "Kathmandu", "London"], **asked)
    assert "Warmest" in answer["summary"]
    assert "ranked over" not in answer["summary"]


def test_the_seas_days_are_local_days_after_a_clock_change(mcp, sky, clock):
    clock("2027-03-26T12:00Z")
    sky({"2027-03-30T00:00+02:00": {"wind_speed": 90}})
    days = mcp.answer("get_marine", city="Biarritz", start="2027-03-29", days=2)["daily"]
    assert [day["wave_height_max"] for day in days] == [1.74, 7.5]


@pytest.mark.parametrize("now", ["2026-12-25T12:00Z", "2026-09-25T12:00Z"])
@pytest.mark.parametrize(
    ("city", "last_hour", "first_hour"),
    [
        ("London", "2026-06-30T23:00+01:00", "2026-07-01T00:00+01:00"),
        ("Adelaide", "2026-06-30T23:30+09:30", "2026-07-01T00:30+09:30"),
    ],
)
def test_months_are_sums_of_the_local_days(mcp, sky, clock, now, city, last_hour, first_hour):
    clock(now)
    sky({last_hour: RAIN | {"temperature": -2}, first_hour: DOWNPOUR})
    asked = {"city": city, "start": "2026-06-30", "end": "2026-07-01"}
    for interval, rows in (("day", "daily"), ("month", "monthly")):
        found = mcp.answer("get_weather_history", **asked, interval=interval)[rows]
        assert [(row["precipitation"], row["temperature_min"]) for row in found] == [
            (4, -2),
            (30, 5),
        ]


def test_this_month_has_the_hours_that_the_archive_lacks_as_its_days_do(mcp, sky, clock):
    clock("2027-01-04T05:00+09:00")  # The archive ends with today's date in UTC, the 3rd.
    sky({"2027-01-03T23:00+09:00": RAIN})
    asked = {"city": "Tokyo", "start": "2026-12-30", "end": "2027-01-03"}
    answer = mcp.answer("get_weather_history", **asked, interval="month")
    assert [month["precipitation"] for month in answer["monthly"]] == [0, 4]
    assert "1 wet day in 5." in answer["summary"]
    assert "Wettest" not in answer["summary"]  # Only one month had any rain.


def test_the_climate_is_of_local_days_too(mcp, upstreams, clock):
    clock("2026-12-25T12:00Z")
    wet = 1_751_324_400  # 2025-07-01T00:00+01:00
    dry, downpour = Hour(), Hour(**DOWNPOUR)
    upstreams.state["sky"] = lambda _, __, at: downpour if at == wet else dry
    months = mcp.answer("get_climate", city="London")["monthly"]
    assert [(row["precipitation"], row["temperature_min"]) for row in months[5:7]] == [
        (0, 10),
        (3, 5),
    ]


@pytest.mark.parametrize("midnight", ["2027-01-02T00:00", "2027-01-02 00:00:00"])
@pytest.mark.parametrize(
    ("city", "start", "end"),
    [
        ("Biarritz", "2027-01-02T00:00+01:00", "2027-01-02T01:00+01:00"),
        ("Chennai", "2027-01-01T23:30+05:30", "2027-01-02T00:30+05:30"),
    ],
)
def test_midnight_is_an_hour_like_any_other(mcp, clock, midnight, city, start, end):
    clock("2026-12-31T12:00Z")
    for tool in ("get_forecast", "get_air_quality", "get_marine"):
        assert times(mcp.answer(tool, city=city, start=midnight)["hourly"]) == [start]
    for asked in ({"start": midnight}, {"dates": [midnight, midnight]}):
        totals = mcp.answer("compare_weather", cities=[city, "Oslo"], **asked)["results"][0][
            "totals"
        ]
        assert (totals["start"], totals["end"]) == (start, end)
    clock("2027-01-20T12:00Z")
    totals = mcp.answer("get_weather_history", city=city, start=midnight)["totals"]
    assert (totals["start"], totals["end"]) == (start, end)


def test_history_that_ends_at_midnight_leaves_that_date_out(mcp, clock):
    clock("2027-01-20T12:00Z")
    asked = {"start": "2027-01-01", "end": "2027-01-03T00:00"}
    for city in ("Oslo", "Chennai"):
        days = mcp.answer("get_weather_history", city=city, **asked)["daily"]
        assert [day["date"] for day in days] == ["2027-01-01", "2027-01-02"]
