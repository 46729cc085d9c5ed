"""Finding a request in the console, and reading what its caller was told."""

import csv
import io
import re
from datetime import timedelta
from html import unescape

import pytest
from django.db.models import Func, TextField
from django.utils import timezone
from django.utils.html import strip_tags

from tests.harness.console import listed
from weathermcp.history import recording, search, selection
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.storage import paging

HISTORY = "/admin/history/record/"


def text_of(browser, record):
    page = browser.get(f"{HISTORY}{record.pk}/change/").text
    return " ".join(unescape(strip_tags(page)).split())


def test_a_search_with_one_match_names_it(operator, mcp):
    (found,) = mcp.answer("find_place", query="LHR")["places"]
    assert f"Which place was matched {found['name']}" in text_of(operator, Record.objects.get())


def test_a_request_is_told_in_order(operator, mcp, upstreams, clock):
    clock("2026-12-25T10:00Z")
    upstreams["open_meteo_forecast"].fault = "html"
    mcp.answer("get_weather", city="Portland")
    clock("2026-12-25T10:10:30Z")
    answer = mcp.answer("get_weather", city="Portland")
    story = [
        *('"city": "Portland"', "Portland, Oregon, United States", "Its rivals"),
        *(
            answer["alternatives"][0]["id"],
            answer["summary"],
            "met-norway",
            "10 minutes old",
            "fallback",
        ),
    ]
    text = text_of(operator, Record.objects.latest("time"))
    assert re.search(".*".join(map(re.escape, story)), text), text


def test_a_search_finds_what_was_sent_and_what_was_matched(operator, mcp):
    for city in ("Bombay", "São Paulo", "Qqqqzz", "SAO PAULO", "Москва"):
        mcp.call("get_weather", city=city)
    mcp.call("compare_weather", cities=["Oslo", "Mumbai"])
    mcp.rpc("resources/read", {"uri": "weather://current/Z%C3%BCrich"})
    first, both = Record.objects.earliest("time"), Record.objects.get(tool="compare_weather")
    searches = {
        **{"Bombay": 1, "mumbai": 2, " Sao  Paulo ": 2, "SÃO PAULO": 2, "Sa\u0303o Paulo": 2},
        **{"qqqq": 1, "МОСКВА": 1, "zurich": 1, first.place: 2, both.place: 1, "Mumbai, India": 2},
        **{first.request_id: 1, first.request_id[:16].upper(): 1, first.request_id[:4]: 7},
        **{"city": 0, "%": 0, "_": 0, "nowhere": 0},
    }
    found = {q: operator.get(HISTORY, {"q": q}).context["extent"].listed for q in searches}
    assert found == searches
    (top, *_) = operator.get("/admin/").context["rankings"][2]["rows"]
    assert listed(operator, top[1]) == top[0].calls == 2


def test_a_search_finds_every_request_however_many_match(operator, monkeypatch):
    monkeypatch.setattr(search, "MAX_LISTED", 20)
    places = [f"Évora {number % 60}, Portugal" for number in range(90)] + ["Faro"] * 30
    assert recording.write([Entry(place=place, places={place: place}) for place in places], 10)
    searches = {"portugal": 90, "évora 59": 1, "faro": 30, "spain": 0}
    assert {q: listed(operator, f"{HISTORY}?q={q}") for q in searches} == searches


def test_every_filter_in_force_is_shown_and_can_be_removed(operator, mcp, clock):
    for hour in (13, 14, 15, 16):
        clock(f"2026-12-24T{hour}:00:00.1Z")
        mcp.call("get_weather", city="Oslo" if hour != 15 else "")
    page = operator.get(f"{HISTORY}?since=2026-12-24 14:00&until=2026-12-24 16:00&outcome=ok&q=")
    assert page.context["extent"].listed == 1
    assert {words: listed(operator, url) for words, url in page.context["chips"]} == {
        "From 2026-12-24 14:00": 2,
        "Before 2026-12-24 16:00": 2,
        "OK": 2,
    }


def test_a_filter_that_is_not_understood_selects_nothing(operator, mcp):
    mcp.rpc("ping")
    for query in (
        "since=12/24",
        "sinse=2026-12-24",
        "tool=get_wether",
        "since=2026-12-24&until=2026-12-01",
    ):
        page = operator.get(f"{HISTORY}export.csv?{query}", follow=True)
        assert (page.status_code, "records" in page.context) == (400, False)
        assert page.context["chips"]


def test_the_workers_fetch_is_not_shown_as_a_strangers_request(operator, mcp):
    def page_of(record):
        return operator.get(f"{HISTORY}{record.pk}/change/").content.decode()

    mcp.answer("get_weather", city="London")
    Record.objects.update(client="worker")  # A client may call itself anything.
    recording.record_background_work(None, "watch", 2.7, "Fetched 1 forecast for watches.")
    called, fetched = map(page_of, Record.objects.order_by("pk"))
    assert "The worker ran" in fetched
    assert "no valid key" not in fetched
    assert "The worker ran" not in called
    assert operator.get(HISTORY).content.decode().count("by the worker") == 1


def test_older_pages_hold_each_request_once(operator):
    entries = [Entry() for _ in range(120)]
    for entry in entries[30:70]:
        entry.time = entries[30].time
    assert recording.write(entries, 10)
    seen, url = [], HISTORY
    while url:
        context = operator.get(url).context
        seen += [record.request_id for record in context["records"]]
        url = context["older_url"]
    assert seen == [entry.request_id for entry in reversed(entries)]


@pytest.mark.postgresql
def test_a_query_that_takes_too_long_is_given_up(mcp):
    mcp.rpc("ping")
    slow = Record.objects.annotate(pause=Func(60, function="pg_sleep", output_field=TextField()))
    assert paging.fetch_if_quick(slow) is None


@pytest.mark.parametrize("seconds", [0, 60])
def test_a_slow_search_goes_back_in_steps_and_misses_nothing(operator, monkeypatch, seconds):
    monkeypatch.setattr(paging, "fetch_if_quick", lambda rows: None)
    monkeypatch.setattr(selection, "RECORDS_A_STEP", 40)
    monkeypatch.setattr(selection, "SCAN_SECONDS", seconds)
    now = timezone.now()
    entries = [
        Entry(time=now - timedelta(hours=ago), cache="hit", tool="get_weather" if ago % 3 else "")
        for ago in range(201)
    ]
    assert recording.write(entries, 10)
    seen, warnings, url = [], 0, f"{HISTORY}?cache=hit&tool=get_weather"
    while url:
        page = operator.get(url)
        seen += [record.request_id for record in page.context["records"]]
        warnings += "Search further back" in page.text
        url = page.context["older_url"]
    assert seen == [entry.request_id for entry in entries if entry.tool]
    assert bool(warnings) == (seconds == 0)


def test_history_is_searched_filtered_and_exported(operator, traffic):
    request_id = Record.objects.get(outcome="tool_error").request_id
    queries = [
        f"q={request_id}",
        "q=oslo",
        "q=nowhere",
        "cache=miss&tool=get_weather",
        "last=hour&outcome=ok",
    ]
    assert [listed(operator, f"{HISTORY}?{query}") for query in queries] == [1, 1, 0, 1, 3]
    body = b"".join(operator.get(f"{HISTORY}export.csv?outcome=tool_error").streaming_content)
    (row,) = csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
    assert row["request_id"] == request_id
