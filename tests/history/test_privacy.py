"""HISTORY_DETAIL, and erasing a key's details from its records."""

import io
import re

import httpx
import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from tests.harness.client import Client
from tests.harness.console import listed, opened
from tools.weather.models import Place
from tools.weather.sources.photon.simulator import LANDMARKS
from weathermcp.core import logs
from weathermcp.history import erasing, recording, search, spool
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record, Topic, UsageRollup
from weathermcp.keys.models import ApiKey
from weathermcp.storage import statements, threads
from weathermcp.wsgi import application

PRECISE = "(?i)51.5074|0.1278|203.0.113.77"
ANY_DETAIL = f"{PRECISE}|london|lodnon|portland|51.5,|203.0.113"


@pytest.fixture
def caller(make_key):
    transport = httpx.WSGITransport(application, remote_addr="203.0.113.77")
    with httpx.Client(transport=transport, base_url="http://localhost") as http:
        yield Client(http, make_key("alice"))


def ask_about_places(mcp):
    mcp.answer("get_weather", latitude=51.5074, longitude=-0.1278)
    mcp.answer("compare_weather", cities=["51.5074° N, 0.1278° W", "Portland"])
    mcp.answer("find_place", query="Portland")
    mcp.rpc("resources/read", {"uri": "weather://current/51.5074%2C-0.1278"})
    mcp.rpc("prompts/get", {"name": "daily_briefing", "arguments": {"city": "51.5074,-0.1278"}})
    assert "Portland" in mcp.refusal("get_marine", city="Portland")
    mcp.refusal("get_weather", lat=51.5074, lon=-0.1278)
    assert "London" in mcp.refusal("get_weather", city="Lodnon")


def history():
    """Without the ids and times, whose digits could spell anything."""
    texts = ("arguments", "answer", "place", "rivals", "error", "address")
    rows = [Record.objects.values_list(*texts), UsageRollup.objects.values_list("value", "label")]
    return str([list(each) for each in (*rows, Topic.objects.values_list("places", "words"))])


def test_coarse_keeps_towns_and_answers_with_rounded_points(caller, settings):
    settings.HISTORY_DETAIL = "coarse"
    ask_about_places(caller)
    assert not re.search(PRECISE, history())
    point = Record.objects.earliest("time")
    assert (point.arguments, point.address) == (
        '{"latitude":51.5,"longitude":-0.1}',
        "203.0.113.0/24",
    )
    assert (point.place, point.answer.partition(", ")[0]) == ("51.5,-0.1", "51.5,-0.1")
    told = caller.answer("get_forecast", city="Bergen", days=7, units="imperial")["summary"]
    assert Record.objects.latest("time").answer == told


def test_coarse_keeps_near_landmarks_apart(caller, mcp, admin, settings, photon, monkeypatch):
    settings.HISTORY_DETAIL = "coarse"
    palace = "Buckingham Palace|||London|England|United Kingdom|GB|attraction"
    monkeypatch.setitem(LANDMARKS, (-0.1419, 51.5014), palace)
    caller.answer("get_weather", city="10 Downing Street, London")
    mcp.answer("get_weather", city="Buckingham Palace, London")
    erasing.erase(ApiKey.objects.get(name="alice"))
    ((left, url, _),) = admin.get("/admin/").context["rankings"][2]["rows"]
    assert (left.label.partition(",")[0], listed(admin, url)) == ("Buckingham Palace", 1)
    assert "Downing" not in history()


def test_coarse_stores_long_arguments_that_spell_a_null(caller, settings):
    settings.HISTORY_DETAIL = "coarse"
    caller.refusal("get_weather", city="a%00b" + "x" * 2100)
    assert Record.objects.get().arguments.startswith('{"city":"a\ufffdbx')


def test_the_trail_does_not_keep_a_callers_point_or_address(caller, admin, photon):
    for city in ("51.5074,-0.1278", "10 Downing Street, London", "Oslo"):
        caller.answer("get_weather", city=city)
    places = list(Place.objects.order_by("pk").values_list("pk", flat=True))
    for action in ("refresh_now", "purge"):
        admin.post("/admin/weather/place/", {"action": action, "_selected_action": places})
    changes = admin.get("/admin/auditlog/logentry/").context["changes"]
    targets = [f"A point or address (#{pk})" for pk in places[:2]] + ["Oslo, Norway"]
    assert sorted(each.target for each in changes if each.kind == "place") == sorted(targets * 2)


def test_none_keeps_the_counts_and_no_details(caller, settings, operator):
    settings.HISTORY_DETAIL = "none"
    ask_about_places(caller)
    assert not re.search(ANY_DETAIL, history())
    last = Record.objects.latest("time")
    assert (Record.objects.count(), last.tool, last.error) == (8, "get_weather", "")
    assert "were not kept" in operator.get(f"/admin/history/record/{last.pk}/change/").text


@pytest.mark.parametrize(("detail", "secret"), [("coarse", PRECISE), ("none", ANY_DETAIL)])
def test_it_holds_for_the_spool_and_the_log(caller, settings, monkeypatch, capfd, detail, secret):
    settings.HISTORY_DETAIL, spooled = detail, []
    monkeypatch.setattr(recording, "write", lambda entries, seconds: False)
    monkeypatch.setattr(spool, "add", lambda entries, seconds: spooled.append(str(entries)))
    caller.call("compare_weather", cities=["51.5074,-0.1278", "Portland"])
    logs.flush()
    logged = re.sub(r'"timestamp":"[^"]*"', "", capfd.readouterr().err)  # It can end in 0.1278.
    assert "compare_weather" in spooled[0]
    assert "request not recorded" in logged
    assert not re.search(secret.replace(".", r"\."), spooled[0] + logged)


@pytest.mark.parametrize("by", ["console", "command"])
def test_erasing_a_key_leaves_no_trace_of_its_places(caller, mcp, admin, monkeypatch, by):
    monkeypatch.setattr(erasing, "BATCH", 2)
    ask_about_places(caller)
    caller.answer("get_weather", city="Oslo")
    told = mcp.answer("get_weather", city="Oslo")["summary"]
    key = ApiKey.objects.get(name="alice")
    if by == "console":
        said = opened(admin, f"/admin/keys/apikey/{key.pk}/erase/")().text
    else:
        call_command("history", "erase", "--key", "alice", stdout=(output := io.StringIO()))
        said = output.getvalue()
    assert "erased: 9" in said
    assert not re.search(ANY_DETAIL, history())
    assert Record.objects.exclude(answer="").get().answer == told

    context = admin.get("/admin/").context
    ((oslo, url, _),) = context["rankings"][2]["rows"]
    assert (context["tiles"][0].value, oslo.calls, listed(admin, url)) == ("10", 1, 1)
    assert admin.get("/admin/auditlog/logentry/").context["changes"][0].action == "erase"


def test_the_console_erases_a_long_history_in_steps(mcp, admin, monkeypatch):
    monkeypatch.setattr(erasing, "BATCH", 2)
    monkeypatch.setattr("weathermcp.console.admin.key_actions.ERASING_SECONDS", 0)
    for _ in range(3):
        mcp.rpc("ping")
    erase = opened(admin, f"/admin/keys/apikey/{ApiKey.objects.get().pk}/erase/")
    assert ["More remain" in erase().text for _ in range(2)] == [True, False]
    assert set(Record.objects.values_list("address", flat=True)) == {""}


def test_erasing_names_a_revoked_key_that_had_the_name(make_key):
    make_key("alice", revoked_at=timezone.now())
    former = ApiKey.objects.get().pk
    make_key("alice")
    call_command("history", "erase", "--key", "alice", stderr=(said := io.StringIO()))
    assert f"alice#{former}" in said.getvalue()


@pytest.mark.postgresql
def test_a_topic_that_is_being_used_again_is_not_pruned():
    entry = Entry(arguments='{"city":"Oslo"}')
    statements.execute(recording.inserts_for([entry])[0])
    with transaction.atomic(), threads.Pool() as pool:
        for statement in recording.inserts_for([entry]):
            statements.execute(statement)
        pool.submit(search.prune_topics, Topic.objects.all()).result()
    assert Topic.objects.get().pk == Record.objects.get().topic_id
