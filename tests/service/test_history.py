import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.harness.client import MODERN, Client, headers_for, message
from tests.harness.programs import wait_until
from tools.weather import tasks as weather_tasks
from tools.weather.models import Lookup, Place
from weathermcp.datasets.models import StoredData
from weathermcp.history import export, recording, spool, tasks, usage
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record, Topic, UsageRollup


def exported(form="jsonl", *flags):
    output = io.StringIO(newline="")
    call_command("history", "export", "--format", form, *flags, stdout=output)
    output.seek(0)
    return list(csv.DictReader(output)) if form == "csv" else [json.loads(line) for line in output]


def counted(dimension):
    return {row.value: row.calls for row in usage.ranking(usage.all_time(), dimension)}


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


def test_csv_cells_never_start_a_formula(mcp):
    mcp.post(message("=1+1"), headers={"User-Agent": '@SUM(1,2)"'})
    (row,) = exported("csv")
    assert (row["method"], row["client"]) == ("'=1+1", "'@SUM(1,2)\"")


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


def test_export_pages_through_records_of_the_same_instant(monkeypatch):
    monkeypatch.setattr(export, "PAGE", 2)
    now = timezone.now()
    entries = [Entry(time=now - timedelta(seconds=ago)) for ago in (0, 5, 5, 5, 9)]
    recording.write(entries, 5)
    assert [row["request_id"] for row in exported()] == [
        entries[n].request_id for n in (4, 1, 2, 3, 0)
    ]


def test_pruning_keeps_recent_records_and_the_totals(monkeypatch):
    monkeypatch.setattr("weathermcp.storage.bulk.DELETE_BATCH", 2)
    entries = [Entry(time=timezone.now() - timedelta(days=ago)) for ago in (300, 92, 91, 89)]
    recording.write(entries, 5)
    tasks.prune_history()
    assert [row["request_id"] for row in exported()] == [entries[-1].request_id]
    assert counted("outcome") == {"ok": 4}


@pytest.mark.parametrize("retention", [1, 90])
def test_nothing_about_a_place_outlives_the_retention(mcp, upstreams, clock, settings, retention):
    settings.HISTORY_RETENTION_DAYS = retention
    clock("2026-01-05T10:00Z")
    mcp.answer("get_climate", city="12.3456,65.4321")
    mcp.answer("get_weather", city="Zermatt")
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    mcp.refusal("compare_weather", cities=["12.3456,1", "12.3456,2"])

    def traces_after(days):
        clock((datetime(2026, 1, 5, 10, tzinfo=UTC) + timedelta(days=days)).isoformat())
        tasks.prune_history()
        weather_tasks.prune_reports()
        models = (Record, UsageRollup, Topic, StoredData, Place, Lookup)
        rows = {model.__name__: str(list(model.objects.values())) for model in models}
        return {name for name, text in rows.items() if re.search("(?i)12.3456|zermatt", text)}

    assert traces_after(retention - 0.5) >= {
        "Record",
        "UsageRollup",
        "Topic",
        "StoredData",
        "Place",
    }
    assert traces_after(retention + 1) == set()
    assert counted("tool") == {"get_climate": 1, "get_weather": 1, "compare_weather": 1}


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


def test_an_empty_key_does_not_export_everyones_records():
    with pytest.raises(CommandError, match="--key: It is empty"):
        call_command("history", "export", "--key", "")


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


@pytest.mark.parametrize(
    ("flags", "hours"),
    [
        ("--since 2026-12-25", [0, 14, 16]),
        ("--until 2026-12-24", [23]),
        ("--since 2026-12-25T14:00 --until 2026-12-25T16:00", [14]),
        ("--since 2026-12-25T15:00+01:00 --key bob", [16]),
    ],
)
def test_export_takes_times_and_a_key(http, make_key, clock, flags, hours):
    alice, bob = Client(http, make_key("alice")), Client(http, make_key("bob"))
    for at, caller in (("24T23", bob), ("25T00", alice), ("25T14", alice), ("25T16", bob)):
        clock(f"2026-12-{at}:00:00.1Z")
        caller.rpc("ping")
    assert [int(row["time"][11:13]) for row in exported("jsonl", *flags.split())] == hours


@pytest.mark.parametrize("flag", ["--since=12/25/2026", "--until=2026-02-30", "--key=nobody"])
def test_export_names_a_flag_that_it_cannot_use(flag):
    with pytest.raises(CommandError, match=flag.partition("=")[0]):
        exported("csv", flag)
