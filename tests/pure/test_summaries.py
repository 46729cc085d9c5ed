"""What a summary says about the weather. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.answers import OfflineTools
from tests.harness.weather import rain
from tools.weather.sources.simulated_weather import Hour


@pytest.fixture
def offline(clock):
    clock("2026-12-25T11:20Z")
    return OfflineTools()


@pytest.mark.parametrize(
    ("wet_hours", "words"),
    [
        (range(8, 14), "rain until 14:00, about 2 mm, then dry."),
        ([*range(8, 14), 18], "rain until 14:00, and again from 18:00 to 19:00, about 2 mm"),
        (range(20, 24), "dry until 20:00, then rain until midnight, about 2 mm."),
    ],
)
def test_when_the_rain_stops_in_dublin(offline, wet_hours, words):
    offline.sky({f"2026-12-25T{hour:02}:00Z": rain(0.5) for hour in wet_hours})
    assert words in offline.answer("get_weather", city="Dublin")["summary"]


@pytest.mark.parametrize(
    ("coldest", "words"),
    [
        (-2.5, "-3 to 10°C, with frost from Saturday 05:00."),
        (1.5, "2 to 10°C, with ground frost or ice possible."),
    ],
)
def test_frost_tonight_in_leeds(offline, coldest, words):
    offline.sky(
        {"2026-12-26T05:00Z": {"temperature": coldest}, "2026-12-26T06:00Z": {"temperature": -9}}
    )
    answer = offline.answer("get_forecast", city="Leeds", start="tonight")
    assert len(answer["hourly"]) == 12
    assert answer["totals"]["temperature_min"] == coldest
    assert f" {words} Down to -9°C before sunrise" in answer["summary"]


def test_snow_in_zermatt_over_five_days(offline):
    snow = {"code": 73, "precipitation": 5, "snowfall": 3.5}
    offline.sky({f"2026-12-{day}T12:00Z": snow for day in (25, 27, 29, 30)})
    answer = offline.answer("get_forecast", city="Zermatt", days=5)
    assert "Snow on Friday, Sunday and Tuesday, about 11 cm altogether" in answer["summary"]
    assert answer["totals"]["snowfall"] == 10.5


def test_the_driest_day_next_week_in_berlin(offline):
    days = [
        "2026-12-28",
        "2026-12-29",
        "2026-12-30",
        "2026-12-31",
        "2027-01-01",
        "2027-01-02",
        "2027-01-03",
    ]
    offline.sky(
        {
            f"{day}T10:00Z": rain(amount)
            for day, amount in zip(days, (3, 2, 5, 0.4, 1, 6, 2), strict=True)
        }
    )
    answer = offline.answer("get_forecast", city="Berlin", start="next week")
    assert [day["date"] for day in answer["daily"]] == days
    assert "wettest on Saturday (6 mm); driest on Thursday (0.4 mm)." in answer["summary"]


def test_gusts_at_a_point_at_2pm(offline):
    offline.sky({"2026-12-25T13:00Z": {"gusts": 92}, "2026-12-25T14:00Z": {"gusts": 120}})
    answer = offline.answer("get_forecast", city="46.56,7.96", start="today", time_of_day="2pm")
    assert "gusts to 92 km/h" in answer["summary"]


def test_uv_in_sydney_tomorrow(offline):
    offline.sky({"2026-12-26T02:00Z": {"uv_index": 11.5}, "2026-12-26T14:00Z": {"uv_index": 13}})
    answer = offline.answer("get_forecast", city="Sydney", start="tomorrow")
    assert "UV up to 12, and 3 or more from 13:00 to 14:00." in answer["summary"]
    assert answer["totals"]["uv_index_max"] == 11.5


def test_a_days_wind_direction_is_where_most_of_its_air_came_from(offline):
    offline.weather = lambda _, __, at: [
        Hour(wind_direction=350, wind_speed=30),
        Hour(wind_direction=10, wind_speed=30),
        Hour(wind_direction=180, wind_speed=2),
        Hour(wind_direction=180, wind_speed=2),
    ][at // 3600 % 4]
    answer = offline.answer("get_forecast", city="Leeds", start="tomorrow", time_of_day="all")
    assert [hour["wind_direction"] for hour in answer["hourly"][:3]] == [350, 10, 180]
    assert answer["daily"][0]["wind_direction"] == 0
    assert "from the N," in answer["summary"]


def test_last_weeks_rain_in_bristol(offline):
    offline.sky(
        {
            "2026-12-13T23:00Z": rain(50),
            "2026-12-14T00:00Z": rain(2.5),
            "2026-12-20T23:00Z": rain(4),
            "2026-12-21T00:00Z": rain(50),
        }
    )
    answer = offline.answer("get_weather_history", city="Bristol", start="last week")
    assert [day["precipitation"] for day in answer["daily"]] == [2.5, 0, 0, 0, 0, 0, 4]
    assert "Rain on Monday and Sunday, about 7 mm altogether" in answer["summary"]
    assert answer["totals"]["precipitation"] == 6.5
