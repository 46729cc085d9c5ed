"""The air, the sea and alerts over time. It is Friday 25 December, 11:20 UTC."""

import json

import pytest

from tests.harness.needs import facts
from weathermcp.simulation.host import Response


@pytest.fixture(autouse=True)
def friday_at_11(clock):
    clock("2026-12-25T11:20Z")


@pytest.mark.parametrize(
    ("grains", "level"), [(29, "low"), (30, "moderate"), (80, "high"), (150, "very high")]
)
def test_pollen_is_dated_and_graded(mcp, upstreams, sky, grains, level):
    sky()
    upstreams.state["values"] = {"grass_pollen": grains}
    answer = mcp.answer("get_air_quality", city="Leeds", start="sunday")
    assert "Sunday 27 December: " in answer["summary"]
    assert f"Pollen in that time is at worst {level}" in answer["summary"]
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
    assert f"at worst US AQI {max(theirs['us_aqi'][30:36])} " in answer["summary"]
    assert (
        "reaches only to Monday 3 August"
        in mcp.answer("get_air_quality", city="Berlin", days=5)["summary"]
    )
    assert "earlier time" in mcp.refusal("get_air_quality", city="Berlin", start="tuesday")


def test_waves_over_a_day_and_a_sea_without_tides(mcp, sky, upstreams):
    # The simulator's waves are 0.3 m, and 0.08 m more for each km/h of wind.
    sky({"2026-12-27T14:00Z": {"wind_speed": 40}}, wind_speed=10)
    upstreams.state["values"] = {"sea_level_height_msl": 0.02}
    answer = mcp.answer("get_marine", city="Biarritz", start="sunday")
    assert (
        "waves of 1.1 to 3.5 m. At their highest, on Sunday 27 December 15:00" in answer["summary"]
    )
    assert "No tides can be told" in answer["summary"]
    assert not {"tides", "hourly"} & answer.keys()
    assert "reaches only to" in mcp.refusal("get_marine", city="Biarritz", start="2027-01-05")


def nws_alert(**times):
    properties = {"id": "1", "event": "Winter Storm Watch", "severity": "Severe", "ends": None}
    return Response({"features": [{"properties": properties | times}]})


def test_an_alert_with_no_end_gives_its_expiry_and_claims_no_end(mcp, upstreams):
    upstreams["nws"].script = [nws_alert(expires="2026-12-25T17:00:00-07:00")]
    result = mcp.result("get_alerts", city="Denver")
    (alert,) = result["structuredContent"]["alerts"]
    assert (alert.get("ends"), alert["expires"]) == (None, "2026-12-25T17:00-07:00")
    assert "the message expires Friday 25 December 17:00" in result["structuredContent"]["summary"]
    assert "further notice" not in result["content"][0]["text"]


def test_an_alert_that_is_still_to_come_says_when(mcp, upstreams):
    upstreams["nws"].script = [
        nws_alert(onset="2026-12-27T06:00:00-07:00", ends="2026-12-28T06:00:00-07:00")
    ]
    summary = mcp.answer("get_alerts", city="Denver")["summary"]
    assert (
        "1 alert still to come: Winter Storm Watch from Sunday 27 December 06:00 until" in summary
    )
    assert "active" not in summary


@pytest.mark.parametrize(
    ("name", "service", "query"),
    [
        ("California", "nws", {"area": "CA", "status": "actual"}),
        ("Norway", "met_norway", {"lang": "en"}),
    ],
)
def test_alerts_for_a_whole_area(mcp, sky, upstreams, name, service, query):
    sky(gusts=80)
    summary = mcp.answer("get_alerts", city=name)["summary"]
    assert summary.startswith(f"All of {name}: 1 active alert")
    assert "so this is for" not in summary
    assert upstreams[service].calls[0].query == query


def test_one_towns_all_clear_is_neither_its_states_nor_its_countrys(mcp, sky, upstreams):
    sky(gusts=10)
    assert mcp.answer("get_alerts", city="Los Angeles")["status"] == "none"
    upstreams["nws"].script = [nws_alert()]
    assert mcp.answer("get_alerts", city="California")["status"] == "active"
    country = mcp.answer("get_alerts", city="USA")
    assert country["status"] == "not_covered"
    assert "not an all-clear for all of United States" in country["summary"]


def test_the_summary_has_every_tide_of_the_asked_hours(mcp):
    answer = mcp.answer("get_marine", city="Lisbon", start="saturday night")
    times = [tide["time"][:16] for tide in answer["tides"]]
    that_night = [each for each in times if "2026-12-26T18:00" <= each < "2026-12-27T06:00"]
    assert len(that_night) == 2
    assert [each for each in that_night if each[11:] not in answer["summary"]] == []


def test_new_york_is_the_city_and_says_how_to_ask_for_the_state(mcp):
    assert "Ask for New York state" in mcp.answer("get_alerts", city="New York")["summary"]
    assert mcp.answer("get_alerts", city="New York state")["summary"].startswith("All of New York")
