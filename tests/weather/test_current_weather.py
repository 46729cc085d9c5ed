"""get_weather. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import hours

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_how_chicago_feels_in_fahrenheit(mcp, sky):
    sky(temperature=-5, apparent_temperature=-15, wind_speed=16.1, pressure=1015.9)
    answer = mcp.answer("get_weather", city="Chicago", units="fahrenheit")
    assert "23°F (feels like 5°F)" in answer["summary"]
    assert (answer["current"]["wind_speed"], answer["current"]["pressure"]) == (10, 30)
    assert list(answer["units"].values()) == ["°F", "mph", "in", "in", "inHg"]


def test_warmer_than_yesterday_in_chicago(says, sky):
    sky(hours("2026-12-24T10:00Z", 3, temperature=6.5))
    answer = says("get_weather", ["4°C warmer than this time yesterday"], city="Chicago")
    assert answer["current"]["temperature_change_24h"] == 3.5


def test_a_british_postcode(says, sky):
    sky(temperature=7)
    says(
        "get_weather", ["London, England, United Kingdom, Friday", "Clear and 7°C"], city="SW1A 1AA"
    )


def test_fog_at_heathrow(says, sky):
    sky(code=45)
    says(
        "get_weather",
        ["London Heathrow Airport, England, United Kingdom, Friday", ". Fog and 10°C"],
        city="Heathrow",
    )
