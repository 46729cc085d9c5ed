"""Arguments as real clients and proxies send them."""

import json

import pytest

from tests.harness.client import Client
from weathermcp.history.models import Record

pytestmark = pytest.mark.once

N8N = {"toolCallId": "c1", "sessionId": "s1", "action": "sendMessage", "chatInput": "private words"}


@pytest.mark.parametrize("added", [N8N, {"wait_for_previous": True}], ids=["n8n", "Gemini CLI"])
@pytest.mark.parametrize("encode", [dict, json.dumps], ids=["object", "JSON text"])
def test_names_that_a_client_adds_are_dropped_and_not_recorded(mcp, added, encode):
    params = {"name": "get_weather", "arguments": encode({"city": "London"} | added)}
    result = mcp.rpc("tools/call", params).json()["result"]
    assert result["structuredContent"]["place"]["name"] == "London"
    assert Record.objects.get().arguments == '{"city":"London"}'


def test_they_stay_out_of_the_history_of_failed_calls_and_prompts_too(mcp):
    assert "Unknown argument" in mcp.refusal("get_weather", citty="London", **N8N)
    assert "error" in mcp.call("no_such_tool", **N8N).json()
    prompt = {"name": "trip_plan", "arguments": {"city": "Oslo"} | N8N}
    assert "Oslo" in mcp.rpc("prompts/get", prompt).text
    recorded = list(Record.objects.values_list("arguments", flat=True))
    assert len(recorded) == 3
    assert not any(name in text for name in N8N for text in recorded)


@pytest.mark.parametrize(
    ("tool", "meant", "filled_in"),
    [
        ("get_forecast", {"city": "Oslo"}, {"days": 0, "start": "null", "time_of_day": "null"}),
        ("get_forecast", {"city": "Oslo"}, {"days": "0", "start": 0, "units": "undefined"}),
        ("get_forecast", {"city": "Oslo"}, {"days": False, "latitude": 0, "longitude": 0}),
        ("get_weather", {"latitude": 0, "longitude": 9}, {"city": "null"}),
        ("get_weather", {"latitude": 0, "longitude": 9}, {"city": "None"}),
        ("compare_weather", {"cities": ["Oslo", "Rome"]}, {"days": 0, "start": "None"}),
        (
            "get_weather_history",
            {"city": "Oslo", "start": "2020-01-01"},
            {"end": "null", "interval": "null"},
        ),
        ("get_climate", {"city": "Oslo"}, {"month": 0}),
        ("find_place", {"query": "Oslo"}, {"country": "null"}),
    ],
)
def test_a_placeholder_that_would_be_refused_counts_as_left_out(mcp, clock, tool, meant, filled_in):
    clock("2026-12-25T12:00Z")
    assert mcp.answer(tool, **meant, **filled_in) == mcp.answer(tool, **meant)


def test_a_zero_that_means_something_is_kept(mcp):
    answer = mcp.answer("get_forecast", latitude=0, longitude=0, start="tomorrow", time_of_day=0)
    assert answer["place"]["id"] == "0,0"
    assert [hour["time"][11:16] for hour in answer["hourly"]] == ["00:00"]
    assert mcp.answer("get_weather", city="None, Italy")["place"]["country_code"] == "IT"


def test_a_placeholder_does_not_stand_in_for_what_is_required(mcp):
    assert "start is required" in mcp.refusal("get_weather_history", city="Oslo", start="null")
    assert "city name is required" in mcp.refusal("get_weather", city="null")
    for city in ("null", "None"):
        assert "city name is required" in mcp.refusal(
            "get_weather", city=city, latitude=0, longitude=0
        )
    assert "Invalid days" in mcp.refusal("get_forecast", city="Oslo", days=17, start="null")


def test_placeholders_in_a_new_store(http, make_key, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    mcp = Client(http, make_key(scopes=["vector_stores:write"]))
    store = mcp.answer("vector-store-create", name="null", expires_after_days=0, metadata="null")
    assert (store["name"], store["expires_after"], store["metadata"]) == ("null", None, {})
