"""How a provider's values, codes and nulls reach an answer. It is 25 December, 11:20 UTC."""

import re

import pytest

from tests.harness.weather import rain

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


@pytest.mark.parametrize("fault", [None, "html"], ids=["Open-Meteo", "MET Norway"])
def test_snow_is_called_snow(mcp, clock, sky, upstreams, fault):
    clock("2026-12-25T12:10Z")
    sky({"2026-12-25T12:00Z": {"code": 75, "precipitation": 3, "snowfall": 2.1}})
    upstreams["open_meteo_forecast"].fault = fault
    assert "heavy snow until 13:00," in mcp.answer("get_weather", city="London")["summary"]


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


def test_code_96_is_a_strong_storm_and_keeps_its_code(mcp, sky):
    sky(code=96, precipitation=8)
    now = mcp.answer("get_weather", city="Miami")["current"]
    assert (now["conditions"], now["condition_code"]) == (
        "Strong thunderstorm that may bring hail",
        "thunderstorm_with_light_hail",
    )


def test_the_present_amount_has_its_period(mcp, sky, upstreams, clock):
    sky(precipitation=4, code=63)
    now = mcp.answer("get_weather", city="Leeds")["current"]
    assert (now["precipitation"], now["precipitation_minutes"]) == (1, 15)
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    clock("2026-12-25T15:20Z")
    stale = mcp.answer("get_weather", city="Leeds")["current"]
    assert (stale["precipitation"], stale["precipitation_minutes"]) == (4, 60)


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


def test_the_sea_inland_is_not_covered(mcp):
    assert mcp.refusal("get_marine", city="Madrid").startswith("Madrid, Spain is not covered")


def test_with_several_places_in_a_reply_it_is_plain_which_one_is_meant(mcp):
    refusal = mcp.refusal("get_marine", city="Springfield")
    assert re.match(r"Springfield, \w+, United States is not covered.* It could also mean", refusal)
    summary = mcp.answer("compare_weather", cities=["Portland", "Madrid"])["summary"]
    assert "The name that gave Portland could also mean Portland, Maine." in summary
