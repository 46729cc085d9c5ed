"""What `include` adds to an answer. It is Friday 25 December, 11:20 UTC."""

import json
from datetime import UTC, datetime

import pytest

from tests.harness.needs import facts
from tests.harness.weather import hours, snow
from tools.weather.domain.variables import EXTRAS
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.simulated_weather import Hour
from weathermcp.simulation import Response
from weathermcp.upstream import budget

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_skiing_in_georgia(says, sky):
    sky(hours("2026-12-30T00:00Z", 10, **snow(2)), temperature=-6, snow_depth=0.8)
    words = [
        "Gudauri, Mtskheta-Mtianeti, Georgia",
        "80 cm of snow on the ground. Snow on Wednesday, about 20 cm",
        "-6 to -3°C",
    ]
    says("get_forecast", words, city="Gudauri, Georgia", start="next week", include=["snow_depth"])


def test_sun_for_solar_panels(says, sky):
    sky(hours("2026-12-25T22:00Z", 8, radiation=600, sunshine=3600))
    words = ["Saturday 26 December", "4800 Wh/m²", "8 h of sunshine"]
    says("get_forecast", words, city="Adelaide", start="tomorrow", include="radiation,sunshine")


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


SAID = {
    "humidity": 2 * ("Humidity 80% on average",),
    "dew_point": ("Dew point 5°C on average", "Dew point 41°F on average"),
    "cloud_cover": 2 * ("Cloud cover 40% on average",),
    "soil_temperature": (
        "Topsoil temperature 10°C on average",
        "Topsoil temperature 50°F on average",
    ),
    "pressure": ("Pressure steady at about 1016 hPa", "Pressure steady at about 30 inHg"),
    "visibility": ("Visibility 8 km", "Visibility 5 mi"),
    "freezing_level": ("Freezing level 1500 m", "Freezing level 5000 ft"),
    "snow_depth": ("51 cm of snow on the ground", "20 in of snow on the ground"),
    "sunshine": 2 * ("2 h of sunshine",),
    "radiation": 2 * ("1000 Wh/m² of solar radiation",),
    "evapotranspiration": ("1 mm of evapotranspiration", "0.04 in of evapotranspiration"),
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
        assert answer["summary"].split(". ")[1] == SAID[name][units == "imperial"]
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
    said = {
        "metric": "3°C warmer than usual, and drier than the usual 5 mm",
        "imperial": "5°F warmer than usual, and drier than the usual 0.2 in",
    }
    assert f"December. About {said[units]}." in answer["summary"]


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


def test_a_night_is_not_said_to_have_the_whole_days_anomaly(mcp):
    summary = mcp.answer("get_forecast", city="Leeds", start="tonight", include="normal")["summary"]
    assert " usual over the whole day; for these hours, " in summary


def test_a_little_sunshine_is_told_in_minutes(says, sky):
    sky({"2026-12-26T12:00Z": {"sunshine": 720}}, sunshine=0)
    asked = {"city": "Leeds", "start": "tomorrow", "include": "sunshine"}
    says("get_forecast", ["12 minutes of sunshine."], **asked)


def test_no_place_has_the_deepest_snow_if_none_has_any(says, sky):
    sky(snow_depth=0)
    words = ["No snow on the ground in Leeds, England, United Kingdom or Oslo, Norway."]
    says("compare_weather", words, cities=["Leeds", "Oslo"], include="snow_depth")
