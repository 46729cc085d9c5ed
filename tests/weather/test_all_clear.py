"""No answer reads as an all-clear unless its source was just read, in whole, and had nothing."""

from datetime import datetime, timedelta

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.background import finish_background_fetches
from tests.harness.meteoalarm import serving
from tests.harness.recorded_warnings import (
    ALL_CLEAR_WORDS,
    NORWAY,
    RECORDINGS,
    TORONTO,
    damaged_reply,
    is_an_all_clear,
)
from tests.harness.seeded import seeded
from tools.weather.datasets import catalogue
from tools.weather.datasets.feeds import FEEDS
from weathermcp.datasets import background
from weathermcp.datasets.models import StoredData
from weathermcp.simulation import Response
from weathermcp.storage import memory
from weathermcp.upstream import service_status

pytestmark = pytest.mark.once

TOOLS = (
    *("get_alerts", "get_weather", "getWeather", "get_forecast", "compare_weather"),
    *("find_weather_window", "get_marine", "resource"),
)


@pytest.fixture(autouse=True)
def calm(sky):
    sky(gusts=10)


def reads_as_all_clear(mcp, tool, place):
    if tool == "resource":
        reply = mcp.rpc("resources/read", {"uri": f"weather://current/{place}"})
        assert "Internal error" not in reply.text
        return any(words in reply.text for words in ALL_CLEAR_WORDS)
    asked = {"cities": [place, "Mumbai"]} if tool == "compare_weather" else {"city": place}
    result = mcp.result(tool, **asked)
    return is_an_all_clear(result.get("structuredContent", {}), result["content"][0]["text"])


def forget_warnings():
    finish_background_fetches()
    StoredData.objects.filter(dataset__in=[catalogue.ALERTS.name, FEEDS.name]).delete()
    memory.clear_all()
    service_status.close_breakers()
    background._failed_at.clear()


@seeded(20)
@given(recording=st.sampled_from(RECORDINGS), data=st.data())
def test_no_damaged_repeated_or_late_message_gives_an_all_clear(mcp, upstreams, recording, data):
    """A short pass through the endpoint. tests/pure/test_all_clear.py has many more examples."""
    forget_warnings()
    service, body = upstreams[recording.service], data.draw(damaged_reply(recording))
    tools = data.draw(st.lists(st.sampled_from(TOOLS), min_size=2, max_size=2, unique=True))
    now = datetime.fromisoformat(recording.now)
    # The source had nothing a while ago, and may have said that this would hold for years.
    if minutes_ago := data.draw(st.sampled_from([0, 11, 45])):
        lasting = {"Expires": "Fri, 01 Jan 2100 00:00:00 GMT"}
        service.handler = lambda call: Response(recording.quiet(), headers=lasting)
        with time_machine.travel(now - timedelta(minutes=minutes_ago)):
            assert reads_as_all_clear(mcp, "get_alerts", recording.place)
    service.handler = lambda call: Response(body)
    with time_machine.travel(now):
        assert [tool for tool in tools if reads_as_all_clear(mcp, tool, recording.place)] == []
        finish_background_fetches()


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_gives_an_all_clear_when_there_is_one(mcp, upstreams, tool):
    upstreams["meteoalarm"].handler = serving()
    assert reads_as_all_clear(mcp, tool, "Calais")


def test_an_all_clear_does_not_last_as_long_as_its_source_allows(mcp, upstreams, clock):
    lasting = {"Expires": "Sat, 14 Nov 2026 10:00:00 GMT"}
    quiet = NORWAY.quiet()
    upstreams["met_norway"].handler = lambda call: Response(quiet, headers=lasting)
    for now, status in (("09:00", "none"), ("09:09", "none"), ("09:11", "not_covered")):
        clock(f"2026-11-14T{now}Z")
        assert mcp.answer("get_alerts", city="Oslo")["status"] == status
    assert len(upstreams["met_norway"].calls) == 1


def test_the_recorded_toronto_warnings(mcp, replay):
    """Toronto is five hours behind UTC, in which the recording has its times."""
    recorded = replay("eccc", f"{TORONTO.capture}.json", TORONTO.now)
    expected = [
        {"event": "freezing rain warning", "severity": "Moderate", "level": "yellow"}
        | {"starts": "2026-03-05T17:00-05:00", "ends": "2026-03-06T01:00-05:00"},
        {"event": "special weather statement", "severity": "Unknown"}
        | {"starts": "2026-03-05T18:00-05:00", "ends": "2026-03-06T09:00-05:00"},
    ]
    answer = mcp.answer("get_alerts", city="Toronto")
    for alert, facts_of_it in zip(answer["alerts"], expected, strict=True):
        assert alert.items() >= facts_of_it.items()
        assert "expires" not in alert
    warning = answer["alerts"][0]
    assert warning["description"] == recorded["features"][0]["properties"]["alert_text_en"]
    assert (answer["status"], warning["issued"]) == ("active", "2026-03-05T16:26-05:00")
    assert "City of Toronto" in warning["area"]
    forecast = mcp.answer("get_forecast", city="Toronto")
    assert forecast["warnings"] == expected
    assert "freezing rain warning (yellow) until Friday 01:00" in forecast["summary"]
    assert "Environment and Climate Change Canada" in forecast["source"]["attribution"]
    morning = mcp.answer("get_forecast", city="Toronto", start="friday", time_of_day="morning")
    assert morning["warnings"] == expected[1:]
    replay("eccc", "eccc/toronto-clear.json", "2026-08-05T21:17Z")
    assert mcp.answer("get_alerts", city="Toronto")["status"] == "none"
    assert mcp.answer("get_forecast", city="Toronto")["warnings"] == []


@pytest.fixture
def freezing_rain(upstreams):
    """It is `continued`. Its event ends at 06:00 UTC, and it expires at 08:04."""
    recorded = TORONTO.document()
    only = {"features": recorded["features"][3:4], "numberMatched": 1, "numberReturned": 1}
    upstreams["eccc"].handler = lambda call: Response(recorded | only)


def test_a_canadian_warning_is_shown_past_its_end_until_it_expires(mcp, freezing_rain, clock):
    for now in ("05:59:30", "06:00:30", "08:03:30"):
        clock(f"2026-03-06T{now}Z")
        (alert,) = mcp.answer("get_alerts", city="Toronto")["alerts"]
        assert len(mcp.answer("get_weather", city="Toronto")["warnings"]) == 1
    assert (alert.get("ends"), alert["expires"]) == (None, "2026-03-06T03:04-05:00")
    assert mcp.answer("get_forecast", city="Toronto", start="saturday")["warnings"] == []
    clock("2026-03-06T08:04:30Z")
    assert mcp.answer("get_alerts", city="Toronto")["status"] == "none"
