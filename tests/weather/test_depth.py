"""`include`, wind and height. It is Friday 25 December, 11:20 UTC."""

import json
from datetime import UTC, datetime

import pytest

from tests.harness.needs import facts
from tests.harness.weather import frosts_between, rain
from tools.weather import tasks
from tools.weather.domain.variables import EXTRAS
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.simulated_weather import Hour
from weathermcp.simulation.host import Response
from weathermcp.upstream import budget


@pytest.fixture(autouse=True)
def friday_at_11(clock):
    clock("2026-12-25T11:20Z")


VALUES = {
    "relative_humidity_2m": 80,
    "dew_point_2m": 5,
    "cloud_cover": 40,
    "soil_temperature_6cm": 10,
    "pressure_msl": 1015.9,
    "visibility": 8047,
    "freezing_level_height": 1524,
    "snow_depth": 0.51,
    "sunshine_duration": 1800,
    "shortwave_radiation": 250,
    "et0_fao_evapotranspiration": 0.254,
}


@pytest.mark.parametrize(
    ("name", "figure", "metric", "imperial"),
    [
        ("humidity", "humidity_mean", (80, 80, "%"), (80, 80, "%")),
        ("dew_point", "dew_point_mean", (5, 5, "°C"), (41, 41, "°F")),
        ("cloud_cover", "cloud_cover_mean", (40, 40, "%"), (40, 40, "%")),
        ("soil_temperature", "soil_temperature_mean", (10, 10, "°C"), (50, 50, "°F")),
        ("pressure", "pressure_min", (1015.9, 1015.9, "hPa"), (30, 30, "inHg")),
        ("visibility", "visibility_min", (8.05, 8.05, "km"), (5, 5, "mi")),
        ("freezing_level", "freezing_level_max", (1524, 1524, "m"), (5000, 5000, "ft")),
        ("snow_depth", "snow_depth_max", (51, 51, "cm"), (20.1, 20.1, "in")),
        ("sunshine", "sunshine", (0.5, 2, "h"), (0.5, 2, "h")),
        ("radiation", "radiation", (250, 1000, "Wh/m²"), (250, 1000, "Wh/m²")),
        ("evapotranspiration", "evapotranspiration", (0.25, 1, "mm"), (0.01, 0.039, "in")),
    ],
)
def test_an_included_variable(mcp, upstreams, name, figure, metric, imperial):
    """Each expectation is an hour's value, the total of four hours, and the unit."""
    upstreams.state["values"] = VALUES
    for units, expected in (("metric", metric), ("imperial", imperial)):
        asked = {"start": "tomorrow", "time_of_day": "10-14", "include": [name], "units": units}
        result = mcp.result("get_forecast", city="Leeds", **asked)
        answer = result["structuredContent"]
        (hour, *_), (day,) = answer["hourly"], answer["daily"]
        assert (hour[name], answer["totals"][figure], answer["units"][name]) == expected
        assert hour.keys() & set(EXTRAS) == {name}
        assert figure in day
        assert f"{expected[1]}" in answer["summary"]
        assert (
            name.replace("_", " ").capitalize() in result["content"][0]["text"].partition("\n")[2]
        )


def test_extras_are_fetched_once_when_asked_for_and_budgeted(mcp, upstreams):
    calls = upstreams["open_meteo_forecast"].calls
    mcp.answer("get_forecast", city="Leeds")
    assert "visibility" not in calls[0].query["hourly"]
    for include in ("Visibility", "sunshine, dew point", '["snow_depth"]'):
        mcp.answer("get_forecast", city="Leeds", include=include)
    assert len(calls) == 2
    assert budget.used(open_meteo.quota())["day"] == pytest.approx((22 + 11) / 10 * 17 / 14)
    assert "'humidity', 'dew_point'" in mcp.refusal(
        "get_forecast", city="Leeds", include=["pollen"]
    )


def test_the_fallback_gives_what_it_has_and_the_rest_is_named(mcp, upstreams):
    for service in ("forecast", "archive", "ensemble"):
        upstreams[f"open_meteo_{service}"].fault = "html"
    include = ["humidity", "sunshine", "normal", "confidence"]
    answer = mcp.answer("get_forecast", city="Leeds", start="tomorrow", include=include)
    assert "humidity_mean" in answer["totals"]
    assert not {"sunshine", "pressure_min", "confidence"} & answer["totals"].keys()
    for name, title in (
        ("sunshine", "Extra forecast data"),
        ("normal", "Climate data"),
        ("confidence", "The ensemble"),
    ):
        assert f"Missing: {name}. {title} is unavailable right now" in answer["summary"]


def test_stored_extras_serve_beside_the_fallbacks_six_hour_steps(mcp, upstreams, clock):
    upstreams.state["values"] = VALUES
    asked = {
        "city": "Leeds",
        "start": "2026-12-30",
        "time_of_day": "12-18",
        "include": ["sunshine"],
    }
    mcp.answer("get_forecast", **asked)
    upstreams["open_meteo_forecast"].fault = "html"
    clock("2026-12-25T14:20Z")
    answer = mcp.answer("get_forecast", **asked)
    assert [(hour["period_hours"], hour["sunshine"]) for hour in answer["hourly"]] == [(6, 3)]
    assert "included is stale, 3 hours old" in answer["summary"]


def test_the_archive_has_its_own_soil_and_no_visibility(mcp, upstreams):
    upstreams.state["values"] = {"soil_temperature_0_to_7cm": 6.5}
    include = ["soil_temperature", "visibility"]
    answer = mcp.answer("get_weather_history", city="Leeds", start="2020-05-01", include=include)
    assert answer["daily"][0]["soil_temperature_mean"] == 6.5
    assert "Missing, as no source has it for that time: visibility." in answer["summary"]
    recent = mcp.answer("get_weather_history", city="Leeds", start="last night", include=include)
    assert "visibility_min" in recent["totals"]


@pytest.mark.parametrize(
    ("units", "difference", "amount"), [("metric", 3, 4.8), ("imperial", 5.4, 0.19)]
)
def test_against_normal(mcp, upstreams, units, difference, amount):
    this_year = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
    upstreams.state["sky"] = lambda _, __, at: (
        Hour(temperature=13) if at > this_year + 86_400 else Hour(precipitation=0.1)
    )
    answer = mcp.answer(
        "get_forecast", city="Leeds", start="weekend", include=["normal"], units=units
    )
    totals = answer["totals"]
    assert (totals["temperature_vs_normal"], totals["precipitation_normal"]) == (difference, amount)
    assert answer["daily"][0]["temperature_vs_normal"] == difference
    assert f"{difference}{answer['units']['temperature']} warmer than normal" in answer["summary"]


@pytest.mark.parametrize(
    ("spread", "in_fahrenheit", "confidence"),
    [(1, 1.8, "high"), (2.5, 4.5, "medium"), (4, 7.2, "low")],
)
def test_confidence(mcp, upstreams, spread, in_fahrenheit, confidence):
    upstreams.state["values"] = {"temperature_2m_spread": spread}
    answer = mcp.answer("get_forecast", city="Leeds", include=["confidence"], units="imperial")
    for row in (answer["totals"], *answer["daily"]):
        assert (row["temperature_spread"], row["confidence"]) == (in_fahrenheit, confidence)
    assert upstreams["open_meteo_ensemble"].calls[0].query["models"] == "ecmwf_ifs025_ensemble_mean"


def test_a_recorded_spread(mcp, upstreams, clock):
    clock("2026-10-03T19:30Z")
    recorded = (facts() / "captures/open-meteo-more/ensemble-spread.json").read_bytes()
    upstreams["open_meteo_ensemble"].script = [Response(recorded)]
    answer = mcp.answer(
        "get_forecast", city="52.25,6.75", start="next 3 hours", include=["confidence"]
    )
    theirs = json.loads(recorded)["hourly"]
    spreads = [hour.get("temperature_spread") for hour in answer["hourly"]]
    assert spreads == [*theirs["temperature_2m_spread"], None]
    assert "Missing for some hours: confidence." in answer["summary"]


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


def test_a_days_wind_direction_is_where_most_of_its_air_came_from(mcp, upstreams):
    upstreams.state["sky"] = lambda _, __, at: [
        Hour(wind_direction=350, wind_speed=30),
        Hour(wind_direction=10, wind_speed=30),
        Hour(wind_direction=180, wind_speed=2),
        Hour(wind_direction=180, wind_speed=2),
    ][at // 3600 % 4]
    answer = mcp.answer("get_forecast", city="Leeds", start="tomorrow", time_of_day="all")
    assert [hour["wind_direction"] for hour in answer["hourly"][:3]] == [350, 10, 180]
    assert answer["daily"][0]["wind_direction"] == 0
    assert "from the N," in answer["summary"]


@pytest.mark.parametrize("fault", [None, "html"], ids=["Open-Meteo", "MET Norway"])
def test_a_height_has_its_own_forecast(mcp, sky, upstreams, fault):
    sky({"2026-12-25T15:00Z": rain(2)})
    upstreams["open_meteo_forecast"].fault = fault
    above, below = (mcp.answer("get_weather", city="Zermatt", elevation_m=m) for m in (2000, None))
    # The simulator's air cools by 0.65°C for each 100 m.
    assert (above["current"]["temperature"], below["current"]["temperature"]) == (-3, 10)
    assert (above["place"]["id"], above["place"]["elevation_m"]) == (below["place"]["id"], 2000)
    assert "taken at 2000 m" in above["summary"]
    assert "no snow" not in above["summary"]


def test_a_popular_height_is_refreshed_at_that_height(mcp, sky, upstreams, clock):
    sky()
    for metres in (2000, None):
        mcp.answer("get_weather", city="Zermatt", elevation_m=metres)
    clock("2026-12-25T11:48Z")
    tasks.refresh_forecasts()
    clock("2026-12-25T12:00Z")
    answer = mcp.answer("get_weather", city="Zermatt", elevation_m=2000)
    assert (answer["current"]["temperature"], answer["source"]["fetched_at"][11:16]) == (
        -3,
        "12:48",
    )
    heights = [call.query.get("elevation") for call in upstreams["open_meteo_forecast"].calls]
    assert heights == ["2000", None, None, "2000"]


def test_a_point_has_the_height_of_the_providers_terrain(mcp, upstreams, clock):
    clock("2026-07-31T09:20Z")
    recorded = (facts() / "captures/open-meteo-forecast/toronto-16-days.json").read_bytes()
    upstreams["open_meteo_forecast"].script = [Response(recorded)]
    place = mcp.answer("get_weather", city="43.65,-79.38")["place"]
    assert (place["kind"], place["elevation_m"]) == ("point", 99)


@pytest.mark.parametrize(
    ("point", "first", "last", "expected", "words"),
    [
        ("52,0", (11, 5), (4, 20), ("11-05", "04-20"), "last frost is typically on 20 April"),
        ("37,0", (1, 10), (2, 5), ("01-10", "02-05"), "the first on 10 January"),
        ("-40,0", (5, 12), (9, 30), ("05-12", "09-30"), "typically on 30 September"),
        ("80,0", (1, 1), (12, 31), (None, None), "in any month"),
        ("5,0", (2, 30), (2, 31), (None, None), "in 0 of 9 winters"),
    ],
)
def test_frost_dates(mcp, upstreams, point, first, last, expected, words):
    upstreams.state["sky"] = frosts_between(first, last)
    answer = mcp.answer("get_climate", city=point)
    assert (answer.get("first_frost"), answer.get("last_frost")) == expected
    assert words in answer["summary"]
