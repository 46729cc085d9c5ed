"""The Missed places tab, and how misses are counted, limited, erased and pruned."""

import io
import re
from datetime import UTC, datetime

import pytest
from django.core.management import call_command

from tests.harness.client import Client
from tests.harness.console import listed
from tests.harness.profiles import name_place
from tools.weather.admin.missed import looks_like
from tools.weather.models import NamedPlace
from weathermcp.history import missed, recording, spool, tasks
from weathermcp.history.models import Record, Topic, UsageRollup
from weathermcp.keys.models import Owner
from weathermcp.storage import memory

TAB = "/admin/weather/missed/"


@pytest.fixture
def ann(http, make_key):
    return Client(http, make_key("ann", team="Travel", scopes=["weather", "preferences"]))


def counts():
    return {each.name: each.requests for each in missed.names()}


def rows(browser):
    return {row.missed.name: row for row in browser.get(TAB).context["rows"]}


def stored():
    tables = Topic.objects.values_list("places", "words"), UsageRollup.objects.values_list()
    return str([list(each) for each in tables]).lower()


def test_misses_of_every_tool_are_counted_and_link_to_their_requests(ann, mcp, operator):
    ann.refusal("get_weather", city="Site 4")
    ann.answer("compare_weather", cities=["Oslo", "Bergen", "SITE  4", "site4", "Site 44"])
    mcp.refusal("find_place", query="site 4")
    mcp.refusal("find_place", query="Oslo", country="Peru")
    ann.answer("get_weather", city="Oslo")
    found = rows(operator)
    first = next(iter(found.values()))
    assert (missed.fold(first.missed.name), first.askers) == ("site4", ["ann (Travel)", "tester"])
    assert [row.missed.requests for row in found.values()] == [3, 1, 1]
    assert [listed(operator, row.url) for row in found.values()] == [3, 1, 1]
    assert found.keys() > {"Site 44", "Oslo, Peru"}


@pytest.mark.drill
def test_what_is_no_miss(ann, upstreams):
    hint = {"openai/userLocation": {"city": "Nowhereville"}}
    hinted = ann.rpc("tools/call", {"name": "get_weather", "arguments": {}, "_meta": hint})
    assert "no home is known" in hinted.text
    ann.refusal("get_weather", city="home")
    ann.refusal("get_weather", city="95,200")
    upstreams["open_meteo_geocoding"].fault = "error"
    assert "unavailable" in ann.refusal("get_weather", city="Site 4")
    assert "unavailable" in ann.refusal("find_place", query="Site 5")
    assert counts() == {}


def test_the_last_time_is_known_to_the_minute_and_orders_the_list(ann, operator, clock):
    clock("2026-12-26T02:00:10Z")
    for _ in range(2):
        ann.refusal("get_weather", city="Site 4")
    clock("2026-12-26T03:17:10Z")
    ann.refusal("get_weather", city="Site 5")
    latest = operator.get(f"{TAB}?order=latest").context["rows"]
    assert list(rows(operator)) == ["Site 4", "Site 5"]
    assert [row.missed.last_asked for row in latest] == [
        datetime(2026, 12, 26, 3, 17, tzinfo=UTC),
        datetime(2026, 12, 26, 2, 0, tzinfo=UTC),
    ]


def test_one_click_saves_a_suggestion_for_a_team(ann, mcp, admin, operator):
    ann.refusal("get_weather", city="Lodnon")
    row = rows(admin)["Lodnon"]
    assert [str(owner) for owner in row.owners] == ["team Travel", "everyone"]
    click = {"name": "Lodnon", "team": "Travel", "suggested": row.missed.suggestion_id}
    assert operator.post(TAB, click).status_code == 403
    page = admin.post(TAB, click, follow=True).text
    assert "“Lodnon” is saved for team Travel as London, England, United Kingdom." in page
    assert ann.answer("get_weather", city="lodnon")["place"]["name"] == "London"
    mcp.refusal("get_weather", city="Lodnon")
    assert [str(owner) for owner in rows(admin)["Lodnon"].owners] == ["everyone"]
    assert "already" in admin.post(TAB, click | {"suggested": "Oslo"}, follow=True).text
    assert NamedPlace.objects.get().location.name == "London"


def test_a_name_that_could_be_two_towns_is_not_saved_unseen(ann, admin):
    ann.refusal("get_weather", city="Depot 9")
    page = admin.post(TAB, {"name": "Depot 9", "place": "Newcastle"}, follow=True).text
    assert "could also mean Newcastle upon Tyne" in page
    assert not NamedPlace.objects.exists()


def test_a_team_is_taken_as_its_keys_spell_it(http, make_key, admin):
    crew = Client(http, make_key("crew", team="Field  crew\N{NO-BREAK SPACE}2"))
    crew.refusal("get_weather", city="Site 4")
    team = rows(admin)["Site 4"].owners[0].team
    admin.post(TAB, {"name": "Site 4", "team": team, "place": "Oslo"})
    assert crew.answer("get_weather", city="Site 4")["place"]["name"] == "Oslo"


def test_a_typed_point_is_saved_for_everyone_and_kept_from_operators(mcp, admin, operator):
    mcp.refusal("get_weather", city="Site 4")
    refused = admin.post(TAB, {"name": "Site 4", "place": "Xqzzy"}, follow=True).text
    assert "“Site 4” was not saved as “Xqzzy”. Place not found." in refused
    assert (
        "53.8012" in admin.post(TAB, {"name": "Site 4", "place": "53.8012,-1.5"}, follow=True).text
    )
    assert mcp.answer("get_weather", city="Site 4")["place"]["latitude"] == 53.8012
    page = operator.get(TAB).text
    assert "Saved for everyone" in page
    assert "53.8" not in page
    assert counts() == {"Site 4": 1}


def test_a_name_or_group_is_marked_only_if_its_owner_missed_it(ann, mcp, operator):
    mcp.refusal("get_weather", city="Site 4")
    ann.refusal("get_weather", city="Depots")
    ann.answer("save_place", name="Site 4", city="Oslo", group="The depots")
    name_place(Owner.of_team("Travel"), "Site 4", "Oslo")
    marks = {name: [str(at.owner) for at in row.saved] for name, row in rows(operator).items()}
    assert marks == {"Site 4": [], "Depots": ["key ann"]}


def test_names_stay_text(ann, admin):
    for name in ('<b>"x', "=1+1", "100%_"):
        ann.refusal("get_weather", city=name)
    page = admin.get(TAB)
    assert "&lt;b&gt;&quot;x" in page.text
    assert "<b>" not in page.text
    assert [listed(admin, row.url) for row in page.context["rows"]] == [1, 1, 1]


def test_photon_is_only_mentioned_while_it_is_off_and_asked_on_demand(ann, operator, request):
    ann.refusal("get_weather", city="Wembley Stadium")
    ann.refusal("get_weather", city="Virgina Beach")
    assert operator.get(TAB).text.count("Looks like a landmark") == 1
    assert operator.post(TAB, {"name": "Wembley Stadium", "photon": ""}).status_code == 400
    photon = request.getfixturevalue("photon")
    memory.clear_all()  # Switching it on takes a restart.
    assert "Ask Photon" in operator.get(TAB).text
    assert not photon.calls

    def ask(name):
        return operator.post(TAB, {"name": name, "photon": ""}, follow=True).text

    assert "Photon finds “Wembley Stadium” now, as Wembley Stadium, " in ask("Wembley Stadium")
    assert "Photon does not find “Site 4” either." in ask("Site 4")
    assert "is never searched for" in ask("the farm")
    photon.fault = "error"
    assert "could not be searched for" in ask("Site 5")


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("an address", ["10 Downing St, London", "221B Baker Street", "Hauptstraße 5, Ulm"]),
        ("a landmark", ["Eiffel Tower", "Sydney Opera House", "Oxford Street"]),
        ("", ["Site 4", "Tower 2", "the station", "my local park", "Lodnon", "St Albnas", "?"]),
    ],
)
def test_what_a_name_looks_like(kind, names):
    assert [looks_like(name) for name in names] == [kind] * len(names)


@pytest.mark.parametrize(("detail", "kept"), [("coarse", {"Hut 53.8 -1.5": 1}), ("none", {})])
def test_history_detail_applies(ann, settings, detail, kept):
    settings.HISTORY_DETAIL = detail
    ann.refusal("get_weather", city="Hut 53.8012 -1.5486")
    assert counts() == kept
    assert not re.search(r"(?<!\d)(53)?8012", stored())  # A Unix time can hold those digits too.


def test_erasing_a_key_takes_only_its_own_misses(ann, mcp, admin):
    for caller, name in ((ann, "Site 4"), (ann, "Hideaway"), (mcp, "site 4")):
        caller.refusal("get_weather", city=name)
    call_command("history", "erase", "--key", "ann", stdout=io.StringIO())
    assert counts() == {"site 4": 1}
    assert listed(admin, rows(admin)["site 4"].url) == 1
    assert "hideaway" not in stored()


def test_misses_go_with_their_records(ann, clock, settings):
    settings.HISTORY_RETENTION_DAYS = 1
    clock("2026-12-26T02:00Z")
    ann.refusal("get_weather", city="Hideaway")
    clock("2026-12-28T00:30Z")
    ann.refusal("get_weather", city="Site 4")
    tasks.prune_history()
    assert counts() == {"Site 4": 1}
    assert "hideaway" not in stored()


def test_a_miss_waits_in_the_spool(ann, monkeypatch, recovery_paused):
    monkeypatch.setattr(recording, "write", lambda *_: False)
    ann.refusal("get_weather", city="Lodnon")
    with recovery_paused:  # `replay` does not wait for a replay that is under way.
        spool.replay(10)
    (name,) = missed.names()
    assert (name.name, name.requests, name.suggestion[:6]) == ("Lodnon", 1, "London")


def test_a_demos_misses_are_apart(ann, upstreams, settings):
    ann.refusal("get_weather", city="Site 4")
    settings.SIMULATOR_URL = upstreams.url
    ann.refusal("get_weather", city="Site 5")
    assert counts() == {"Site 5": 1}


@pytest.mark.drill
def test_a_flood_is_capped_for_its_key_and_its_day(ann, mcp, monkeypatch, clock):
    monkeypatch.setattr(recording, "MISSED_NAMES_PER_CALLER", 2)
    clock("2026-12-26T02:00Z")
    for number in (1, 2, 3, 1):
        ann.refusal("get_weather", city=f"Junk {number}")
    mcp.refusal("get_weather", city="Site 4")
    clock("2026-12-27T02:00Z")
    ann.refusal("get_weather", city="Junk 4")
    assert counts() == {"Junk 1": 2, "Junk 2": 1, "Site 4": 1, "Junk 4": 1}
    assert Record.objects.count() == 6
