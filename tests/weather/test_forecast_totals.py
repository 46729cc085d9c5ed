"""A forecast's totals and summary for an interval. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import rain, span

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


@pytest.mark.parametrize(
    ("arguments", "start", "end", "hours", "words"),
    [
        ({"start": "next weekend"}, "02T00:00", "04T00:00", 48, "this week's is Saturday 26"),
        ({"start": "now"}, "25T11:00", "26T00:00", 13, "11:00-24:00"),
        (
            {"start": "sat 15:00", "end": "monday 10:00", "time_of_day": "08-17"},
            *("26T15:00", "28T10:00", 2 + 9 + 2, "from 15:00 on the first day, until 10:00"),
        ),
    ],
)
def test_an_interval_is_spelt_out_and_totalled(mcp, sky, arguments, start, end, hours, words):
    sky(precipitation=1, code=61)
    answer = mcp.answer("get_forecast", city="Leeds", **arguments)
    assert (span(answer), answer["totals"]["precipitation"]) == ((start, end), hours)
    assert words in answer["summary"]


MORNING_RAIN = {f"2026-12-25T0{hour}:00Z": rain(2, probability=100) for hour in (6, 7, 8)}


def test_rain_that_has_ended_is_told_as_past(mcp, sky):
    sky(MORNING_RAIN)
    answer = mcp.answer("get_forecast", city="Leeds", start="today", time_of_day="all")
    ahead, _, past = answer["summary"].partition(" Earlier today: ")
    assert ahead.endswith("11:00-24:00. Clear and dry. 10°C.")
    assert past.startswith("6 mm of rain, until 09:00.")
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
    assert "Down to -2°C before sunrise at 08:24, with frost." in answer["summary"]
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
    assert summary.count("frost") == 1


def test_a_real_chance_of_rain_is_not_called_dry(mcp, sky):
    sky(probability=56)
    summary = mcp.answer("get_forecast", city="Leeds", start="tomorrow")["summary"]
    assert "perhaps a shower (56%)" in summary
    assert "dry" not in summary


def test_snow_is_not_denied_in_the_tropics_and_a_gale_comes_first(mcp, sky):
    sky({"2026-12-26T05:00Z": rain(2, gusts=110)}, temperature=27)
    summary = mcp.answer("get_forecast", city="Denpasar", start="tomorrow")["summary"]
    assert "snow" not in summary
    assert summary.index("110 km/h") < summary.index("27°C")


def test_the_warmest_day_can_be_one_that_lacks_hours(mcp, sky):
    sky({"2026-12-27T20:00Z": {"precipitation": None}, "2026-12-27T13:00Z": {"temperature": 18.9}})
    answer = mcp.answer("get_forecast", city="Leeds", start="saturday", days=4)
    assert "10 to 19°C, warmest on Sunday." in answer["summary"]
    assert (answer["totals"]["temperature_max"], answer["daily"][1]["incomplete"]) == (18.9, True)


def test_a_night_is_named_as_a_night(mcp, sky):
    sky({"2026-12-28T02:00Z": {"temperature": 14}})
    summary = mcp.answer("get_forecast", city="Leeds", start="weekend", time_of_day="night")[
        "summary"
    ]
    assert "10 to 14°C, warmest on Sunday night." in summary


def test_a_week_beyond_the_forecast_does_not_fail_with_the_archive(mcp, upstreams):
    upstreams["open_meteo_archive"].fault = "html"
    answer = mcp.answer("get_forecast", city="Leeds", start="2027-01-08", end="2027-01-16")
    assert (
        "The forecast ends there. Typical weather for later dates is missing." in answer["summary"]
    )


def test_days_that_are_neither_wet_nor_dry_are_named_too(mcp, sky):
    sky({"2026-12-28T12:00Z": rain(1), "2026-12-30T12:00Z": rain(0.9)})
    summary = mcp.answer("get_forecast", city="London", start="next week")["summary"]
    assert (
        "Rain on Monday, and a little on Wednesday, about 2 mm altogether; otherwise dry."
        in summary
    )


def test_an_end_time_adds_nothing_at_the_start_of_the_fallbacks_days(mcp, sky, upstreams):
    sky({"2026-12-29T19:00Z": rain(6)})  # In the step from 19:00 to 01:00 in Berlin.
    upstreams["open_meteo_forecast"].fault = "html"
    answer = mcp.answer("get_forecast", city="Berlin", start="wednesday", end="thursday 12:00")
    assert answer["totals"]["precipitation"] == 0


def test_a_change_between_days_goes_by_their_whole_highs(mcp, sky):
    sky({"2026-12-25T09:00Z": {"temperature": 18}, "2026-12-26T13:00Z": {"temperature": 12.5}})
    answer = mcp.answer("get_forecast", city="London", days=2)
    assert (
        "colder on Saturday, with a high of 13°C. Earlier today: a high of 18°C."
        in answer["summary"]
    )
    assert [day["temperature_max"] for day in answer["daily"]] == [18, 12.5]


def test_a_last_hour_without_an_amount_puts_no_other_day_in_doubt(mcp, sky):
    sky({"2026-12-28T12:00Z": rain(4)})
    answer = mcp.answer("get_forecast", city="Leeds", days=16)
    assert answer["totals"]["incomplete"]
    assert (
        "to Saturday 9 January 23:00. Rain on Monday 28 December, about 4 mm; otherwise dry. 10°C. "
        "Later hours are incomplete, and left out."
    ) in answer["summary"]


def test_two_days_with_like_highs_are_said_to_have_them(mcp, sky):
    sky({"2026-12-26T13:00Z": {"temperature": 11}})
    summary = mcp.answer("get_forecast", city="London", days=2)["summary"]
    assert "10 to 11°C; the two days' highs are much the same." in summary
