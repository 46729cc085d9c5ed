"""What is sent to Open-Meteo and MET Norway, and how their terms are kept."""

import pytest

from tests.harness.forecasts import provider
from tools.weather.sources.met_norway import simulator as met_norway
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.upstream import budget

pytestmark = pytest.mark.once


def test_met_norways_terms_are_kept(mcp, primary, backup, clock, settings):
    settings.FORECAST_FRESH_SECONDS, settings.OPERATOR_CONTACT = 60, "ops@example.org"
    primary.fault = "html"
    clock("2026-12-25T10:00Z")
    provider(mcp)
    assert backup.calls[0].query == {"lat": "51.5085", "lon": "-0.1257"}
    assert backup.calls[0].headers["User-Agent"].endswith("(ops@example.org)")
    clock("2026-12-25T10:10Z")
    assert mcp.answer("get_weather", city="London")["source"]["stale"] is True
    assert len(backup.calls) == 1
    clock("2026-12-25T10:40Z")
    assert mcp.answer("get_weather", city="London")["source"]["stale"] is False
    assert backup.calls[1].headers["If-Modified-Since"] == "Fri, 25 Dec 2026 10:00:00 GMT"


def test_six_hour_periods_stay_labelled(mcp, primary, clock, sky):
    clock("2026-12-25T10:00Z")
    primary.fault = "html"
    sky(precipitation=0.5, code=61)
    answer = mcp.answer("get_forecast", city="London", start="2026-12-30", time_of_day=17)
    (period,) = answer["hourly"]
    assert (period["time"], period["period_hours"], period["precipitation"]) == (
        "2026-12-30T12:00+00:00",
        6,
        3,
    )
    assert "six-hour periods" in answer["summary"]
    assert answer["daily"][0]["precipitation"] == 12
    assert "does not cover that time" in mcp.refusal(
        "get_forecast", city="London", start="2027-01-07"
    )


def test_a_paid_key_travels_in_a_header(mcp, primary, settings):
    settings.OPEN_METEO_API_KEY = "paid-key"
    provider(mcp)
    assert primary.calls[0].headers["X-Api-Key"] == "paid-key"
    assert "paid-key" not in str(primary.calls[0].query)


def test_our_own_zone_is_sent_and_auto_only_if_that_is_unknown(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    primary.script = [simulated.error("Invalid timezone")]
    assert mcp.answer("get_weather", city="Kyiv")["source"]["provider"] == "open-meteo"
    assert [call.query["timezone"] for call in primary.calls] == ["Europe/Kyiv", "auto"]
    assert budget.used(open_meteo.quota())["day"] == pytest.approx(1 + 22 / 10 * 17 / 14)


def test_met_norway_is_told_the_height_and_its_feels_like_is_read(mcp, primary, backup):
    def with_feels_like(call):
        response = met_norway.respond(call)
        for step in response.body["properties"]["timeseries"]:
            step["data"]["instant"]["details"]["apparent_air_temperature"] = -7.5
        return response

    primary.fault, backup.handler = "html", with_feels_like
    answer = mcp.answer("get_weather", city="DEN")
    assert backup.calls[0].query["altitude"] == "1656"  # 5,434 feet.
    assert answer["current"]["apparent_temperature"] == -7.5


def test_met_norways_alerts_are_not_asked_for_before_they_expire(mcp, backup, clock, sky):
    sky(gusts=80)
    answers = []
    for now in ("10:00", "10:04", "10:06"):
        clock(f"2026-12-25T{now}Z")
        answers.append(mcp.answer("get_alerts", city="Oslo"))
    assert [each["source"]["fetched_at"][11:16] for each in answers] == ["11:00", "11:00", "11:06"]
    assert [each["status"] for each in answers] == ["active"] * 3
    validators = [call.headers["If-Modified-Since"] for call in backup.calls]
    assert validators == [None, "Fri, 25 Dec 2026 10:00:00 GMT"]
