"""What a summary says about the weather. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.answers import OfflineTools
from tests.harness.weather import hours, rain, snow
from tools.weather.domain.units import SYSTEMS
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


def story(offline, city="Leeds", tool="get_forecast", **asked):
    """The summary after its place and dates."""
    return offline.answer(tool, city=city, **asked)["summary"].partition(". ")[2]


def test_three_days_with_eight_wet_hours_open_as_dry(offline):
    offline.sky(hours("2026-12-27T16:00+09:00", 8, **rain(1.1, temperature=2.4)), temperature=7.6)
    assert story(offline, "Tokyo") == ("Dry until Sunday 16:00, then rain, about 9 mm. 2 to 8°C.")


def test_ten_nights_open_with_frost_or_its_absence(offline):
    wet = {f"2026-12-{day}T23:00-08:00": rain(3) for day in (27, 29, 31)}
    offline.sky(wet | {"2026-12-27T04:00-08:00": {"temperature": 5.6}})
    told = story(offline, "Los Angeles", days=10, time_of_day="night", units="imperial")
    assert told.startswith("No frost in 10 nights; the coldest is 42°F on Saturday 26 December. ")
    assert told.count("night") == 2


def test_nights_that_freeze_at_dawn_are_not_called_free_of_frost(offline):
    offline.sky({"2026-12-27T07:00Z": {"temperature": -2}}, temperature=4, apparent_temperature=4)
    told = story(offline, days=3, time_of_day="night")
    assert "Down to -2°C before sunrise at 08:24 on Sunday, with frost." in told
    assert "no " not in told.lower()


@pytest.mark.parametrize(
    ("chance", "words"),
    [
        (59, "perhaps a shower (59%)"),
        (60, "a shower likely (60%)"),
        (80, "a shower very likely (80%)"),
        (100, "a shower very likely (100%)"),
    ],
)
def test_a_cloudy_morning_with_a_chance_of_rain_but_no_amount(offline, chance, words):
    offline.sky({"2026-12-26T09:00Z": {"probability": chance}}, code=3)
    told = story(offline, start="tomorrow", time_of_day="morning")
    assert told == f"Cloudy, {words}. 10°C."


@pytest.mark.parametrize(
    ("codes", "words"),
    [
        ((57, 57), "freezing drizzle until 11:00, about 1 mm."),
        ((66, 66), "light freezing rain until 11:00, about 1 mm."),
        ((51, 56), "drizzle until 11:00, about 1 mm. Freezing drizzle from 10:00 to 11:00."),
        (
            (57, 66),
            "freezing drizzle and freezing rain until 11:00, about 1 mm. "
            "Freezing rain from 10:00 to 11:00. Freezing drizzle from 09:00 to 10:00.",
        ),
    ],
)
def test_freezing_drizzle_is_not_called_rain(offline, codes, words):
    fallen = [rain(0.5) | {"code": code} for code in codes]
    offline.sky({"2026-12-26T09:00Z": fallen[0], "2026-12-26T10:00Z": fallen[1]})
    told = story(offline, start="tomorrow", time_of_day="morning")
    assert told == f"Dry until 09:00, then {words} 10°C."


@pytest.mark.parametrize(
    ("early", "words"),
    [
        ({"probability": 57, "temperature": -1}, "perhaps a little snow from 01:00 to 03:00 (57%)"),
        ({"probability": 57, "temperature": 2}, "perhaps a shower from 01:00 to 03:00 (57%)"),
        ({"probability": 90, "code": 71}, "a little snow very likely from 01:00 to 03:00 (90%)"),
        (
            {"probability": 90, "code": 56, "temperature": -2},
            "a shower very likely from 01:00 to 03:00 (90%). Freezing drizzle from 01:00 to 03:00",
        ),
    ],
)
def test_a_day_with_a_chance_but_no_amount_has_its_hours_and_its_kind(offline, early, words):
    offline.sky({"2026-12-26T01:00Z": early, "2026-12-26T02:00Z": early}, code=3)
    assert story(offline, start="tomorrow").startswith(f"Cloudy, {words}. ")


@pytest.mark.parametrize(
    ("chances", "words"),
    [
        ({27: 47, 29: 30}, " and mainly dry, perhaps a shower on Sunday and Tuesday (up to 47%)"),
        ({27: 95, 29: 40}, " and mainly dry, a shower very likely on Sunday (95%)"),
        ({26: 60, 27: 95, 28: 90}, ", a shower likely from Saturday to Monday (up to 95%)"),
    ],
)
def test_every_day_with_a_like_chance_is_named(offline, chances, words):
    offline.sky({f"2026-12-{day}T09:00Z": {"probability": chances[day]} for day in chances}, code=3)
    assert story(offline, start="tomorrow", days=5) == f"Cloudy{words}. 10°C."


@pytest.mark.parametrize(
    ("chance", "days", "words"),
    [
        (29, 5, "otherwise dry."),
        (47, 5, "otherwise mostly dry."),
        (95, 5, "otherwise mostly dry. Also a shower very likely on Sunday (95%)."),
        (95, 2, "about 2 mm. Also a shower very likely from Sunday 15:00 to 16:00 (95%)."),
    ],
)
def test_an_amount_does_not_hide_a_chance_at_another_time(offline, chance, days, words):
    offline.sky({"2026-12-26T03:00Z": rain(2), "2026-12-27T15:00Z": {"probability": chance}})
    assert f"{words} 10°C" in story(offline, start="tomorrow", days=days)


@pytest.mark.parametrize(
    ("codes", "what"),
    [
        ((57, 57), "freezing drizzle"),
        ((57, 66), "freezing rain"),
        ((61, 66), "rain (freezing at times)"),
    ],
)
def test_ice_that_fell_earlier_is_not_called_rain(offline, codes, what):
    fallen = [rain(1) | {"code": code} for code in codes]
    offline.sky({"2026-12-25T06:00Z": fallen[0], "2026-12-25T07:00Z": fallen[1]})
    assert story(offline, start="today").endswith(f"Earlier today: 2 mm of {what}, until 08:00.")


def test_freezing_drizzle_does_not_hide_freezing_rain_in_a_days_row(offline):
    codes = dict.fromkeys(range(5, 12), 56) | {12: 67}
    offline.sky({f"2026-12-26T{hour:02}:00Z": rain(0.3) | {"code": codes[hour]} for hour in codes})
    text = offline.build("get_forecast", city="London", start="tomorrow").as_text()
    assert "|Light freezing drizzle, with heavy freezing rain for an hour|" in text


def test_no_day_is_the_wettest_of_four_that_sound_alike(offline):
    amounts = {26: 5.6, 27: 6.4, 28: 6.3, 29: 6.1, 30: 2}
    offline.sky({f"2026-12-{day}T12:00Z": rain(amount) for day, amount in amounts.items()})
    told = story(offline, start="tomorrow", days=5)
    assert told.startswith("Rain every day, about 26 mm altogether; driest on Wednesday (2 mm). ")


def test_no_day_is_the_wettest_if_all_round_to_one_amount(offline):
    amounts = {26: 1.8, 27: 2.2, 28: 2, 29: 1.9}
    offline.sky({f"2026-12-{day}T12:00Z": rain(amount) for day, amount in amounts.items()})
    told = story(offline, start="tomorrow", days=4)
    assert told.startswith("Rain every day, about 8 mm altogether. ")


def test_snow_at_night_is_rounded_and_has_no_uv(offline):
    fallen = {"2026-12-26T23:00Z": snow(0.56), **hours("2026-12-27T22:00Z", 6, **snow(1.4))}
    offline.sky(fallen, temperature=-3, apparent_temperature=-4, uv_index=0.1)
    asked = {"start": "weekend", "time_of_day": "night"}
    assert story(offline, **asked) == (
        "Frost on both nights; the coldest is -3°C. "
        "Snow on Sunday night, and a little on Saturday night, about 9 cm altogether, "
        "nearly all on Sunday night."
    )
    assert offline.answer("get_forecast", city="Leeds", **asked)["totals"]["snowfall"] == 8.96


def test_a_hot_day_by_the_hour_has_its_peak_its_turn_of_wind_and_its_uv(offline):
    def weather(latitude, longitude, at):
        hour = (at // 3600 + 11) % 24
        warmth = 36 - abs(hour - 14)
        return Hour(
            temperature=warmth,
            apparent_temperature=warmth,
            uv_index=max(0, 11 - 2 * abs(hour - 13)),
            wind_direction=315 if hour < 16 else 180,
        )

    offline.weather = weather
    assert story(offline, "Sydney", start="tomorrow", time_of_day="all") == (
        "Clear and dry. 22 to 36°C, peaking at 14:00. Wind turning from NW to S by 16:00. "
        "UV up to 11, and 3 or more from 09:00 to 18:00."
    )


def test_runs_of_days_and_snow_among_rain(offline):
    wet = {f"2026-12-{day}T10:00Z": rain(4) for day in (28, 29, 30)}
    offline.sky(wet | {"2027-01-02T10:00Z": snow(4) | {"temperature": 10}})
    assert story(offline, start="next week") == (
        "Rain and snow from Monday to Wednesday and on Saturday, about 16 mm altogether, "
        "including 4 cm of snow on Saturday; otherwise dry. 10°C."
    )


def test_the_winds_direction_is_that_of_its_strongest_hour(offline):
    offline.sky({"2026-12-26T15:00Z": {"wind_speed": 44, "gusts": 71, "wind_direction": 10}})
    told = story(offline, start="tomorrow")
    assert "Wind up to 44 km/h from the N, with gusts to 71 km/h at 15:00." in told


def test_a_wind_unit_puts_the_wind_first_however_light(offline):
    wind = "ind up to 10 kn from the W, with gusts to 19 kn."  # 18 and 36 km/h.
    assert "ind" not in story(offline, start="tomorrow")
    assert story(offline, start="tomorrow", wind_unit="kn").startswith(f"W{wind}")
    assert story(offline, days=7, wind_unit="kn").startswith(f"W{wind}")
    past = story(offline, tool="get_weather_history", start="yesterday", wind_unit="kn")
    assert past.startswith(f"W{wind}")
    now = story(offline, tool="get_weather", wind_unit="kn")
    assert now.startswith("Clear and 10°C, wind 10 kn from the W")
    assert f"Next 24 hours: w{wind}" in now
    compared = offline.answer("compare_weather", cities=["Nice", "Rome"], wind_unit="kn")
    assert compared["summary"].split(". ")[1].startswith("Windiest first, by gusts: Nice")


def test_when_every_day_was_wet_the_last_one_is_not_named(offline):
    offline.sky(**rain(1))
    told = story(offline, tool="get_weather_history", start="last week")
    assert told == "Rain every day, about 168 mm altogether. 10°C. The mean temperature was 10°C."


@pytest.mark.parametrize(
    ("system", "quantity", "metric", "words"),
    [
        ("metric", "temperature", 2.5, "3°C"),
        ("metric", "temperature", 2.46, "3°C"),  # Its row has 2.5.
        ("metric", "temperature", -2.5, "-3°C"),
        ("metric", "temperature", -0.4, "0°C"),
        ("imperial", "temperature", 5.6, "42°F"),
        ("imperial", "temperature_difference", 3.3, "6°F"),
        ("metric", "precipitation", 0.4, "0.4 mm"),
        ("metric", "precipitation", 0.96, "1 mm"),
        ("metric", "precipitation", 167.5, "168 mm"),
        ("imperial", "precipitation", 1, "0.04 in"),
        ("imperial", "precipitation", 33, "1.3 in"),
        ("metric", "snowfall", 8.96, "9 cm"),
        ("metric", "snowfall", 0.07, "0.07 cm"),
        ("imperial", "wind_speed", 100, "62 mph"),
        ("imperial", "pressure", 1013.2, "29.92 inHg"),
        ("metric", "height", 1549, "1500 m"),
        ("metric", "percent", 55.4, "55%"),
    ],
)
def test_figures_are_rounded_as_people_say_them(system, quantity, metric, words):
    assert getattr(SYSTEMS[system], quantity).say(metric) == words


def test_the_last_wet_day_in_india_has_only_its_own_hours(offline):
    offline.sky({"2026-12-19T23:30+05:30": rain(9), "2026-12-20T10:30+05:30": rain(2)})
    told = story(offline, "Delhi", "get_weather_history", start="2026-12-18", end="yesterday")
    assert told.endswith("It was last wet on Sunday: 2 mm of rain, until 11:30.")


def test_a_night_just_above_freezing_is_not_said_to_be_at_it(offline):
    offline.sky(temperature=0.4, apparent_temperature=0.4)
    for units, low in (("metric", "just above 0°C"), ("imperial", "33°F")):
        assert f"the coldest is {low}." in story(offline, days=3, time_of_day="night", units=units)


def test_last_night_is_not_called_free_of_frost_if_it_froze_at_dawn(offline):
    offline.sky({"2026-12-25T07:00Z": {"temperature": -2}}, temperature=6)
    told = story(offline, tool="get_weather_history", start="last night")
    assert told.endswith("6°C. Down to -2°C before sunrise at 08:24, with frost.")


def test_rain_in_the_hour_before_the_clocks_go_back(offline, clock):
    clock("2026-10-24T09:20Z")
    offline.sky({"2026-10-25T00:00Z": rain(2)})
    told = story(offline, start="sunday")
    assert told.startswith("Dry until 01:00, then rain until the clock change, about 2 mm.")
