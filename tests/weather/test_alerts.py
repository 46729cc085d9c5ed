"""get_alerts. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness import meteoalarm
from weathermcp.simulation import Response

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_warnings_for_miami(mcp, sky, clock):
    clock("2026-12-25T09:20Z")
    sky(gusts=80)
    answer = mcp.answer("get_alerts", city="Miami")
    assert answer["status"] == "active"
    assert "1 active alert: Wind Advisory until Friday 10:00" in answer["summary"]


@pytest.mark.parametrize(
    ("city", "words"),
    [
        ("Glasgow", "1 active alert: Storm (orange) until Friday 18:00."),
        ("Edinburgh", "No weather alerts are in force"),
    ],
)
def test_storm_warnings_in_scotland(says, upstreams, city, words):
    upstreams["meteoalarm"].handler = meteoalarm.serving(meteoalarm.message())
    says("get_alerts", [f"{city}, Scotland", words], city=city)


def nws_alert(**times):
    properties = {"id": "1", "event": "Winter Storm Watch", "severity": "Severe", "ends": None}
    return Response({"features": [{"properties": properties | times}]})


def test_an_alert_with_no_end_gives_its_expiry_and_claims_no_end(mcp, upstreams):
    upstreams["nws"].script = [nws_alert(expires="2026-12-25T17:00:00-07:00")]
    result = mcp.result("get_alerts", city="Denver")
    (alert,) = result["structuredContent"]["alerts"]
    assert (alert.get("ends"), alert["expires"]) == (None, "2026-12-25T17:00-07:00")
    assert "the message expires Friday 17:00" in result["structuredContent"]["summary"]
    assert "further notice" not in result["content"][0]["text"]


def test_an_alert_that_is_still_to_come_says_when(mcp, upstreams):
    upstreams["nws"].script = [
        nws_alert(onset="2026-12-27T06:00:00-07:00", ends="2026-12-28T06:00:00-07:00")
    ]
    summary = mcp.answer("get_alerts", city="Denver")["summary"]
    assert "1 alert still to come: Winter Storm Watch from Sunday 06:00 until" in summary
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
    assert summary.startswith(f"All of {name}, Friday 25 December ")
    assert ". 1 active alert: " in summary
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


def test_new_york_is_the_city_and_not_the_state(mcp):
    assert "not all of New York state" in mcp.answer("get_alerts", city="New York")["summary"]
    assert mcp.answer("get_alerts", city="New York state")["summary"].startswith("All of New York")
