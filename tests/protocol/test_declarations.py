"""What is published of the declared tools, resources, prompts and cards, and to whom."""

import hashlib
import json
import re

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.harness.client import MODERN, Client
from weathermcp import family
from weathermcp.history.models import Record
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS

pytestmark = pytest.mark.once


# What Gemini, the strictest client, accepts.
PORTABLE_KEYWORDS = {
    *("type", "description", "default", "enum", "minimum", "maximum"),
    *("minLength", "maxLength", "pattern", "items", "minItems", "maxItems"),
    *("properties", "required", "additionalProperties", "maxProperties"),
}


def keywords(schema):
    inner = [
        *schema.get("properties", {}).values(),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]
    return set(schema).union(*(keywords(each) for each in inner if isinstance(each, dict)))


def test_published_schemas_are_portable(http, make_key, settings):
    settings.OPENAI_API_KEY = settings.FOOTBALL_DATA_API_KEY = "made-up"
    tools = Client(http, make_key(scopes=list(SCOPES))).rpc("tools/list").json()["result"]["tools"]
    assert len(tools) == 31
    for tool in tools:
        assert len(tool["annotations"]) == 4
        for schema in (tool["inputSchema"], tool["outputSchema"]):
            assert schema["type"] == "object"
            assert keywords(schema) <= PORTABLE_KEYWORDS, tool["name"]
            assert "null" not in json.dumps(schema), tool["name"]
        for argument in tool["inputSchema"]["properties"].values():
            assert isinstance(argument["type"], str)
            assert argument["description"]
            assert ("items" in argument) == (argument["type"] == "array")


def test_an_argument_with_choices_names_every_one_in_its_description():
    """Some bridges drop `enum`, and their models then have only the description to go by."""
    choices = [
        (name, argument["description"], choice)
        for name, each in TOOLS.items()
        for argument in each.listing["inputSchema"]["properties"].values()
        for choice in argument.get("items", argument).get("enum", ())
    ]
    assert len(choices) > 100
    assert [each for each in choices if each[2] not in re.findall(r"[\w/]+", each[1])] == []


def test_resources_and_prompts_need_the_scope(http, make_key):
    mcp = Client(http, make_key(scopes=["metrics"]))
    assert mcp.tool_names() == []
    assert mcp.rpc("resources/list").json()["result"] == {"resources": []}
    assert mcp.rpc("prompts/list").json()["result"] == {"prompts": []}
    assert "weather scope" in mcp.refusal("get_weather", city="London")
    for reply in (
        mcp.rpc("resources/read", {"uri": "weather://sources"}),
        mcp.rpc("resources/read", {"uri": "ui://weather/forecast_card/any.html"}),
        mcp.rpc("prompts/get", {"name": "trip_plan"}),
    ):
        assert reply.status_code == 200
        assert "weather scope" in reply.json()["error"]["message"]


def test_a_card_is_found_through_its_tools_and_read_by_any_version(mcp):
    tools = mcp.rpc("tools/list").json()["result"]["tools"]
    metas = {tool["name"]: tool["_meta"] for tool in tools if "_meta" in tool}
    uri = metas["get_weather"]["ui"]["resourceUri"]
    both_keys = {"ui": {"resourceUri": uri}, "ui/resourceUri": uri}
    assert metas == dict.fromkeys(
        ["get_weather", "get_forecast", "compare_weather", "check_weather_limits"], both_keys
    )

    for asked in (uri, "ui://weather/forecast_card/older.html"):
        (page,) = mcp.rpc("resources/read", {"uri": asked}, MODERN).json()["result"]["contents"]
        assert hashlib.sha256(page.pop("text").encode()).hexdigest()[:12] in uri
        assert page == {
            "uri": asked,
            "mimeType": "text/html;profile=mcp-app",
            "_meta": {"ui": {"prefersBorder": True}},
        }
    assert Record.objects.latest("id").answer == "[text/html;profile=mcp-app]"
    assert "ui://" not in mcp.rpc("resources/list").text + mcp.rpc("resources/templates/list").text


def test_a_tool_cannot_have_a_card_that_its_callers_may_not_read():
    with pytest.raises(ImproperlyConfigured, match="scope"):
        family.tool(scope=SCOPES["metrics"], title="Any", card=TOOLS["get_weather"].card)
