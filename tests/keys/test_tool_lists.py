"""A key with a tool list is offered those tools, and nothing that leads to another."""

import json
import re
from dataclasses import replace

import pytest
from auditlog.models import LogEntry
from django.core.management import CommandError

from tests.harness.client import Client
from tests.harness.console import opened
from tests.harness.keys import keys
from weathermcp.family import Answer, Arguments, scope, tool
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS

pytestmark = pytest.mark.once

OPENING = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a"}}


@pytest.fixture
def created(http):
    return lambda flags, name="voice": Client(http, keys(f"create {name} {flags}")[0].strip())


@pytest.fixture
def voice(created):
    return created("--tool get_weather --tool get_forecast")


def instructions(client):
    return client.rpc("initialize", OPENING).json()["result"]["instructions"]


def stored(name="voice"):
    return ApiKey.objects.values_list("scopes", "tools").get(name=name)


def form_of(admin, name="voice"):
    return opened(admin, f"/admin/keys/apikey/{ApiKey.objects.get(name=name).pk}/change/")


def test_only_the_listed_tools_are_offered_and_callable(voice, created):
    assert voice.tool_names() == ["get_weather", "get_forecast"]
    assert voice.answer("getWeather", city="London")["place"]["name"] == "London"
    assert voice.refusal("get_climate", city="London") == (
        "get_climate is not on this client's tool list, which an admin can change. "
        "It can call: get_weather, get_forecast."
    )
    record = Record.objects.get(tool="get_climate")
    assert (record.outcome, record.key_name) == ("tool_error", "voice")
    other = created("--tool get_forecast", "other")
    assert other.refusal("getWeather", city="London").startswith("get_weather is not on")


def test_the_instructions_name_only_the_listed_tool(http, make_key, settings):
    settings.OPENAI_API_KEY = settings.FOOTBALL_DATA_API_KEY = "made-up"
    for name in {each.name for each in TOOLS.values()}:
        text = instructions(Client(http, make_key(scopes=list(SCOPES), tools=[name])))
        assert set(re.findall(r"[\w-]+", text)) & TOOLS.keys() <= {name}
        assert text or name == "vector-store-update"


class Nothing(Arguments):
    pass


def test_a_family_with_all_its_advice_in_the_scope_names_no_unlisted_tool(created, monkeypatch):
    for registry in (SCOPES, TOOLS):
        monkeypatch.setattr(registry, "_custom", set())
    advice = (
        "Heights are in metres. search finds a harbour, e.g. Dover.\n- tide_now: the\nheight\n"
        "- tide: a table"
    )
    tides = scope("tides", "Tides", instructions=advice)
    names = ("search", "tide", "tide_now")

    def function(arguments: Nothing) -> Answer:
        """The tide."""

    try:
        for name in names:
            tool(scope=tides, title=name, name=name)(function)
        assert instructions(created("--scope tides", "all")) == advice
        assert instructions(created("--tool tide_now")) == (
            "Heights are in metres.\n- tide_now: the\nheight"
        )
        assert "This client cannot" not in str(
            created("--tool get_news", "news").rpc("tools/list").json()
        )
    finally:
        del SCOPES["tides"]
        for name in names:
            del TOOLS[name]


def test_resources_and_prompts_follow_the_tools_that_they_need(voice, created):
    oslo = {"uri": "weather://current/Oslo"}
    briefing = {"name": "daily_briefing", "arguments": {"city": "Oslo"}}
    assert "Oslo" in voice.rpc("resources/read", oslo).json()["result"]["contents"][0]["text"]
    listed = voice.rpc("prompts/list").json()["result"]["prompts"]
    assert [each["name"] for each in listed] == ["trip_plan"]
    refused = voice.rpc("prompts/get", briefing).json()["error"]
    assert refused["code"] == -31403
    assert refused["message"].startswith("This needs get_alerts and get_air_quality.")

    trips = created("--tool get_climate", "trips")
    assert trips.rpc("prompts/list").json()["result"]["prompts"] == []
    assert trips.rpc("resources/templates/list").json()["result"]["resourceTemplates"] == []
    assert trips.rpc("resources/read", oslo).json()["error"]["code"] == -31403
    assert "contents" in trips.rpc("resources/read", {"uri": "weather://sources"}).json()["result"]


def test_advice_to_use_an_unlisted_tool_is_followed_by_a_note(voice, created, mcp):
    past = {"city": "London", "start": "2026-12-01"}
    assert mcp.refusal("get_forecast", **past).endswith("Use get_weather_history.")
    assert voice.refusal("get_forecast", **past).endswith(
        "Use get_weather_history. This client cannot call get_weather_history."
    )
    sea = created("--tool get_marine", "sea")
    (marine,) = sea.rpc("tools/list").json()["result"]["tools"]
    assert marine["description"].endswith(" This client cannot call get_forecast.")
    assert "This client" not in mcp.rpc("tools/list").text


def test_the_note_on_a_shared_answer_is_only_its_callers(created, monkeypatch):
    class Advice(Answer):
        summary: str = "For the sea, use get_marine."

    shared = Advice()
    monkeypatch.setitem(TOOLS, "get_news", replace(TOOLS["get_news"], function=lambda _: shared))
    every, one = created("--scope news --scope weather", "every"), created("--tool get_news")
    blocks = [client.result("get_news")["content"] for client in (every, one, every)]
    assert len(blocks[0]) == 1
    note = {"type": "text", "text": "This client cannot call get_marine."}
    assert blocks[1:] == [[*blocks[0], note], blocks[0]]


def test_a_large_body_needs_a_listed_tool_that_takes_one(created, settings):
    settings.OPENAI_API_KEY = "made-up"
    client = created("--tool vector-store-file-remove")
    params = {"name": "vector-store-file-add", "arguments": {"text": "x" * 400_000}}
    assert client.rpc("tools/call", params).status_code == 413


@pytest.mark.parametrize(
    ("flags", "scopes", "tools"),
    [
        ("--tool get_news", ["news"], ["get_news"]),
        ("--tool getWeather --tool get_weather", ["weather"], ["get_weather"]),
        ("--tool 'get_weather, get_news'", ["news", "weather"], ["get_news", "get_weather"]),
        ("--tool get_news --scope news --scope metrics", ["metrics", "news"], ["get_news"]),
    ],
)
def test_a_new_key_with_no_scope_gets_those_of_its_tools(created, flags, scopes, tools):
    created(flags)
    assert stored() == (scopes, tools)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("create a --tool get_wether", "no tool 'get_wether'. Did you mean get_weather?"),
        ("create a --tool GET_FORECAST", "Did you mean get_forecast?"),
        ("create a --tool ''", "no tool ''. The tools are: get_weather, get_forecast, "),
        ("create a --scope weather --tool get_news", "get_news needs the news scope"),
        ("update voice --tool get_news", "needs the news scope, and the scopes are only: weather"),
        ("update voice --scope news --tool get_weather", "get_weather needs the weather scope"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(voice, line, words):
    with pytest.raises(CommandError, match=re.escape(words)):
        keys(line)
    assert ApiKey.objects.count() == 1
    assert stored() == (["weather"], ["get_forecast", "get_weather"])


def test_a_change_applies_at_once_and_is_shown_and_audited(voice):
    assert len(voice.tool_names()) == 2
    keys("update voice --tool get_alerts")
    assert voice.tool_names() == ["get_alerts"]
    assert keys("list")[0].endswith("  get_alerts\n")
    assert json.loads(keys("list --json")[0])[0]["tools"] == ["get_alerts"]
    assert "get_alerts" in str(LogEntry.objects.latest("pk").changes["tools"][1])
    keys("update voice --all-tools")
    assert len(voice.tool_names()) == 13
    assert keys("list")[0].endswith("  all\n")


def test_scopes_that_do_not_fit_the_list_are_saved_with_a_warning(voice):
    assert "no tool of news" in keys("update voice --scope weather --scope news")[1]
    assert "get_forecast, get_weather, which it cannot" in keys("update voice --scope news")[1]
    assert voice.tool_names() == []


def test_a_list_of_tools_that_are_gone_allows_nothing(voice, admin):
    ApiKey.objects.update(tools=["get_tide"])
    keys("update voice --note Kitchen")
    assert form_of(admin)(note="Hall").status_code in (200, 302)
    assert ApiKey.objects.values_list("note", "tools").get() == ("Hall", ["get_tide"])
    assert (voice.tool_names(), instructions(voice)) == ([], "")
    assert voice.refusal("get_weather", city="Oslo").endswith("It can call no tool at present.")


def test_the_api_sets_and_clears_a_list(http, make_key):
    headers = {"Authorization": f"Bearer {make_key(scopes=['admin:write'])}"}
    body = {"name": "voice", "tools": ["get_news"]}
    made = http.post("/api/v1/keys", json=body, headers=headers).json()
    assert (made["scopes"], made["tools"]) == (["news"], ["get_news"])
    url = f"/api/v1/keys/{made['id']}"
    for bad in (["get_weather"], ["a\0"], None, "get_news"):
        refused = http.patch(url, json={"tools": bad}, headers=headers)
        assert (refused.status_code, refused.json()["detail"][0]["loc"][-1]) == (422, "tools")
    assert http.patch(url, json={"tools": []}, headers=headers).json()["tools"] == []


def test_the_console_sets_and_clears_a_list(voice, admin):
    assert "get_news needs the news scope" in form_of(admin)(tools=["get_news"]).text
    form_of(admin)(scopes=["weather", "news"], tools=["get_weather", "get_news"])
    assert voice.tool_names() == ["get_weather", "get_news"]
    assert "Only get_news, get_weather" in admin.get("/admin/keys/apikey/").text
    form_of(admin)(tools=[])
    assert len(voice.tool_names()) == 14


def test_two_tabs_that_each_untick_a_tool_do_not_give_the_key_all(voice, admin):
    first, second = form_of(admin), form_of(admin)
    first(tools=["get_weather"])
    assert "was changed after you opened this page" in second(tools=["get_forecast"]).text
    assert voice.tool_names() == ["get_weather"]


@pytest.mark.parametrize(
    ("terms", "calls_it"),
    [
        ({"scopes": "weather"}, True),
        ({"scopes": "weather", "tools": "get_forecast"}, False),
        ({"scopes": "finance"}, False),
    ],
)
def test_the_curl_line_of_a_new_key_calls_no_tool_that_it_lacks(admin, terms, calls_it):
    page = opened(admin, "/admin/keys/apikey/add/")(name="voice", **terms)
    curl = page.context["snippets"][-1].text
    assert ("get_weather" in curl, "tools/list" in curl) == (calls_it, not calls_it)
    assert ("tools" in admin.get("/admin/auditlog/logentry/").context["changes"][0].changes) == (
        "tools" in terms
    )
