"""What a request's record holds, and that it is written once, before the reply."""

import json

import pytest

from tests.harness.client import MODERN, Client, headers_for, message
from tests.harness.history import counted, exported
from tests.harness.programs import wait_until
from weathermcp.history import recording, spool, usage
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record


def test_a_call_is_recorded_in_full_before_its_reply(mcp, upstreams):
    upstreams["open_meteo_forecast"].delay = 0.05
    body = message("tools/call", {"name": "getWeather", "arguments": {"city": "london"}}, MODERN)
    body["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = {
        "name": "agent",
        "version": "2",
    }
    reply = mcp.post(body, headers=headers_for(body, MODERN))
    (record,) = exported()
    assert 50 <= record.pop("upstream_ms") <= record.pop("duration_ms")
    assert record.pop("time").endswith("+00:00")
    assert record.pop("data_age_seconds") < 60
    assert record == {
        "answer": reply.json()["result"]["structuredContent"]["summary"],
        "provider": "open-meteo",
        "team": None,
        "request_id": reply.headers["X-Request-ID"],
        "key_name": "tester",
        "client": "agent 2",
        "address": "127.0.0.1",
        "revision": MODERN,
        "method": "tools/call",
        "tool": "get_weather",
        "arguments": {"city": "london"},
        "place": "London, England, United Kingdom",
        "cache": "miss",
        "outcome": "ok",
        "status": 200,
        "error": None,
        "simulated": False,
    }


@pytest.mark.once
def test_a_revision_that_the_request_does_not_show_is_left_blank(mcp, admin):
    mcp.post(message("initialize", {"protocolVersion": "2025-11-25"}))
    mcp.post(message("tools/list"))
    mcp.rpc("tools/list", revision="2025-06-18")
    assert [record["revision"] or None for record in exported()] == [
        "2025-11-25",
        None,
        "2025-06-18",
    ]
    page = admin.get(f"/admin/history/record/{Record.objects.get(revision='').pk}/change/")
    assert 'class="field-revision">–<' in page.text


def test_every_outcome_is_recorded_with_what_the_caller_saw(mcp, http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    limited = Client(http, make_key(per_minute=1))
    said = [
        limited.refusal("get_weather"),
        limited.call("get_weather").json()["error"]["message"],
        mcp.rpc("no/such").json()["error"]["message"],
        Client(http, "wrong").rpc("ping").json()["error"]["message"],
    ]
    outcomes = ["tool_error", "rate_limited", "protocol_error", "unauthorized"]
    assert [(row["outcome"], row["error"]) for row in exported()] == list(
        zip(outcomes, said, strict=True)
    )


def test_each_item_of_a_batch_has_its_own_record(mcp):
    request_id = mcp.post([message("ping"), message("tools/list")]).headers["X-Request-ID"]
    rows = [(row["request_id"], row["method"]) for row in exported()]
    assert rows == [(request_id, "ping"), (f"{request_id}.2", "tools/list")]


@pytest.mark.parametrize(
    ("sent", "stored"),
    [("=1+1", "=1+1"), ("<script>", "<script>"), ("a\0b", "a\0b")],
    ids=["formula", "markup", "NUL"],
)
def test_awkward_text_is_recorded(mcp, sent, stored):
    call = message("tools/call", {"name": "get_weather", "arguments": {"city": sent}})
    for body in (call, message(sent)):
        assert mcp.post(content=json.dumps(body)).status_code == 200
    first, second = exported()
    assert first["arguments"] == {"city": stored}
    assert second["method"] == stored.replace("\0", "\ufffd")


def test_arguments_are_capped_and_keys_in_them_are_blanked(mcp):
    mcp.call("get_weather", city=mcp.key, extra="x" * 100_000)
    (record,) = exported()
    assert len(record["arguments"]) == 2000
    assert record["arguments"].startswith('{"city":"[redacted]"')


def test_refusals_past_the_cap_are_counted_but_not_stored(http, mcp, clock):
    clock("2026-12-25T10:00:00Z")
    for _ in range(70):
        http.post("/mcp")
    mcp.rpc("ping")
    assert Record.objects.count() == 61
    assert counted("outcome") == {"unauthorized": 70, "ok": 1}


def test_a_repeated_record_counts_once_and_does_not_fail_its_neighbours():
    first, second = Entry(), Entry(key_id=999_999)
    assert recording.write([first], 5)
    assert recording.write([first, second], 5)
    assert {row["request_id"] for row in exported()} == {first.request_id, second.request_id}
    assert counted("outcome") == {"ok": 2}


def test_a_record_names_the_fallback_and_the_age_of_stale_data(http, make_key, upstreams, clock):
    mcp = Client(http, make_key(team="Travel"))
    clock("2026-12-25T10:00Z")
    upstreams["open_meteo_forecast"].fault = "html"
    mcp.answer("get_forecast", city="Oslo")
    upstreams["met_norway"].fault = "html"
    clock("2026-12-25T13:00Z")
    told = mcp.answer("compare_weather", cities=["Oslo", "Qqqqzz"])["summary"]
    fresh, stale = exported("csv")
    assert list(stale)[-5:] == ["simulated", "answer", "provider", "data_age_seconds", "team"]
    assert (stale["answer"], stale["provider"], stale["team"]) == (told, "met-norway", "Travel")
    ages = [int(row["data_age_seconds"]) for row in (fresh, stale)]
    assert ages == pytest.approx([0, 3 * 3600], abs=30)
    assert counted("fallback") == {"": 2}


def test_a_refusal_is_no_answer_from_a_fallback(mcp, upstreams, clock):
    clock("2026-12-25T10:00Z")
    upstreams["open_meteo_forecast"].fault = "html"
    mcp.refusal("get_forecast", city="Oslo", start="2027-01-08", days=1)
    assert upstreams["met_norway"].calls
    assert (Record.objects.get().used_a_fallback, counted("fallback")) == (False, {})


def test_an_answer_that_became_a_503_is_no_longer_from_a_fallback():
    entry = Entry(answer="Sunny.", provider="met-norway", used_a_fallback=True)
    assert recording.write([entry], 10)  # The commit that seemed to fail.
    entry.outcome, entry.status = "server_error", 503
    entry.withdraw_answer()
    assert spool.add([entry], 10)
    spool.replay(5)
    wait_until(Record.objects.filter(status=503).exists)
    assert (Record.objects.get().used_a_fallback, counted("fallback")) == (False, {"": 0})


def test_resources_prompts_and_tools_without_a_summary_are_recorded_too(http, make_key, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    mcp = Client(http, make_key(scopes=["weather", "vector_stores:read"]))
    read = mcp.rpc("resources/read", {"uri": "weather://current/Oslo"}).json()["result"]
    asked = {"name": "daily_briefing", "arguments": {"city": "Oslo"}}
    (prompt,) = mcp.rpc("prompts/get", asked).json()["result"]["messages"]
    listing = mcp.text("vector-store-list")
    said = [read["contents"][0]["text"].partition("\n")[0], prompt["content"]["text"], listing]
    assert [(row["answer"], row["provider"]) for row in exported()] == list(
        zip(said, ["open-meteo", None, None], strict=True)
    )


ENDS_THE_WRITER = """
import threading
import structlog
from weathermcp.settings import *

def end_the_writer(logger, method, event):
    if event.get("key") == "fatal" and threading.current_thread().name == "history-writer":
        raise SystemExit
    return event

structlog.get_config()["processors"].insert(0, end_the_writer)
"""


@pytest.mark.drill
@pytest.mark.once
def test_the_writers_thread_is_started_again(serve, make_key, tmp_path):
    (tmp_path / "mortal.py").write_text(ENDS_THE_WRITER)
    server = serve("--only", "web", PYTHONPATH=tmp_path, DJANGO_SETTINGS_MODULE="mortal").ready()
    fatal, other = server.client(make_key("fatal")), server.client(make_key("other"))
    replies = [client.rpc("ping") for client in (fatal, other, fatal, other, other)]
    assert [reply.status_code for reply in replies] == [200] * 5
    wait_until(lambda: len(server.events("request")) == 5 and Record.objects.count() == 5)
    was_spooled = ["spooled" in event for event in server.events("request")]
    assert (was_spooled[0], was_spooled[-1]) == (True, False)
    assert sum(row.calls for row in usage.ranking(usage.all_time(), "outcome")) == 5
