"""get_forecast. It is Friday 25 December, 11:20 UTC.

The everyday questions are model-written. Weather is set in UTC, and the summary must hold the
answer by the place's own clock.
"""

import pytest

from tests.harness.weather import hours, rain, snow

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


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
    assert "Rain, about 4 mm." in answer["summary"]
    assert answer["totals"]["precipitation_probability"] == 85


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
    assert "about 4 mm altogether" in answer["summary"]
    assert answer["totals"]["precipitation"] == 3.5


def test_sunset_in_tromso_in_december(mcp):
    answer = mcp.answer("get_forecast", city="Tromsø")
    assert "Polar night" in answer["summary"]
    assert all(not {"sunrise", "sunset"} & day.keys() for day in answer["daily"])


def test_icy_roads_at_7_on_monday_in_leeds(mcp, says, sky):
    sky({"2026-12-28T03:00Z": {"temperature": -2}}, temperature=4)
    words = ["Monday 28 December, 07:00-08:00", "ice possible"]
    says("get_forecast", words, city="Leeds", start="monday", time_of_day="7am")
    assert "No data on road surfaces" in mcp.rpc("tools/list").text


def test_rain_in_brooklyn_tonight(says, sky):
    # 17:00 is before tonight, and 21:00 and 22:00 are in it.
    sky({"2026-12-25T22:00Z": rain(9), **hours("2026-12-26T02:00Z", 2, **rain(1.5))})
    words = ["Brooklyn, New York", "Dry until 21:00, then rain until 23:00, about 3 mm."]
    says("get_forecast", words, city="Brooklyn", start="tonight")


def test_a_party_in_central_park(says, sky):
    sky({"2026-12-27T18:00Z": rain(5), "2026-12-27T21:00Z": rain(5)})  # 13:00 and 16:00.
    words = ["Central Park, New York", "Sunday 27 December, 14:00-16:00", "Clear and dry."]
    answer = says("get_forecast", words, city="Central Park", start="sunday", time_of_day="2-4pm")
    assert answer["place"]["kind"] == "park"


def test_camping_from_friday_evening_to_sunday(says, sky):
    # Friday's 17:00 and 18:00, and the last hour of Sunday and the first of Monday.
    wet = {"25T22": 8, "25T23": 2, "28T04": 3.5, "28T05": 16}
    sky({f"2026-12-{hour}:00Z": rain(wet[hour]) for hour in wet})
    words = [
        "Friday 25 December 18:00 to Sunday 27 December",
        "Rain until Friday 19:00, and again from Sunday 23:00, about 6 mm",
    ]
    answer = says("get_forecast", words, city="Asheville", start="friday evening", end="sunday")
    assert answer["totals"]["precipitation"] == 5.5


def test_snow_during_a_layover(says, sky):
    sky({"2026-12-26T21:00Z": snow(2), "2026-12-26T15:00Z": snow(7)})
    words = [
        "O'Hare International Airport",
        "Saturday 26 December, 15:00-16:00",
        "Snow, about 2 cm.",
    ]
    says("get_forecast", words, city="ORD", start="tomorrow", time_of_day="3pm")


def test_bali_next_week(says, sky):
    sky({"2026-12-29T06:00Z": rain(12), "2027-01-02T06:00Z": rain(3)}, temperature=29)
    words = [
        "Indonesia, Monday 28 December to Sunday 3 January.",
        "Rain on Tuesday and Saturday, about 15 mm altogether, mostly on Tuesday; otherwise dry.",
    ]
    assert "snow" not in says("get_forecast", words, city="Bali", start="next week")["summary"]


def test_disney_world_on_new_years_eve(says, sky):
    sky({"2027-01-01T04:00Z": rain(2)}, temperature=20)
    words = ["Disney World", "Florida", "Thursday 31 December", "Dry until 23:00, then rain,"]
    says("get_forecast", words, city="Disney World", start="2026-12-31")


def test_dates_that_run_past_the_forecast(says, sky):
    sky(temperature=8)
    words = [
        "Tuesday 5 January to Saturday 9 January",
        "Typical of Sunday 10 January to Thursday 14 January, and not a forecast: 8°C",
    ]
    says("get_forecast", words, city="Tokyo", start="2027-01-05", end="2027-01-14")


def test_a_cold_dawn_in_the_next_ten_days_is_no_all_clear_for_frost(says, sky):
    sky({"2026-12-30T06:00Z": {"temperature": 1}})
    says("get_forecast", ["with ground frost or ice possible"], city="Bordeaux", days=10)


def test_snow_in_cornwall(says, sky):
    sky({"2026-12-27T06:00Z": snow(1.5)})
    words = ["England", "Cornwall is a county, so this is for ", "snow until 07:00, about 2 cm"]
    answer = says("get_forecast", words, city="Cornwall", start="weekend")
    assert answer["totals"]["snowfall"] == 1.5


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


@pytest.mark.parametrize(
    ("wind_unit", "symbol", "speed"),
    [
        ("kn", "kn", 9.7),
        ("Knots", "kn", 9.7),
        ("m/s", "m/s", 5),
        ("kph", "km/h", 18),
        (None, "mph", 11.2),
    ],
)
def test_wind_unit_overrides_units(mcp, sky, wind_unit, symbol, speed):
    sky()
    asked = {"units": "imperial", "wind_unit": wind_unit}
    for answer, row in (
        (now := mcp.answer("get_weather", city="Leeds", **asked), now["daily"][0]),
        (
            past := mcp.answer("get_weather_history", city="Leeds", start="monday", **asked),
            past["totals"],
        ),
        (
            both := mcp.answer("compare_weather", cities=["Leeds", "York"], **asked),
            both["results"][0],
        ),
    ):
        assert (answer["units"]["wind_speed"], row["wind_speed_max"]) == (symbol, speed)
        assert answer["units"]["temperature"] == "°F"
