"""Each question takes one call, and the answer leaves no sums to do. It is Friday 25 December."""

import pytest

from tests.harness.weather import rain
from tools.weather.sources.simulated_weather import Hour


@pytest.fixture(autouse=True)
def christmas_morning(clock):
    clock("2026-12-25T09:20Z")


def test_rain_at_5pm_tomorrow_in_london(mcp, sky):
    sky({"2026-12-26T16:00Z": rain(1), "2026-12-26T17:00Z": rain(4, probability=85)})
    answer = mcp.answer("get_forecast", city="London", start="tomorrow", time_of_day="5pm")
    (hour,) = answer["hourly"]
    assert (hour["time"], hour["precipitation"], hour["conditions"]) == (
        "2026-12-26T17:00+00:00",
        4,
        "Moderate rain",
    )
    assert "Saturday 26 December, 17:00-18:00" in answer["summary"]
    assert "4 mm of precipitation (chance up to 85%)" in answer["summary"]


def test_the_weekend_in_portland_maine(mcp, sky):
    # The first is still Friday there, and the last still Sunday.
    sky(
        {
            "2026-12-26T04:00Z": rain(9),
            "2026-12-26T05:00Z": rain(1.5),
            "2026-12-28T04:00Z": rain(2, temperature=12),
        }
    )
    answer = mcp.answer("get_forecast", city="Portland, Maine", start="weekend")
    assert [(day["weekday"], day["precipitation"]) for day in answer["daily"]] == [
        ("Saturday", 1.5),
        ("Sunday", 2),
    ]
    assert "10 to 12°C" in answer["summary"]
    assert "3.5 mm" in answer["summary"]


@pytest.mark.parametrize(
    ("coldest", "words"), [(-2.5, "with frost"), (1.5, "with ground frost or ice possible")]
)
def test_frost_tonight_in_leeds(mcp, sky, coldest, words):
    sky({"2026-12-26T05:00Z": {"temperature": coldest}, "2026-12-26T06:00Z": {"temperature": -9}})
    answer = mcp.answer("get_forecast", city="Leeds", start="tonight")
    assert len(answer["hourly"]) == 12
    assert f"{coldest} to 10°C (feels like 8°C) {words}" in answer["summary"]


@pytest.mark.parametrize(
    ("wet_hours", "words"),
    [
        (range(8, 14), "The rain stops at 14:00."),
        ([*range(8, 14), 18], "The rain stops at 14:00. More comes at 18:00."),
        (range(20, 24), "The rain starts at 20:00 and stops at 00:00 on Saturday."),
    ],
)
def test_when_the_rain_stops_in_dublin(mcp, sky, wet_hours, words):
    sky({f"2026-12-25T{hour:02}:00Z": rain(0.5) for hour in wet_hours})
    assert words in mcp.answer("get_weather", city="Dublin")["summary"]


def test_snow_in_zermatt_over_five_days(mcp, sky):
    snow = {"code": 73, "precipitation": 5, "snowfall": 3.5}
    sky({f"2026-12-{day}T12:00Z": snow for day in (25, 27, 29, 30)})
    assert "10.5 cm of snow" in mcp.answer("get_forecast", city="Zermatt", days=5)["summary"]


def test_the_driest_day_next_week_in_berlin(mcp, sky):
    days = [
        "2026-12-28",
        "2026-12-29",
        "2026-12-30",
        "2026-12-31",
        "2027-01-01",
        "2027-01-02",
        "2027-01-03",
    ]
    sky(
        {
            f"{day}T10:00Z": rain(amount)
            for day, amount in zip(days, (3, 2, 5, 0.4, 1, 6, 2), strict=True)
        }
    )
    answer = mcp.answer("get_forecast", city="Berlin", start="next week")
    assert [day["date"] for day in answer["daily"]] == days
    assert "Driest: Thursday 31 December (0.4 mm)" in answer["summary"]


def test_gusts_at_a_point_at_2pm(mcp, sky):
    sky({"2026-12-25T13:00Z": {"gusts": 92}, "2026-12-25T14:00Z": {"gusts": 120}})
    answer = mcp.answer("get_forecast", city="46.56,7.96", start="today", time_of_day="2pm")
    assert "gusts up to 92 km/h" in answer["summary"]


def test_how_chicago_feels_in_fahrenheit(mcp, sky):
    sky(temperature=-5, apparent_temperature=-15, wind_speed=16.1, pressure=1015.9)
    answer = mcp.answer("get_weather", city="Chicago", units="fahrenheit")
    assert "23°F, feels like 5°F" in answer["summary"]
    assert (answer["current"]["wind_speed"], answer["current"]["pressure"]) == (10, 30)
    assert list(answer["units"].values()) == ["°F", "mph", "in", "in", "inHg"]


def test_uv_in_sydney_tomorrow(mcp, sky):
    sky({"2026-12-26T02:00Z": {"uv_index": 11.5}, "2026-12-26T14:00Z": {"uv_index": 13}})
    assert (
        "UV index up to 11.5"
        in mcp.answer("get_forecast", city="Sydney", start="tomorrow")["summary"]
    )


def test_sunset_in_tromso_in_december(mcp):
    answer = mcp.answer("get_forecast", city="Tromsø")
    assert "Polar night" in answer["summary"]
    assert all(not {"sunrise", "sunset"} & day.keys() for day in answer["daily"])


def test_warmest_on_sunday_of_three_cities_and_a_bad_one(mcp, upstreams):
    by_latitude = {37: 18, 44: 13, 38: 19.5}
    sunday_noon = 1798372800
    upstreams.state["sky"] = lambda latitude, longitude, at: Hour(
        temperature=by_latitude[round(latitude)] if at == sunday_noon else 5
    )
    answer = mcp.answer(
        "compare_weather", cities=["Malaga", "Nice", "Qqqqzz", "Palermo"], start="Sunday"
    )
    assert [result.get("temperature_max") for result in answer["results"]] == [18, 13, None, 19.5]
    assert "not found" in answer["results"][2]["error"]
    assert (
        "Warmest first: Palermo, Sicilia, Italy (19.5°C); Málaga, Andalucía, Spain (18°C); Nice"
        in answer["summary"]
    )


def test_last_weeks_rain_in_bristol(mcp, sky):
    sky(
        {
            "2026-12-13T23:00Z": rain(50),
            "2026-12-14T00:00Z": rain(2.5),
            "2026-12-20T23:00Z": rain(4),
            "2026-12-21T00:00Z": rain(50),
        }
    )
    answer = mcp.answer("get_weather_history", city="Bristol", start="last week")
    assert [day["precipitation"] for day in answer["daily"]] == [2.5, 0, 0, 0, 0, 0, 4]
    assert "6.5 mm of precipitation" in answer["summary"]


def test_snow_in_vienna_last_christmas(mcp, sky):
    snow = {"code": 71, "precipitation": 2, "snowfall": 1.4}
    sky({"2025-12-24T23:00Z": snow, "2025-12-25T09:00Z": snow, "2025-12-25T23:00Z": snow})
    summary = mcp.answer("get_weather_history", city="Vienna", start="2025-12-25")["summary"]
    assert "Thursday 25 December 2025" in summary
    assert "2.8 cm of snow" in summary


def test_kyoto_in_april(mcp, sky, upstreams):
    warm_and_wet = {
        f"{year}-04-{day}T03:00Z": rain(year - 2010, temperature=40)
        for year in range(2016, 2026)
        for day in (10, 20, 30)
    }
    sky(warm_and_wet)
    answer = mcp.answer("get_climate", city="Kyoto", month="April")
    # Three days of thirty reach 40 and the rest 10. Each of the three has 6 to 15 mm, by the year.
    assert (
        "2016 to 2025: April has highs of 13°C and lows of 10°C, "
        "with 31.5 mm of precipitation over 3 wet days" in answer["summary"]
    )
    whole_year = mcp.answer("get_climate", city="Kyoto")
    assert "warmest in April" in whole_year["summary"]
    assert (len(whole_year["monthly"]), len(upstreams["open_meteo_archive"].calls)) == (12, 1)


def test_delhis_air(mcp, upstreams):
    upstreams.state["values"] = {"us_aqi": 201, "european_aqi": 100, "pm2_5": 151.5}
    answer = mcp.answer("get_air_quality", city="Delhi")
    assert "US AQI 201 (very unhealthy), European AQI 100 (very poor)" in answer["summary"]
    assert (answer["current"]["pm2_5"], len(answer["daily"])) == (151.5, 3)
    assert "pollen" not in answer["current"]


def test_waves_at_biarritz(mcp, upstreams):
    upstreams.state["values"] = {"wave_height": 3.05, "wave_direction": 310, "wave_period": 12}
    assert (
        "waves of 3.05 m from the NW every 12 s"
        in mcp.answer("get_marine", city="Biarritz")["summary"]
    )
    assert (
        mcp.answer("get_marine", city="Biarritz", units="imperial")["current"]["wave_height"] == 10
    )


def test_warnings_for_miami(mcp, sky):
    sky(gusts=80)
    answer = mcp.answer("get_alerts", city="Miami")
    assert answer["status"] == "active"
    assert "1 active alert: Wind Advisory until Friday 25 December 10:00" in answer["summary"]


def test_the_springfields_of_the_us(mcp):
    places = mcp.answer("find_place", query="Springfield", country="United States")["places"]
    assert [place["region"] for place in places[:3]] == ["Missouri", "Massachusetts", "Illinois"]
    assert {place["country_code"] for place in places} == {"US"}
