"""What a model has to read stays small."""

import json

import jsonschema
import pytest

from tests.harness.client import Client
from tests.harness.schemas import check_answer
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS
from weathermcp.simulation import Response

pytestmark = pytest.mark.once


@pytest.fixture(autouse=True)
def christmas_morning(clock):
    clock("2026-12-25T09:20Z")


def size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def core_fields(value):
    """An answer without its summary, totals and minor fields. The rest has a tighter limit."""
    if isinstance(value, list):
        return [core_fields(each) for each in value]
    if not isinstance(value, dict):
        return value
    others = {"totals", "wind_direction", "kind", "elevation_m", "country_code"}
    others |= {"precipitation_minutes", "temperature_change_24h", "summary"}
    return {name: core_fields(value[name]) for name in value.keys() - others}


DEFAULT_CALLS = {
    "get_weather": {"city": "Springfield"},
    "get_forecast": {"city": "Springfield"},
    "compare_weather": {"cities": ["Springfield", "Portland", "San Jose"]},
    "find_weather_window": {"city": "Springfield", "max_wind_gusts": 50, "daylight_only": True},
    "check_weather_limits": {"cities": ["Springfield", "Portland"], "max_wind_gusts": 40},
    "get_weather_history": {"city": "Springfield", "start": "last week"},
    "get_climate": {"city": "Springfield"},
    "get_sun_and_moon": {"city": "Springfield"},
    "get_air_quality": {"city": "Berlin"},
    "get_marine": {"city": "Biarritz"},
    "get_observations": {"city": "Springfield"},
    "get_alerts": {"city": "Miami"},
    "find_place": {"query": "San Jose"},
}


def test_the_tool_list_is_small(mcp):
    tools = mcp.rpc("tools/list").json()["result"]["tools"]
    assert [tool["name"] for tool in tools] == list(DEFAULT_CALLS)
    inputs = [[tool["name"], tool["description"], tool["inputSchema"]] for tool in tools]
    check = inputs.pop(list(DEFAULT_CALLS).index("check_weather_limits"))
    assert size(inputs) < 16_000
    assert size(check) < 2400
    assert size(tools) < 46_000


def output_schemas(client):
    tools = client.rpc("tools/list").json()["result"]["tools"]
    return {tool["name"]: tool["outputSchema"] for tool in tools}


def nested_fields(schema):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield name
        yield from nested_fields(field)


def test_a_repeated_block_is_spelled_out_by_the_first_of_a_keys_tools(mcp, http, make_key):
    listed = output_schemas(mcp)
    assert "timezone" in listed["get_weather"]["properties"]["place"]["required"]
    assert listed["get_marine"]["properties"]["place"] == {
        "type": "object",
        "properties": {"id": {"type": "string"}, "name": {"type": "string"}},
        "additionalProperties": True,
    }
    alone = output_schemas(Client(http, make_key(tools=["get_marine"])))["get_marine"]
    assert alone["properties"]["place"] == listed["get_weather"]["properties"]["place"]


@pytest.mark.parametrize("tools", [[], ["compare_weather"], ["get_climate", "get_weather_history"]])
def test_every_field_is_spelled_out_somewhere_in_a_keys_list(http, make_key, tools):
    listed = output_schemas(Client(http, make_key(tools=tools)))
    spelled = {field for schema in listed.values() for field in nested_fields(schema)}
    full = (TOOLS[name].listing["outputSchema"] for name in listed)
    assert spelled == {field for schema in full for field in nested_fields(schema)}
    assert {"timezone", "fetched_at", "dew_point_mean", "confidence"} <= spelled


@pytest.mark.parametrize(
    ("hour", "problem"),
    [
        ({"time": "09:00", "gusts": 1}, "gusts is not declared"),
        ({"time": "09:00", "dew_point": None}, "None is no number"),
        ({"time": "09:00", "snowfall": True}, "True is no number"),
        ({"temperature": 1}, "time is missing"),
    ],
)
def test_the_harness_refuses_a_row_that_breaks_its_type(mcp, hour, problem):
    answer = mcp.answer("get_forecast", city="London") | {"hourly": [hour]}
    with pytest.raises(AssertionError, match=problem):
        check_answer("get_forecast", answer)


def instructions_of(client):
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a"}}
    return client.rpc("initialize", opening).json()["result"]["instructions"]


def test_the_instructions_are_short_and_name_every_tool(mcp):
    instructions = instructions_of(mcp)
    assert [name for name in DEFAULT_CALLS if f"{name}:" not in instructions] == []
    assert len(instructions.encode()) <= 600


@pytest.mark.parametrize(
    ("grant", "limit"),
    [
        ({"scopes": ["weather"]}, 600),
        ({"scopes": ["weather"], "tools": ["get_forecast"]}, 300),
        ({"scopes": ["preferences", "weather"]}, 700),
        ({"scopes": list(SCOPES)}, 1200),
    ],
)
def test_the_first_250_characters_hold_the_rules_for_all_weather_tools(
    http, make_key, settings, grant, limit
):
    settings.OPENAI_API_KEY = settings.FOOTBALL_DATA_API_KEY = "made-up"
    instructions = instructions_of(Client(http, make_key(**grant)))
    whole_sentences = instructions[:250].rpartition(".")[0]
    for rule in ("summary", "as the user named it", "leave city out", "not convert", "all-clear"):
        assert rule in whole_sentences
    assert len(instructions.encode()) <= limit


def test_the_weather_in_london_is_small(mcp):
    result = mcp.result("get_weather", city="London")
    assert size(result["structuredContent"]) <= 3300
    assert len(result["content"][0]["text"].encode()) <= 1200


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_weather", {}),
        ("get_forecast", {"days": 16, "time_of_day": "all"}),
        ("find_weather_window", {"max_wind_gusts": 50}),
        ("get_weather_history", {"start": "2026-01-01", "end": "2026-06-01"}),
        ("get_climate", {}),
        ("get_sun_and_moon", {"days": 7}),
        ("get_air_quality", {"days": 4, "time_of_day": "all"}),
        ("get_marine", {"city": "Biarritz"}),
        ("get_observations", {}),
    ],
)
def test_a_summary_of_one_place_is_small(mcp, tool, arguments):
    assert size(mcp.answer(tool, **{"city": "London"} | arguments, detail="summary")) <= 1500


def test_default_answers_are_small_and_fit_their_schemas(mcp, sky, upstreams):
    upstreams["nws"].script = [Response({"features": []})]  # A warning would add its own words.
    # Wordy weather, with a decimal in every figure.
    sky(
        temperature=-12.5,
        apparent_temperature=-19.5,
        code=73,
        precipitation=1.5,
        snowfall=1.05,
        probability=95,
        wind_speed=25.5,
        gusts=48.5,
    )
    for tool in mcp.rpc("tools/list").json()["result"]["tools"]:
        result = mcp.result(tool["name"], **DEFAULT_CALLS[tool["name"]])
        jsonschema.validate(result["structuredContent"], tool["outputSchema"])
        assert len(result["content"][0]["text"].encode()) < 2500, tool["name"]
        assert size(result["structuredContent"]) < 8 * 1024, tool["name"]
        assert size(core_fields(result["structuredContent"])) < 7 * 1024, tool["name"]


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("get_forecast", {"days": 5, "time_of_day": "all"}, "fewer days"),
        (
            "get_forecast",
            {"days": 4, "time_of_day": "all", "include": "humidity,dew_point,pressure,visibility"},
            "less in include",
        ),
        ("get_weather_history", {"start": "last week", "interval": "hour"}, "interval to day"),
        ("get_sun_and_moon", {"start": "this year to 2027-06-01"}, "at most 31 days"),
        ("get_weather_history", {"start": "2025 to 2026-06", "include": "normal"}, "400 days"),
        ("get_weather_history", {"start": "2010 to 2025"}, "about 100 rows"),
        (
            "get_weather_history",
            {"start": "1990-01-01", "end": "2026-06-01", "interval": "month"},
            "at most 400 months",
        ),
    ],
)
def test_too_many_rows_are_refused_with_advice(mcp, tool, arguments, advice):
    assert advice in mcp.refusal(tool, city="London", **arguments)


def test_the_largest_answers_stay_under_30_kb_and_their_core_fields_under_25(mcp):
    for tool, arguments in [
        ("get_forecast", {"days": 4, "time_of_day": "all"}),
        ("get_forecast", {"days": 16, "time_of_day": "08-13"}),
        ("get_weather_history", {"start": "2026-01-01", "end": "2026-04-02"}),
    ]:
        answer = mcp.answer(tool, city="London", **arguments)
        assert size(answer) < 30_000
        assert 15_000 < size(core_fields(answer)) < 25_000


def test_a_long_stretch_between_two_times_has_its_totals_without_its_hours(mcp, sky):
    sky(precipitation=1, code=61)
    answer = mcp.answer("get_forecast", city="London", start="2026-12-26T12:00", end="2026-12-31")
    assert (answer["totals"]["precipitation"], "hourly" in answer) == (12 + 5 * 24, False)
    assert "too long for hourly rows" in answer["summary"]
