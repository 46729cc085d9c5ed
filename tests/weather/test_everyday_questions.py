"""Model-written questions, each asked as a model would from the instructions and the tool list.

It is Friday 25 December, 11:20 UTC. Weather is set in UTC, and the summary must hold the answer by
the place's own clock. Times of the sun are from NOAA's equations, worked out apart from the code.
"""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import meteoalarm
from tests.harness.weather import frosts_between, rain
from tools.weather.sources.simulated_weather import Hour
from weathermcp.simulation.host import Response


@pytest.fixture(autouse=True)
def friday_at_11(clock):
    clock("2026-12-25T11:20Z")


def snow(centimetres):
    return {"snowfall": centimetres, "precipitation": centimetres, "code": 73, "temperature": -3}


def hours(first, count, **weather):
    start = datetime.fromisoformat(first)
    return {(start + timedelta(hours=n)).isoformat(): weather for n in range(count)}


@pytest.fixture
def skies(upstreams):
    """`skies({41.9: {...}})` gives each place, by its latitude, hours of its own as `sky` does."""

    def arrange(by_latitude):
        def weather(latitude, longitude, instant):
            special = by_latitude.get(round(latitude, 1), {})
            at = {datetime.fromisoformat(start).timestamp(): special[start] for start in special}
            return Hour(**at.get(instant, {}))

        upstreams.state["sky"] = weather

    return arrange


@pytest.fixture
def says(mcp):
    """Makes one call, checks that its summary holds every phrase, and gives the answer."""

    def ask(tool, phrases, /, **arguments):
        answer = mcp.answer(tool, **arguments)
        assert [each for each in phrases if each not in answer["summary"]] == [], answer["summary"]
        return answer

    return ask


def minutes_off(summary, before, expected):
    """How far the time that follows those words is from the expected one."""
    hour, minute = re.search(rf"{before}(\d\d):(\d\d)", summary).groups()
    return abs(60 * (int(hour) - int(expected[:2])) + int(minute) - int(expected[3:]))


def test_icy_roads_at_7_on_monday_in_leeds(says, sky):
    sky({"2026-12-28T03:00Z": {"temperature": -2}}, temperature=4)
    words = ["Monday 28 December, 07:00-08:00", "ice possible", "no data on road surfaces"]
    says("get_forecast", words, city="Leeds", start="monday", time_of_day="7am")


def test_warmer_than_yesterday_in_chicago(says, sky):
    sky(hours("2026-12-24T10:00Z", 3, temperature=6.5))
    answer = says("get_weather", ["3.5°C warmer than this time yesterday"], city="Chicago")
    assert answer["current"]["temperature_change_24h"] == 3.5


def test_a_british_postcode(says, sky):
    sky(temperature=7)
    says("get_weather", ["London, England, United Kingdom: clear, 7°C"], city="SW1A 1AA")


def test_rain_in_brooklyn_tonight(says, sky):
    # 17:00 is before tonight, and 21:00 and 22:00 are in it.
    sky({"2026-12-25T22:00Z": rain(9), **hours("2026-12-26T02:00Z", 2, **rain(1.5))})
    words = ["Brooklyn, New York", "3 mm of precipitation", "Friday 21:00-23:00"]
    says("get_forecast", words, city="Brooklyn", start="tonight")


def test_a_party_in_central_park(says, sky):
    sky({"2026-12-27T18:00Z": rain(5), "2026-12-27T21:00Z": rain(5)})  # 13:00 and 16:00.
    words = ["Central Park, New York", "Sunday 27 December, 14:00-16:00", "no precipitation;"]
    answer = says("get_forecast", words, city="Central Park", start="sunday", time_of_day="2-4pm")
    assert answer["place"]["kind"] == "park"


def test_camping_from_friday_evening_to_sunday(says, sky):
    # Friday's 17:00 and 18:00, and the last hour of Sunday and the first of Monday.
    wet = {"25T22": 8, "25T23": 2, "28T04": 3.5, "28T05": 16}
    sky({f"2026-12-{hour}:00Z": rain(wet[hour]) for hour in wet})
    words = ["Friday 25 December 18:00 to Sunday 27 December", "5.5 mm of precipitation"]
    says("get_forecast", words, city="Asheville", start="friday evening", end="sunday")


def test_what_to_pack_for_three_cities(says, skies):
    skies(
        {
            41.9: {"2026-12-29T12:00Z": {"temperature": 17}, "2026-12-30T12:00Z": rain(30)},
            43.8: {"2026-12-30T12:00Z": rain(6)},
            45.4: {"2027-01-01T05:00Z": {"temperature": -1}},
        }
    )
    says(
        "compare_weather",
        ["The whole trip: -1 to 17°C; wet in Florence.", "Wednesday 30 December: ", "6 mm"],
        cities=["Rome", "Florence", "Venice"],
        dates=["monday/tuesday", "wednesday", "thursday/friday"],
    )


def test_snow_during_a_layover(says, sky):
    sky({"2026-12-26T21:00Z": snow(2), "2026-12-26T15:00Z": snow(7)})
    words = ["O'Hare International Airport", "Saturday 26 December, 15:00-16:00", "2 cm of snow"]
    says("get_forecast", words, city="ORD", start="tomorrow", time_of_day="3pm")


def test_fog_at_heathrow(says, sky):
    sky(code=45)
    says("get_weather", ["London Heathrow Airport, England, United Kingdom: fog"], city="Heathrow")


def test_bali_next_week(says, sky):
    sky({"2026-12-29T06:00Z": rain(12), "2027-01-02T06:00Z": rain(3)}, temperature=29)
    words = ["Indonesia, Monday 28 December to Sunday 3 January: 2 wet days and 5 dry", "15 mm"]
    assert "snow" not in says("get_forecast", words, city="Bali", start="next week")["summary"]


def test_the_sunniest_of_three(says, skies):
    sunny = {38.7: 3, 36.7: 7, 43.7: 5}
    skies({at: hours("2026-12-27T09:00Z", sunny[at], sunshine=3600) for at in sunny})
    says(
        "compare_weather",
        ["Sunniest first: Málaga (7 h); Nice (5 h); Lisbon (3 h)."],
        cities=["Lisbon", "Malaga", "Nice"],
        start="weekend",
        include=["sunshine"],
    )


def test_skiing_in_georgia(says, sky):
    sky(hours("2026-12-30T00:00Z", 10, **snow(2)), temperature=-6, snow_depth=0.8)
    words = ["Gudauri, Mtskheta-Mtianeti, Georgia", "20 cm of snow", "-6 to -3°C", "depth 80 cm"]
    says("get_forecast", words, city="Gudauri, Georgia", start="next week", include=["snow_depth"])


def test_disney_world_on_new_years_eve(says, sky):
    sky({"2027-01-01T04:00Z": rain(2)}, temperature=20)
    words = ["Disney World", "Florida", "Thursday 31 December", "Wet hours: 23:00-24:00"]
    says("get_forecast", words, city="Disney World", start="2026-12-31")


def test_dates_that_run_past_the_forecast(says, sky):
    sky(temperature=8)
    words = [
        "Tuesday 5 January to Saturday 9 January",
        "Typical of Sunday 10 January to Thursday 14 January, and not a forecast: 8°C",
    ]
    says("get_forecast", words, city="Tokyo", start="2027-01-05", end="2027-01-14")


def test_the_summit_of_ben_nevis(says, sky, upstreams):
    sky(temperature=6)  # The simulator's air cools by 6.5°C a kilometre.
    answer = says("get_forecast", ["-2.7°C", "1345 m"], city="Ben Nevis", start="tomorrow")
    assert (answer["place"]["kind"], answer["place"]["elevation_m"]) == ("mountain", 1345)
    assert upstreams["open_meteo_forecast"].calls[0].query["elevation"] == "1345"


def test_3000_metres_above_zermatt(says, sky):
    sky(temperature=10)
    words = ["Sunday 27 December", "-9.5°C", "3000 m"]
    says("get_forecast", words, city="Zermatt", start="sunday", elevation_m=3000)


def test_snow_in_the_last_48_hours(says, sky):
    fell = {"23T10": 40, "23T11": 4, "24T20": 6, "25T10": 1.5, "25T11": 20}
    sky({f"2026-12-{hour}:00Z": snow(fell[hour]) for hour in fell})
    words = ["Utah", "Wednesday 23 December 2026 04:00 to Friday 25 December", "11.5 cm of snow"]
    says("get_weather_history", words, city="Park City", start="last 48 hours")


def test_surf_and_wind_at_dawn(says, sky):
    # The simulator's waves are 0.3 m, and 0.08 m more for each km/h of wind.
    sky({"2026-12-26T14:00Z": {"wind_speed": 10, "wind_direction": 45}})
    dawn = {"city": "Huntington Beach", "start": "tomorrow", "time_of_day": "6"}
    says("get_marine", ["Saturday 26 December, 06:00-07:00", "waves of 1.1 m"], **dawn)
    says("get_forecast", ["10 km/h from the NE"], **dawn)


def test_high_tide_in_brighton(says):
    answer = says("get_marine", ["Brighton, England", "not for navigation"], city="Brighton")
    # The simulator's sea is highest when its angle, plus the longitude, is a whole turn.
    period, now = 12.42 * 3600, datetime(2026, 12, 25, 11, 20, tzinfo=UTC).timestamp()
    turns = answer["place"]["longitude"] / 6.283185
    high = datetime.fromtimestamp(now + (-(now / period + turns) % 1) * period, UTC)
    assert minutes_off(answer["summary"], "high on Friday 25 December ", f"{high:%H:%M}") <= 5


def test_when_gusts_allow_a_drone(says, sky):
    sky(hours("2026-12-26T16:00Z", 3, gusts=32), gusts=33)  # 19.9 and 20.5 mph.
    limits = {"max_wind_gusts": 20, "wind_unit": "mph", "daylight_only": True}
    words = ["1 window: Saturday 26 December, 10:00-13:00"]
    says("find_weather_window", words, city="Austin", start="tomorrow", **limits)


def test_soil_and_a_spray_window(says, sky, upstreams):
    sky(hours("2026-12-28T13:00Z", 4, wind_speed=9))
    upstreams.state["values"] = {"soil_temperature_6cm": 4.5}
    monday = {"city": "Lincoln, Nebraska", "start": "monday"}
    says("get_forecast", ["soil temperature 4.5°C"], include=["soil_temperature"], **monday)
    words = ["Monday 28 December, 07:00-11:00"]
    says("find_weather_window", words, max_wind_speed=16, max_precipitation=0, **monday)


def test_the_last_frost_in_portland_maine(says, upstreams):
    # 03:00 UTC on 3 May is still 2 May there.
    upstreams.state["sky"] = frosts_between((10, 11), (5, 3))
    answer = says("get_climate", ["Portland, Maine", "2 May"], city="Portland, Maine")
    assert answer["last_frost"] == "05-02"


def test_when_it_last_rained_in_phoenix(says, sky):
    sky({"2026-10-03T20:00Z": rain(8), "2026-11-18T02:00Z": rain(2.5)})
    words = ["The last precipitation in that time was on Tuesday 17 November 2026", "2.5 mm"]
    says("get_weather_history", words, city="Phoenix", start="last 90 days")


def test_the_air_for_a_run_in_delhi(says, upstreams):
    upstreams.state["values"] = {"us_aqi": 240}
    words = ["Saturday 26 December, 05:30-06:30", "US AQI 240 (very unhealthy)"]
    says("get_air_quality", words, city="Delhi", start="tomorrow", time_of_day="6am")


def test_a_wedding_in_june(says, upstreams):
    def three_wet_days_a_month(latitude, longitude, instant):
        when = datetime.fromtimestamp(instant, UTC)
        return Hour(precipitation=2 * (when.day in (5, 15, 25) and when.hour == 20))

    upstreams.state["sky"] = three_wet_days_a_month
    says("get_climate", ["June", "is wet is about 10%"], city="Napa", month="June")
    sun = says("get_sun_and_moon", ["Saturday 12 June 2027"], city="Napa", start="2027-06-12")
    assert minutes_off(sun["summary"], "sunset ", "20:32") <= 2


@pytest.mark.parametrize(
    ("mild_hours", "words"),
    [
        (50, "1 window: Monday 28 December 09:00 to Wednesday 30 December 11:00 (50 hours)"),
        (47, "no window"),
    ],
)
def test_48_hours_for_concrete(says, sky, mild_hours, words):
    sky(hours("2026-12-28T16:00Z", mild_hours, temperature=6), temperature=2)
    limits = {"min_hours": 48, "min_temperature": 5, "max_precipitation": 0}
    says("find_weather_window", [words], city="Calgary", start="monday", **limits)


@pytest.mark.parametrize(
    ("laramie", "words"),
    [
        (hours("2026-12-26T18:00Z", 3, **snow(4)), "Snowiest first: Laramie (12 cm); "),
        ({}, "No snow is forecast in any of them."),
    ],
)
def test_snow_along_a_drive(says, skies, laramie, words):
    skies({41.3: laramie})
    route = ["Denver", "Cheyenne", "Laramie", "Rock Springs, WY", "Salt Lake City"]
    says("compare_weather", ["Saturday 26 December", words], cities=route, start="tomorrow")


def test_snow_or_warnings_along_a_drive(says, skies, upstreams):
    skies({41.3: hours("2026-12-26T18:00Z", 3, **snow(4))})
    blizzard = {"id": "1", "event": "Blizzard Warning", "severity": "Extreme"}
    blizzard |= {"onset": "2026-12-26T17:00:00Z", "ends": "2026-12-27T01:00:00Z"}
    upstreams["nws"].handler = lambda call: Response(
        {"features": [{"properties": blizzard}] if call.query["point"].startswith("41.3") else []}
    )
    route = ["Denver", "Cheyenne", "Laramie", "Rock Springs, WY", "Salt Lake City"]
    words = [
        "Snowiest first: Laramie (12 cm); ",
        "warning is out so far for that time in Denver, Cheyenne, Rock Springs and Salt Lake",
    ]
    assert says("compare_weather", words, cities=route, start="tomorrow")["summary"].startswith(
        "Official warning for Laramie: Blizzard Warning from Saturday 26 December 10:00 until "
        "Saturday 26 December 18:00."
    )


@pytest.mark.parametrize(
    ("city", "words"),
    [
        ("Glasgow", "1 active alert: Storm (orange) until Friday 25 December 18:00."),
        ("Edinburgh", "no weather alerts are in force"),
    ],
)
def test_storm_warnings_in_scotland(says, upstreams, city, words):
    upstreams["meteoalarm"].handler = meteoalarm.serving(meteoalarm.message())
    says("get_alerts", [f"{city}, Scotland", words], city=city)


def test_sun_for_solar_panels(says, sky):
    sky(hours("2026-12-25T22:00Z", 8, radiation=600, sunshine=3600))
    words = ["Saturday 26 December", "4800 Wh/m²", "8 h of sunshine"]
    says("get_forecast", words, city="Adelaide", start="tomorrow", include="radiation,sunshine")


def test_pollen_where_no_source_has_it(says):
    says("get_air_quality", ["No pollen data", "outside Europe", "US AQI"], city="Austin")


def test_pollen_in_london_on_sunday(says, sky, upstreams):
    sky()
    upstreams.state["values"] = {"alder_pollen": 500}
    words = ["Sunday 27 December", "Pollen in that time is at worst very high", "alder"]
    says("get_air_quality", words, city="London", start="sunday")


def test_golden_hour_in_reykjavik(says, upstreams):
    # At noon the sun stands 90 - 64.1 - 23.4 degrees high, which is below the golden hour's 6.
    words = ["Saturday 26 December", "the golden hour lasts all of daylight"]
    summary = says("get_sun_and_moon", words, city="Reykjavik", start="tomorrow")["summary"]
    assert minutes_off(summary, "daylight: ", "11:23") <= 2
    assert not upstreams["open_meteo_forecast"].calls


def test_snow_in_cornwall(says, sky):
    sky({"2026-12-27T06:00Z": snow(1.5)})
    words = ["England", "Cornwall is a county, so this is for ", "1.5 cm of snow"]
    says("get_forecast", words, city="Cornwall", start="weekend")


@pytest.mark.parametrize(
    ("city", "language", "start", "words"),
    [
        ("Mailand, Italien", "de", "today", ["Milan, Lombardia, Italy", "Friday 25 December"]),
        ("Londres, Royaume-Uni", "fr", "tomorrow", ["London, England", "Saturday 26 December"]),
        ("Neustadt, Bayern", "de", "weekend", ["Bayern, Germany", "could also mean"]),
        ("Monaco", "it", "today", ["Munich, Bayern, Germany", "could also mean Monaco"]),
        ("東京都渋谷区", "ja", "tomorrow", ["Shibuya, Tokyo, Japan", "Saturday 26 December"]),
        ("Włochy", "pl", "weekend", ["Rome", "Italy is a country", "Sunday 27 December"]),
    ],
)
def test_a_question_in_another_language(says, city, language, start, words):
    says("get_forecast", words, city=city, language=language, start=start)
