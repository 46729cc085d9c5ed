"""Each figure in the console equals the number of requests behind its link."""

import csv
import io
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.console import listed
from tests.harness.history import exported
from weathermcp.console.admin import history
from weathermcp.history import recording, selection, usage
from weathermcp.history.entries import Entry
from weathermcp.history.models import Outcome, UsageRollup
from weathermcp.history.usage import breakdown
from weathermcp.keys.models import ApiKey
from weathermcp.storage import statements

NOW = datetime(2026, 12, 25, 10, 20, 30, tzinfo=UTC)


# One name is a part of another, and two places have the same label.
PLACES = {
    "1": "Springfield, US",
    "11": "West Springfield, US",
    "2": "Springfield, US",
    "3": "Évora",
}


@pytest.fixture
def requests(request, make_key, clock):
    """Made-up requests of every kind, many of them on the edge of a span or a latency bucket."""
    clock(NOW.isoformat())
    draw = random.Random(request.param)
    for name, team in (("alice", "Travel"), ("bob", "Travel"), ("7", "")):
        make_key(name, team=team)
    callers = [
        *ApiKey.objects.values_list("pk", "name", "team"),
        (None, "local (stdio)", ""),
        (None, "", ""),
    ]

    def made_up():
        ago = draw.choice([1, 60, 3600, 86_400]) * draw.randrange(32)
        time = NOW - timedelta(seconds=ago + draw.choice([0, 30, 1230, 37_230]))
        (key_id, name, team), outcome = (
            draw.choice(callers),
            draw.choice([*Outcome.values, "ok", "ok"]),
        )
        did_work = outcome not in ("unauthorized", "rate_limited") and draw.random() < 0.8
        entry = Entry(
            **{"time": time, "key_id": key_id, "key_name": name, "team": team or None},
            **{"outcome": outcome, "method": "tools/call", "is_metered": did_work},
            tool=draw.choice(["", "get_weather", "a_tool_that_has_gone"]),
            duration_ms=draw.choice([0, 1, 2, 2.01, 25, 99, 100, 15_000, 20_000]),
            unanswered=outcome in ("tool_error", "server_error") and draw.random() < 0.5,
            is_stored=did_work or draw.random() < 0.7,
        )
        if did_work:
            entry.cache = draw.choice(["", "hit", "miss", "stale"])
            entry.used_a_fallback, entry.quota_used = draw.random() < 0.2, draw.choice([0, 2.5])
            entry.set_places(dict(draw.sample(sorted(PLACES.items()), draw.randrange(4))))
        return entry

    entries = [made_up() for _ in range(250)]
    assert recording.write(entries, 30)
    return entries


def assert_opens(browser, url, figure):
    extent = browser.get(url).context["extent"]
    assert extent.listed + extent.not_listed == figure, url
    export = b"".join(browser.get(url.replace("?", "export.csv?"))).decode("utf-8-sig")
    assert len(list(csv.DictReader(io.StringIO(export)))) == extent.listed, url


@pytest.mark.parametrize(
    ("requests", "span"), list(enumerate(["hour", "day", "week", "month"])), indirect=["requests"]
)
def test_the_dashboard(operator, requests, span, monkeypatch):
    context = operator.get(f"/admin/?range={span}").context
    first = {"hour": "25T09:21", "day": "24T11:00", "week": "19T00:00", "month": "11-26T00:00"}[
        span
    ]
    since = datetime.fromisoformat(f"2026-{'' if span == 'month' else '12-'}{first}Z")
    assert context["tiles"][0].value == str(sum(entry.time >= since for entry in requests))

    figures = {}
    for tile in context["tiles"]:
        counted = tile.value if tile.label in ("Requests", "Errors") else tile.note
        figures[tile.url] = int(re.match(r"\d+", counted)[0])
    for ranking in context["rankings"]:
        figures |= {url: row.calls for row, url, _ in ranking["rows"]}
    bars = [
        pair
        for chart in context["charts"]
        for bar in chart.bars
        for pair in zip(bar.urls, bar.values, strict=True)
        if pair[1]
    ]
    monkeypatch.setattr(history, "PAGE", 5)
    for url, figure in (*figures.items(), *random.Random(span).sample(bars, 15)):
        assert_opens(operator, url, figure)

    # A long list takes its length from the totals.
    lengths = {url: listed(operator, url) for url in figures}
    monkeypatch.setattr(history, "MAX_COUNTED", 5)
    assert {url: listed(operator, url) for url in figures} == lengths


@pytest.mark.parametrize("requests", [4], indirect=True)
def test_the_usage_tab(operator, requests):
    for by in ("key", "team", "tool", "day"):
        query = f"by={by}&since=2026-12-21&until=2026-12-24"
        rows = operator.get(f"/admin/usage/?{query}").context["rows"]
        assert len(rows) > 1
        for row, url, errors_url, _ in rows:
            assert_opens(operator, url, row.calls)
            assert_opens(operator, errors_url, row.errors)
        export = b"".join(operator.get(f"/admin/usage/export.csv?{query}")).decode("utf-8-sig")
        calls = {line["name"]: int(line["calls"]) for line in csv.DictReader(io.StringIO(export))}
        assert calls == {row.name: row.calls for row, *_ in rows}


@pytest.mark.parametrize("requests", [5], indirect=True)
def test_usage_between_any_two_instants(requests):
    UsageRollup.objects.all().delete()
    stored = [entry for entry in requests if entry.is_stored]
    statements.execute(usage.rollup_upsert(stored))
    # Older days have no hourly rollups, as in a database from version 1.0.
    UsageRollup.objects.filter(span="hour", starts__lt=NOW.timestamp() - 3 * 86_400).delete()
    names = {
        "key": lambda entry: entry.key_name or None,
        "team": lambda entry: (entry.team or "") if entry.key_name else None,
        "tool": lambda entry: entry.tool or None,
        "day": lambda entry: f"{entry.time:%Y-%m-%d}",
    }
    draw = random.Random(1)
    for _ in range(25):
        since, until = sorted(draw.choice(stored).time for _ in range(2))
        for by, name_of in names.items():
            expected = {}
            for entry in stored:
                if since <= entry.time < until and (name := name_of(entry)) is not None:
                    adds = (1, entry.outcome != "ok", entry.quota_used)
                    expected[name] = tuple(
                        map(sum, zip(expected.get(name, (0, 0, 0)), adds, strict=True))
                    )
            rows = breakdown(by, since, until)
            assert {row.name: (row.calls, row.errors, row.quota_used) for row in rows} == expected


def test_the_list_says_how_many_were_only_counted(operator, http, clock):
    clock(NOW.isoformat())
    for _ in range(63):
        http.post("/mcp")
    errors = operator.get("/admin/").context["tiles"][1]
    page = operator.get(errors.url).text
    assert errors.value == "63"
    assert "60 requests." in page
    assert "3 more were only counted" in page


def test_those_only_counted_are_bounded_where_no_rollup_fits(clock, capsys):
    clock("2026-12-25T12:00:30Z")
    refusals = [("11:00:10", "a", "rate_limited"), ("11:30", "a", "rate_limited")]
    refusals += [("11:30", "a", "unauthorized"), ("11:40", "b", "rate_limited")]
    entries = [
        Entry(
            time=datetime.fromisoformat(f"2026-12-25T{at}Z"),
            key_name=name,
            outcome=outcome,
            is_stored=False,
        )
        for at, name, outcome in refusals
    ]
    assert recording.write(entries, 5)
    for filters, expected in (
        ({"last": "hour"}, "up to 4"),  # Its first minute has one, which may be too early.
        ({"since": "11:10", "caller": "a"}, "2"),
        ({"since": "11:10", "until": "11:35", "caller": "a", "outcome": "unauthorized"}, "1"),
        ({"since": "11:10", "caller": "a", "outcome": "rate_limited"}, "up to 2"),
        ({"since": "11:10", "outcome": "ok"}, "0"),
    ):
        assert str(selection.select(filters).only_counted()) == expected, filters
    assert exported("csv", "--since", "11:10") == []
    assert "as they were only counted: 3." in capsys.readouterr().err
    assert breakdown("day", selection.select({"since": "11:10"}).since, None)[0].calls == 3


def test_a_rollup_that_does_not_know_its_records_is_not_given_as_their_number(
    operator, http, monkeypatch
):
    monkeypatch.setattr(history, "PAGE", 1)
    monkeypatch.setattr(history, "MAX_COUNTED", 2)
    http.post("/mcp")
    UsageRollup.objects.update(calls=5000, only_counted=None)
    http.post("/mcp")
    page = operator.get("/admin/history/record/?outcome=unauthorized").text
    assert "2 requests." in page
    assert "4,999 more were only counted" in page


def test_usage_says_what_a_part_of_an_hour_lacks(operator, mcp, clock):
    clock(NOW.isoformat())
    mcp.rpc("ping")
    pages = [
        operator.get("/admin/usage/", {"since": "", "until": f"2026-12-25 {time}"}).text
        for time in ("10:30", "11:00")
    ]
    assert ["In a part of an hour" in page for page in pages] == [True, False]
