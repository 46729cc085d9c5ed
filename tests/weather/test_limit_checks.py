"""check_weather_limits through the endpoint. It is Friday 25 December, 09:20 UTC."""

from datetime import UTC, datetime

import pytest

from tests.harness.profiles import EVERYONE, name_place
from tools.weather.sources.simulated_weather import Hour
from weathermcp.history.models import Record

pytestmark = pytest.mark.once
LIFT = {"start": "tomorrow", "time_of_day": "07-17", "max_wind_gusts": 50}


@pytest.fixture(autouse=True)
def friday(clock, sky):
    clock("2026-12-25T09:20Z")
    sky()


def statuses(answer):
    return [result["status"] for result in answer["results"]]


def test_a_group_of_twelve_is_one_call_that_leads_with_its_breaches(mcp, upstreams, primary):
    for number in range(1, 13):
        name_place(EVERYONE, f"Site {number}", f"{51 + number / 4},-1.5", group="Sites")

    def weather(latitude, longitude, instant):
        is_afternoon = datetime.fromtimestamp(instant, UTC).hour in (13, 14)
        return Hour(gusts=64 if is_afternoon and latitude >= 53.75 else 30)

    upstreams.state["sky"] = weather
    answer = mcp.answer("check_weather_limits", cities="the sites", **LIFT)
    assert statuses(answer) == ["within"] * 10 + ["breached"] * 2
    assert answer["summary"].startswith(
        "Out of limits at 2 of 12 places, Saturday 26 December, 07:00-17:00 (gusts at most 50 "
        "km/h). Site 11: gusts as high as 64 km/h (14 over), 13:00-15:00. Site 12: gusts as high "
        "as 64 km/h (14 over), 13:00-15:00. Within limits: Site 1; Site 2;"
    )
    assert "Gusts are at 10 m" in answer["summary"]
    assert len(primary.calls) < 12
    assert len(Record.objects.get(tool="check_weather_limits").place.split("; ")) == 12


def test_a_warning_leads_once_for_all_its_places_even_within_the_limits(mcp, sky):
    sky(gusts=45)
    cities = [f"{35 + number / 10},-90" for number in range(25)]
    answer = mcp.answer("check_weather_limits", cities=cities, days=1, max_wind_gusts=50)
    assert answer["summary"].startswith("Official warning for 35,-90, 35.1,-90, ")
    assert answer["summary"].count("Wind Advisory") == 1
    assert [len(result["warnings"]) for result in answer["results"]] == [1] * 25


def test_stale_data_is_unknown_whatever_it_shows(mcp, clock, primary, backup, sky):
    mcp.answer("check_weather_limits", cities=["Leeds, UK"], **LIFT)
    sky({"2026-12-26T10:00Z": {"gusts": 70}})
    mcp.answer("check_weather_limits", cities=["York, UK"], **LIFT)
    clock("2026-12-25T12:20Z")
    primary.fault = backup.fault = "error"
    cities = ["Leeds, UK", "York, UK", "Hull, UK"]
    answer = mcp.answer("check_weather_limits", cities=cities, **LIFT)
    assert statuses(answer) == ["unknown"] * 3
    assert "Not known for Leeds: The forecast is stale, 3 hours old. Not" in answer["summary"]
    assert "It showed gusts as high as 70 km/h (20 over), 10:00-11:00." in answer["summary"]
    assert "unavailable right now" in answer["results"][2]["error"]
    assert "status is unknown" in mcp.refusal("check_weather_limits", cities=["Hull, UK"], **LIFT)


def test_a_fallback_that_has_no_gusts_is_unknown_for_gusts_alone(mcp, primary):
    primary.fault = "error"
    asked = {"cities": ["Leeds, UK"], "start": "tomorrow"}
    assert statuses(mcp.answer("check_weather_limits", max_wind_gusts=50, **asked)) == ["unknown"]
    assert statuses(mcp.answer("check_weather_limits", max_humidity=80, **asked)) == ["within"]


def test_humidity_is_fetched_for_its_limit(mcp, sky):
    sky({"2026-12-26T10:00Z": {"humidity": 95}})
    asked = {"start": "tomorrow", "max_humidity": 85}
    (result,) = mcp.answer("check_weather_limits", cities=["Leeds, UK"], **asked)["results"]
    assert [(each["start"][11:16], each["peak"]) for each in result["breaches"]] == [("10:00", 95)]
    windows = mcp.answer("find_weather_window", city="Leeds, UK", **asked)["windows"]
    assert [each["hours"] for each in windows] == [10, 13]


def test_the_home_is_the_default_and_a_name_that_is_not_found_is_unknown(mcp, settings):
    assert "city name is required" in mcp.refusal("check_weather_limits", **LIFT)
    settings.DEFAULT_HOME = "Leeds, UK"
    assert mcp.answer("check_weather_limits", **LIFT)["results"][0]["place"]["name"] == "Leeds"
    answer = mcp.answer("check_weather_limits", cities="York, UK; Qzxwvk", **LIFT)
    assert statuses(answer) == ["within", "unknown"]
    assert answer["summary"].startswith("No full answer for 1 of 2 places, Saturday")
    assert "Not known for place 2 of the list: Place not found." in answer["summary"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cities": ["Leeds"]}, "at least one limit"),
        ({"cities": "Leeds, York", "max_wind_gusts": 1}, '["Nice", "Paris, TX"] for two places'),
        (
            {"max_wind_gusts": 50, "max_wind_speed": 0, "max_temperature": 0, "max_uv_index": 0},
            "Many limits are 0",
        ),
        ({"cities": ["Leeds"] * 26, "max_wind_gusts": 1}, "at most 25"),
        ({"cities": ["Leeds"], "min_wind_speed": 9, "max_wind_speed": 8}, "above max_wind_speed"),
        ({"cities": ["Leeds"], "max_wind_gusts": 1, "start": "yesterday"}, "in the past"),
    ],
)
def test_a_bad_question_is_refused(mcp, arguments, words):
    assert words in mcp.refusal("check_weather_limits", **arguments)
