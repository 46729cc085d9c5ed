"""The steps of the acceptance scenarios."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import jsonschema
import pytest
from django.utils import timezone
from pytest_bdd import given, parsers, scenarios, then, when

from tests.harness.programs import wait_until
from tools.weather.sources.meteoalarm import client as meteoalarm
from weathermcp.health.tasks import check_health
from weathermcp.history import recording
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.scopes import SCOPES
from weathermcp.simulation import Response
from weathermcp.upstream import transport
from weathermcp.upstream.services import SERVICES

scenarios("core.feature", "vector_stores.feature", "families.feature")

CITIES = ["Oslo", "Lima", "Cairo", "Perth", "Hanoi"]
RIGHT_KEY, WRONG_KEY = "the-key-from-the-environment", "wmcp_ThisIsNotAKeyOfOurs"


def answer_of(reply):
    return reply.json()["result"]["structuredContent"]


def text_of(reply):
    return reply.json()["result"]["content"][0]["text"]


def set_fault(upstreams, fault):
    for service in SERVICES:
        upstreams[service].fault = fault


@given("it is 7.5 degrees with light rain, and feels like 4.2")
def light_rain(sky):
    sky(temperature=7.5, apparent_temperature=4.2, code=61, precipitation=0.4)


@given("the upstreams are down")
def upstreams_down(upstreams):
    set_fault(upstreams, "error")


@given("the upstreams trickle their replies for a minute")
def upstreams_trickle(upstreams):
    set_fault(upstreams, "trickle")


@given("the time that each wait is allowed is noted", target_fixture="allowed")
def note_allowed_seconds(monkeypatch):
    allowed = {"upstreams": [], "history": []}
    send, write = transport.send, recording.write

    def noting_send(base_url, request, seconds):
        # Warnings are fetched beside the call, which does not wait for them to end.
        if "/warnings/" not in request.path:
            allowed["upstreams"].append(seconds)
        return send(base_url, request, seconds)

    def noting_write(entries, seconds):
        allowed["history"].append(seconds)
        return write(entries, seconds)

    monkeypatch.setattr(meteoalarm, "SECONDS", 5)  # The test ends only when that fetch has.
    monkeypatch.setattr(transport, "send", noting_send)
    monkeypatch.setattr(recording, "write", noting_write)
    return allowed


@given("the upstreams fail with a trace that quotes our credential")
def upstreams_leak(upstreams, settings):
    settings.OPEN_METEO_API_KEY = "paid-credential"
    text = "Traceback: /srv/app.py http://10.0.0.1 paid-credential"
    trace = {"error": True, "reason": text, "detail": text}
    for service in SERVICES:
        upstreams[service].handler = lambda call: Response(trace, 400)


@given(parsers.parse("{hours:d} hours have passed"))
def time_passes(clock, hours):
    clock((timezone.now() + timedelta(hours=hours)).isoformat())


@given("a running server", target_fixture="server")
def running_server(serve):
    return serve("--only", "web", MCP_API_KEY=RIGHT_KEY).ready()


@given("the server has an OpenAI credential and the key has every scope")
def openai_is_set_up(mcp, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    ApiKey.objects.update(scopes=list(SCOPES))


@given(parsers.parse("the service is a demo, on {weekday:w} {day}"))
def demo(upstreams, settings, clock, weekday, day):
    settings.SIMULATOR_URL = upstreams.url
    clock(f"{day}T12:00Z")


@given(parsers.parse("the key has the scope {scopes}"))
def has_scopes(mcp, make_key, scopes):
    mcp.key = make_key(scopes=scopes.split())


@given(parsers.parse("{count:d} stores"), target_fixture="store_ids")
def stores(mcp, count):
    return [mcp.answer("vector-store-create", name=f"store {n}")["id"] for n in range(count)]


@given("OpenAI limits our rate, then fails once, then answers")
def openai_stumbles(upstreams):
    upstreams["openai"].script = [Response({}, 429, {"retry-after-ms": "20"}), "error"]


@when("a client lists the tools", target_fixture="reply")
def list_tools(mcp):
    return mcp.rpc("tools/list")


@when(parsers.re(r'a client calls (?P<tool>\S+) for "(?P<city>.*)"'), target_fixture="reply")
def call_for_city(mcp, tool, city):
    return mcp.call(tool, city=city)


@when(parsers.re(r"a client calls (?P<tool>\S+) with (?P<arguments>.*)"), target_fixture="reply")
def call_with(mcp, tool, arguments):
    return mcp.call(tool, **json.loads(arguments))


@when("five clients ask for five cities at once", target_fixture="answers")
def five_at_once(mcp):
    with ThreadPoolExecutor(5) as pool:
        return list(pool.map(lambda city: mcp.answer("get_weather", city=city), CITIES))


@when("the upstreams are back")
def upstreams_back(upstreams):
    set_fault(upstreams, None)


@when("the health check has run")
def health_check():
    check_health()


@when(
    "it serves a call with the key in the path, and refuses a wrong key", target_fixture="replies"
)
def keys_in_the_path(server):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    replies = [server.http.post(f"/mcp/{key}", json=ping) for key in (RIGHT_KEY, WRONG_KEY)]
    assert [reply.status_code for reply in replies] == [200, 401]
    assert "not valid" in replies[1].text
    return replies


@then("every tool has a name, a description and a valid input schema")
def tools_are_well_formed(reply):
    assert reply.json()["jsonrpc"] == "2.0"
    tools = reply.json()["result"]["tools"]
    assert len(tools) == 13
    for tool in tools:
        assert re.fullmatch("[a-z_]+", tool["name"])
        assert tool["description"]
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])


@then(parsers.parse("{tool} is neither listed nor served"))
def is_hidden(mcp, tool):
    assert tool not in mcp.tool_names()
    assert "which the key lacks" in mcp.refusal(tool)


@then(parsers.parse("{tool} is listed"))
def is_listed(mcp, tool):
    assert tool in mcp.tool_names()


@then(parsers.parse('the summary matches "{pattern}"'))
def summary_matches(reply, pattern):
    assert re.search(pattern, answer_of(reply)["summary"])


@then("a document that is added to the store is found by its words")
def added_and_found(mcp, store_ids):
    store, text = {"vector_store_id": store_ids[0]}, "The door code changes in May."
    added = mcp.answer("vector-store-file-add", **store, filename="door.md", text=text)
    assert (added["status"], added["simulated"]) == ("completed", True)
    (found,) = mcp.answer("vector-store-search", **store, query="door code")["data"]
    assert (found["filename"], found["content"][0]["text"]) == ("door.md", text)


@then("the call succeeds with text content")
def succeeds(reply):
    assert reply.json()["result"]["isError"] is False
    assert [block["type"] for block in reply.json()["result"]["content"]] == ["text"]
    assert text_of(reply)


@then(parsers.parse('the error says "{words}"'))
def error_says(reply, words):
    assert reply.json()["result"]["isError"] is True
    assert words in text_of(reply)


@then("the error shows no internals")
def no_internals(reply):
    assert reply.json()["result"]["isError"] is True
    assert not re.search(r"Traceback|\.py|http|127\.|credential|pydantic|wmcp_", text_of(reply))


@then(parsers.parse("{service:w} was asked"))
def was_asked(upstreams, service):
    assert upstreams[service].calls


@then(
    parsers.parse(
        "the waits for the upstreams and the history were allowed {seconds:d} seconds at most"
    )
)
def waits_were_bounded(allowed, seconds):
    # Each stalled upstream uses all of its time, one after another, so the times add up.
    # A slow machine only leaves less for the later ones.
    assert allowed["upstreams"]
    assert allowed["history"]
    assert sum(allowed["upstreams"]) + sum(allowed["history"]) <= seconds, allowed


@then(parsers.parse('the reply holds "{text}"'))
def reply_holds(reply, text):
    assert text in reply.text


@then(parsers.parse('the reply does not hold "{text}"'))
def reply_lacks(reply, text):
    assert text not in reply.text


@then("the reply holds no markup")
def no_markup(reply):
    assert not re.search("[<>]|script|xss", reply.text)


@then("the answer has those values and London's coordinates")
def londons_values(reply):
    now = answer_of(reply)["current"]
    assert (now["temperature"], now["apparent_temperature"], now["conditions"]) == (
        7.5,
        4.2,
        "Light rain",
    )
    place_is(reply, "GB", 51.5, -0.1)


@then(parsers.parse("the place is in {country} at {latitude:g}, {longitude:g}"))
def place_is(reply, country, latitude, longitude):
    place = answer_of(reply)["place"]
    assert place["country_code"] == country
    assert (place["latitude"], place["longitude"]) == pytest.approx((latitude, longitude), abs=0.1)


@then("no upstream was called")
def no_upstream_call(upstreams):
    assert not any(upstreams[service].calls for service in SERVICES)


@then("London's weather can be had")
def london_works(mcp):
    assert mcp.answer("get_weather", city="London")["source"]["stale"] is False


@then("the tools can be listed")
def listing_works(mcp):
    assert "get_weather" in mcp.tool_names()


@then("each gets its own city")
def own_cities(answers):
    assert [answer["place"]["name"] for answer in answers] == CITIES


@then(parsers.parse('the answer has 24 hours in "{zone}", as a table in the text too'))
def hours_and_zone(reply, zone):
    assert answer_of(reply)["place"]["timezone"] == zone
    assert [hour["time"][-6:] for hour in answer_of(reply)["hourly"]] == ["+09:00"] * 24
    assert zone in text_of(reply)
    assert len(re.findall(r"^[-\d ]*\d\d:00\|", text_of(reply), re.MULTILINE)) == 24


@then("the forecast was fetched once")
def fetched_once(upstreams):
    assert len(upstreams["open_meteo_forecast"].calls) == 1


@then(parsers.parse('the answer is marked stale and says "{words}"'))
def marked_stale(reply, words):
    assert answer_of(reply)["source"]["stale"] is True
    assert words in answer_of(reply)["summary"]
    assert words in text_of(reply)


@then("the health report has a status, performance figures and each upstream")
def health_report(http):
    report = http.get("/health", headers={"Accept": "application/json"}).json()
    assert report["status"] == "ok"
    assert report["metrics"]["requests_last_hour"] == 1
    assert report["metrics"]["p95_ms"] > 0
    not_in_use = {"openai", "photon", "ecb", "football_data", "news_feeds", "cap", "jma"}
    switched_on = SERVICES.keys() - not_in_use
    assert {report["checks"][name]["status"] for name in switched_on} == {"ok"}


@then("its log has a JSON line for each, and neither key")
def logged_without_keys(server, replies):
    wait_until(lambda: len(server.events("request")) >= len(replies))
    logged = [(event["request_id"], event["outcome"]) for event in server.events("request")]
    ids = [reply.headers["X-Request-ID"] for reply in replies]
    assert logged == [(ids[0], "ok"), (ids[1], "unauthorized")]
    assert RIGHT_KEY not in server.log
    assert WRONG_KEY not in server.log


@then("the text block is the JSON of that store")
def store_as_json(reply):
    store = json.loads(text_of(reply))
    assert store == answer_of(reply)
    assert (store["name"], store["metadata"]) == ("docs", {"team": "a"})
    assert store["expires_after"] == {"anchor": "last_active_at", "days": 7}


@then("they can be walked in pages of 20, in either order and backwards")
def walk_stores(mcp, store_ids):
    for order, expected in (("asc", store_ids), ("desc", store_ids[::-1])):
        pages = [mcp.answer("vector-store-list", limit=20, order=order)]
        while pages[-1]["has_more"]:
            pages.append(mcp.answer("vector-store-list", order=order, after=pages[-1]["last_id"]))
        assert [len(page["data"]) for page in pages] == [20, 20, 5]
        assert [store["id"] for page in pages for store in page["data"]] == expected
        back = mcp.answer("vector-store-list", order=order, before=pages[2]["first_id"])
        assert back["data"] == pages[1]["data"]


@then("the store can be read and deleted, and is then not found")
def read_and_delete(mcp, store_ids):
    assert mcp.answer("vector-store-get", vector_store_id=store_ids[0])["name"] == "store 0"
    assert mcp.answer("vector-store-delete", vector_store_id=store_ids[0])["deleted"] is True
    assert "not found" in mcp.refusal("vector-store-get", vector_store_id=store_ids[0])
