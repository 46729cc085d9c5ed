"""get_air_quality. It is Friday 25 December, 11:20 UTC."""

import json

import pytest

from tests.harness.needs import facts
from weathermcp.simulation import Response

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_delhis_air(mcp, upstreams):
    upstreams.state["values"] = {"us_aqi": 201, "european_aqi": 100, "pm2_5": 151.5}
    answer = mcp.answer("get_air_quality", city="Delhi")
    assert "Air quality very unhealthy now (US AQI 201)." in answer["summary"]
    assert answer["current"]["european_aqi_category"] == "very poor"
    assert (answer["current"]["pm2_5"], len(answer["daily"])) == (151.5, 3)
    assert "pollen" not in answer["current"]


def test_the_air_for_a_run_in_delhi(says, upstreams):
    upstreams.state["values"] = {"us_aqi": 240}
    words = ["Saturday 26 December, 05:30-06:30", "very unhealthy (US AQI 240)"]
    says("get_air_quality", words, city="Delhi", start="tomorrow", time_of_day="6am")


def test_dust_on_a_coming_day_is_told_unless_the_air_is_good(says, upstreams):
    upstreams.state["values"] = {"us_aqi": 170, "pm2_5": 41.2, "pm10": 310}
    words = ["Particles reach PM2.5 41 and PM10 310 µg/m³."]
    says("get_air_quality", words, city="Kano", start="monday")
    upstreams.state["values"] = {"us_aqi": 20}
    assert "Particles" not in says("get_air_quality", [], city="Lagos", start="monday")["summary"]


def test_pollen_where_no_source_has_it(says):
    says("get_air_quality", ["No pollen data", "only in Europe", "US AQI"], city="Austin")


def test_pollen_in_london_on_sunday(says, sky, upstreams):
    sky()
    upstreams.state["values"] = {"alder_pollen": 500}
    words = ["Sunday 27 December", "Pollen very high (alder)."]
    says("get_air_quality", words, city="London", start="sunday")


@pytest.mark.parametrize(
    ("grains", "level"), [(29, "low"), (30, "moderate"), (80, "high"), (150, "very high")]
)
def test_pollen_is_dated_and_graded(mcp, upstreams, sky, grains, level):
    sky()
    upstreams.state["values"] = {"grass_pollen": grains}
    answer = mcp.answer("get_air_quality", city="Leeds", start="sunday")
    assert "Sunday 27 December. " in answer["summary"]
    assert f"Pollen {level}" in answer["summary"]
    assert [(day["date"], day["pollen"]["grass"]) for day in answer["daily"]] == [
        ("2026-12-27", grains)
    ]


def test_recorded_air_by_the_hour(mcp, upstreams, clock):
    clock("2026-07-31T09:20Z")
    recorded = (facts() / "captures/open-meteo-air-quality/berlin.json").read_bytes()
    upstreams["open_meteo_air_quality"].script = [Response(recorded)]
    theirs = json.loads(recorded)["hourly"]
    answer = mcp.answer("get_air_quality", city="Berlin", start="tomorrow", time_of_day="morning")
    for name in ("us_aqi", "pm2_5"):
        assert [hour[name] for hour in answer["hourly"]] == theirs[name][30:36]
    ours, whole_day = (theirs["european_aqi"][hours] for hours in (slice(30, 36), slice(24, 48)))
    figures = f"{min(ours)} to {max(ours)}; {max(whole_day)} outside these hours"
    assert f"Air quality fair (European AQI {figures})." in answer["summary"]
    assert f"US AQI {max(theirs['us_aqi'][30:36])} (moderate" in answer["summary"]
    assert (
        "reaches only to Monday 3 August"
        in mcp.answer("get_air_quality", city="Berlin", days=5)["summary"]
    )
    assert "earlier time" in mcp.refusal("get_air_quality", city="Berlin", start="tuesday")
