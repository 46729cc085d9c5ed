"""`detail` in the tools beside the forecasts. It is Friday 25 December, 11:20 UTC."""

import json
import re

import jsonschema
import pytest

from tests.harness.weather import hours, rain
from weathermcp.simulation import Response

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]

EVERY_HOUR = {"days": 16, "time_of_day": "all"}
MANY_LIMITS = {"max_precipitation": 0, "min_temperature": 3.25, "max_wind_gusts": 44.5}
LONG_QUESTIONS = [
    ("find_weather_window", {"days": 16, **MANY_LIMITS}),
    ("get_air_quality", {}),
    ("get_air_quality", EVERY_HOUR),
    ("get_marine", {}),
    ("get_marine", EVERY_HOUR),
    ("get_observations", {}),
    ("get_observations", {"start": "today"}),
    ("get_climate", {}),
    ("get_sun_and_moon", {"days": 31}),
    ("get_sun_and_moon", {"days": 400}),
]


@pytest.mark.parametrize(("tool", "arguments"), LONG_QUESTIONS)
def test_a_summary_is_small_and_has_no_rows_or_tables(mcp, upstreams, tool, arguments):
    # Each has a close rival. The Springfields are inland.
    city = "Newcastle" if tool == "get_marine" else "Springfield"
    upstreams["nws"].handler = lambda call: Response({"features": []})
    (schema,) = (
        each["outputSchema"]
        for each in mcp.rpc("tools/list").json()["result"]["tools"]
        if each["name"] == tool
    )
    units = [{}] if tool == "get_sun_and_moon" else [{"units": "metric"}, {"units": "imperial"}]
    for each in units:
        result = mcp.result(tool, city=city, detail="summary", **arguments, **each)
        answer = result["structuredContent"]
        jsonschema.validate(answer, schema)
        assert (
            len(json.dumps(answer, separators=(",", ":"), ensure_ascii=False).encode()) <= 1500
        ), answer
        assert not answer.keys() & {"hourly", "daily", "monthly", "tides", "forecast"}
        assert "|" not in result["content"][0]["text"]
        assert "It could also mean" in answer["summary"]


@pytest.mark.parametrize("tool", ["get_air_quality", "get_marine"])
def test_only_full_has_five_days_of_hours(mcp, tool):
    asked = {"city": "Biarritz", "days": 5, "time_of_day": "all"}
    assert "to full for up to 400 rows" in mcp.refusal(tool, **asked)
    assert len(mcp.answer(tool, detail="full", **asked)["hourly"]) == 120


def test_a_year_of_sunsets_needs_full_or_summary(mcp):
    year = {"city": "London", "start": "2027-01-01", "days": 365}
    assert "at most 31 days, or set detail" in mcp.refusal("get_sun_and_moon", **year)
    days = mcp.answer("get_sun_and_moon", detail="full", **year)["daily"]
    said = mcp.answer("get_sun_and_moon", detail="summary", **year)["summary"]
    sunsets = [day["sunset"][11:16] for day in days]
    assert len(sunsets) == 365
    assert re.search(rf"Sunset between {min(sunsets)} \(\d+ December\) and {max(sunsets)} ", said)
    full_moons = [int(day["date"][8:]) for day in days if day["moon_phase"] == "full_moon"]
    assert list(map(int, re.findall(r"\d+", said.partition("full moon")[2]))) == full_moons


def test_a_summary_has_a_week_of_sunsets(mcp, says):
    days = mcp.answer("get_sun_and_moon", city="Leeds", days=7)["daily"]
    words = [f"{day['weekday']} {day['sunrise'][11:16]}-{day['sunset'][11:16]}" for day in days]
    says("get_sun_and_moon", words, city="Leeds", days=7, detail="summary")


def test_a_summary_has_every_tide_of_several_days(mcp):
    asked = {"city": "Biarritz", "start": "tomorrow", "days": 4}
    tides = mcp.answer("get_marine", **asked)["tides"]
    said = mcp.answer("get_marine", detail="summary", **asked)["summary"]
    assert len(tides) >= 15
    for kind in ("high", "low"):
        listed = re.search(rf"{kind.title()} tides \(.*?\): (.*?)\.", said)[1]
        expected = [tide["time"][11:16] for tide in tides if tide["kind"] == kind]
        assert re.findall(r"\d\d:\d\d", listed) == expected


def test_a_summary_drops_the_last_tides_to_stay_small(mcp, monkeypatch):
    def size(answer):
        return len(json.dumps(answer, separators=(",", ":"), ensure_ascii=False).encode())

    def high_tides(answer):
        return re.search(r"High tides \(.*?\): (.*?)\.", answer["summary"])[1]

    asked = {"city": "Biarritz", "start": "tomorrow", "days": 6, "detail": "summary"}
    whole = mcp.answer("get_marine", **asked)
    monkeypatch.setattr("tools.weather.answers.detail.SUMMARY_BYTES", size(whole) - 30)
    cut = mcp.answer("get_marine", **asked)
    assert size(cut) <= size(whole) - 30
    assert high_tides(whole).startswith(high_tides(cut))
    assert ["Later tides are left out." in each["summary"] for each in (whole, cut)] == [
        False,
        True,
    ]


def test_how_many_windows_have_rows(mcp, sky):
    every_hour = hours("2026-12-26T00:00Z", 120, **rain(1))
    sky(dict(list(every_hour.items())[::2]))
    asked = {"city": "Leeds", "start": "tomorrow", "days": 5, "max_precipitation": 0}
    for detail, count in (("summary", 6), ("normal", 50), ("full", 60)):
        answer = mcp.answer("find_weather_window", detail=detail, **asked)
        assert (len(answer["windows"]), "60 windows" in answer["summary"]) == (count, True)
        assert (f"Details are given up to window {count}." in answer["summary"]) == (count < 60)
