"""A caller's home and named places in the records and the audit trail, and how they are erased."""

import io
import re

import pytest
from auditlog.models import LogEntry
from django.contrib.auth.models import User
from django.core.management import call_command

from tests.harness.background import finish_background_fetches
from tests.harness.client import Client
from tests.harness.console import opened, user_page
from tools.weather.domain.location import point_at
from tools.weather.models import Lookup, NamedPlace, Place, Preferences
from tools.weather.profiles import named_places, preferences, profile, saved
from tools.weather.profiles.saved import SavedPlace
from weathermcp.audit import trail
from weathermcp.core import logs
from weathermcp.history import missed, recording, spool
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record, Topic, UsageRollup
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.storage import memory

SITE = {"latitude": 53.8012, "longitude": -1.5486}
EXACT = r"\.(8012|5486|5074|1278|9533|1883)| (8012|5486|5074|1278)\b"
ANY = r"(?i)site 4|depots|53\.8|51\.5|55\.9|\bGB\b"
HIDDEN = ["[hidden]", "[hidden]"]


@pytest.fixture
def ann(http, make_key):
    return Client(http, make_key("ann", scopes=["weather", "preferences"]))


def key(name="ann"):
    return ApiKey.objects.get(name=name)


def save(owner, name, text):
    found = named_places.find(profile.of_owner(owner), text)
    named_places.save(owner, [named_places.named(name, found)])


def erase(name="ann"):
    finish_background_fetches()
    call_command("history", "erase", "--key", name, stdout=io.StringIO())


def changes():
    entries = trail.entries().filter(additional_data__private=True).order_by("pk")
    return [trail.change_of(entry) for entry in entries]


def in_the_trail():
    return str(list(LogEntry.objects.values_list("object_repr", "changes")))


def in_the_history():
    tables = [
        Record.objects.values_list("arguments", "answer", "error", "place", "rivals"),
        Topic.objects.values_list("places", "words"),
        UsageRollup.objects.values_list("value", "label"),
    ]
    return str([list(rows) for rows in tables])


def use_every_kind_of_call(ann):
    hint = {"openai/userLocation": {"latitude": 55.9533, "longitude": -3.1883}}
    hinted = ann.rpc("tools/call", {"name": "get_weather", "arguments": {}, "_meta": hint})
    assert "55.9533" in hinted.text
    ann.answer("set_preferences", home="51.5074,-0.1278", country="GB")
    ann.answer("save_place", name="Site 4", **SITE, elevation_m=120, group="Depots")
    ann.answer("set_preferences")
    ann.answer("get_weather")
    ann.answer("get_forecast", city="Site 4")
    ann.answer("compare_weather", cities=["Depots", "home"])
    for query in ("Site 4", "home", "Depots"):
        ann.answer("find_place", query=query)
    ann.refusal("get_weather", city="Site 44, 53.8012,-1.5486")
    ann.answer("forget_place", name="Site 4")
    finish_background_fetches()


@pytest.mark.parametrize(
    ("detail", "has_exact", "has_any"),
    [("full", True, True), ("coarse", False, True), ("none", False, False)],
)
def test_history_detail_applies_to_records_and_the_trail(
    ann, settings, capfd, detail, has_exact, has_any
):
    settings.HISTORY_DETAIL = detail
    use_every_kind_of_call(ann)
    for stored in (in_the_history(), in_the_trail()):
        assert bool(re.search(EXACT, stored)) == has_exact, re.findall(
            f".{{40}}(?:{EXACT})", stored
        )
        assert bool(re.search(ANY, stored)) == has_any
    logs.flush()
    logged = "".join(capfd.readouterr())
    assert "save_place" in logged
    logged = re.sub(r'"timestamp":"[^"]*"', "", logged)  # Its seconds can look like a latitude.
    assert not re.search(r"Site 4|Depots|53\.8012|51\.5074|55\.9533", logged)


@pytest.mark.parametrize(("detail", "unwanted"), [("coarse", EXACT), ("none", ANY)])
@pytest.mark.drill
def test_it_applies_to_the_spool(ann, settings, monkeypatch, detail, unwanted):
    settings.HISTORY_DETAIL, spooled = detail, []
    monkeypatch.setattr(recording, "write", lambda *_: False)
    monkeypatch.setattr(spool, "add", lambda entries, _: spooled.extend(entries) or True)
    use_every_kind_of_call(ann)
    assert len(spooled) == 12
    texts = [
        each for entry in spooled for each in vars(entry).values() if isinstance(each, str | dict)
    ]
    assert not re.search(unwanted, str(texts))


def test_a_tools_change_is_put_down_to_its_caller(ann, admin, operator, settings):
    settings.HISTORY_DETAIL = "coarse"
    ann.answer("save_place", name="Site 4", **SITE, elevation_m=120, group="Depots")
    ann.answer("save_place", name="Site 4", city="Oslo")
    ann.answer("forget_place", name="Site 4")
    old, new = "Site 4 (53.8,-1.5, at 120 m, in the group Depots)", "Site 4 (Oslo, Norway)"
    assert [change[1:] for change in changes()] == [
        ("ann", "mcp", "save_place", "key", "ann", {"named_places": ["", old]}),
        ("ann", "mcp", "save_place", "key", "ann", {"named_places": [old, new]}),
        ("ann", "mcp", "forget_place", "key", "ann", {"named_places": [new, ""]}),
    ]
    page = f"/admin/keys/apikey/{key().pk}/history/"
    assert f"{old} → {new}" in admin.get(page).text
    assert "named_places</span> changed" in operator.get(page).text


def test_saving_a_place_does_not_conflict_with_renaming_its_key(ann, admin):
    send = opened(admin, f"/admin/keys/apikey/{key().pk}/change/")
    ann.answer("save_place", name="Site 4", **SITE)
    send(name="anna")
    assert key("anna")


def test_an_import_is_one_entry(admin):
    places = [SavedPlace(f"<b>{n}", point_at(n / 10, 1)) for n in range(1, 501)]
    named_places.save(Owner.of_team("Travel"), places)
    named_places.save(Owner.of_team("Travel"), places)
    (change,) = changes()
    assert (change.action, change.kind, change.target) == ("save_places", "owner", "team Travel")
    assert change.changes["named_places"][1].endswith("; <b>5 (0.5,1); and 495 more")
    assert "&lt;b&gt;1 (0.1,1); " in admin.get("/admin/auditlog/logentry/").text


def test_the_places_and_forecasts_tabs_show_no_callers_name(ann, operator):
    use_every_kind_of_call(ann)
    pages = [f"place/{place.pk}/change/" for place in Place.objects.all()]
    shown = "".join(
        operator.get(f"/admin/weather/{page}").text for page in ["place/", "report/", *pages]
    )
    assert "53.8012,-1.5486 at 120 m" in shown
    assert not re.search(r"Site 4|Depots|Home \(", shown)


def test_erasing_removes_her_home_and_places_and_leaves_the_rest(ann, monkeypatch):
    monkeypatch.setattr(memory, "SYNC_SECONDS", 0)
    save(Owner(Owner.EVERYONE), "Head office", "Oslo")
    use_every_kind_of_call(ann)
    ann.answer("save_place", name="Site 4", **SITE)
    ann.answer("get_weather", city="Site 4")
    with monkeypatch.context() as elsewhere:  # Only the database tells this process of it.
        elsewhere.setattr(memory.MemoryTier, "clear", lambda tier: None)
        erase()
    assert not re.search(ANY, in_the_history() + in_the_trail())
    assert "Head office (Oslo, Norway)" in in_the_trail()
    assert changes()[1].changes == {"country": HIDDEN, "home": HIDDEN}
    assert not Place.objects.exists()
    assert "no home is known" in ann.refusal("get_weather")
    left = ann.answer("set_preferences")
    assert left["preferences"] == {"country": "GB"}
    assert [place["name"] for place in left["places"]] == ["Head office"]


def test_a_key_that_never_called_is_erased_with_its_lookups(ann, make_key, photon):
    make_key("bob")
    owner = Owner.of_key(key())
    save(Owner.of_key(key("bob")), "Chalet", "Zermatt")
    his = set(Lookup.objects.values_list("digest", flat=True))
    preferences.change(owner, {"home": "Wembley Stadium"})
    preferences.change(owner, {"home": "10 Downing Street, London"})
    save(owner, "Hut", "Zermatt")
    erase()
    assert saved.cached(owner.pk) == saved.Saved()
    found = str(list(Lookup.objects.values_list("findings")))
    assert not re.search("Wembley|Downing|Hut", found + in_the_trail())
    assert "Zermatt" in found
    assert set(Lookup.objects.values_list("digest", flat=True)) <= his
    assert [place.name for place in NamedPlace.objects.all()] == ["Chalet"]


@pytest.fixture
def person():
    user = User.objects.create(username="pat")
    owner = Owner.of_person(user.pk)
    preferences.change(owner, {"home": "51.5074,-0.1278"})
    save(owner, "Site 4", "53.8012,-1.5486")
    assert saved.cached(owner.pk).home
    return user


def test_erasing_a_connection_removes_its_persons(person, make_key, admin):
    for name in ("phone", "laptop"):
        make_key(name, person=person)
    assert recording.write([Entry(key_id=key("laptop").pk, missed={"Hideaway": ("", "")})], 5)
    assert len(missed.names()) == 1
    page = f"/admin/keys/apikey/{key('phone').pk}/erase/"
    assert "named places of <strong>pat</strong>" in admin.get(page).text
    assert "Site 4" in admin.get(user_page("pat", "history")).text
    opened(admin, page)()
    assert not missed.names()
    assert saved.cached(f"person:{person.pk}") == saved.Saved()
    assert not re.search(ANY, in_the_trail())


def test_deleting_a_user_takes_their_home_and_places_along(person, admin):
    opened(admin, user_page("pat", "delete"))()
    assert not User.objects.filter(username="pat").exists()
    assert not (Preferences.objects.exists())
    assert not (NamedPlace.objects.exists())
    assert saved.cached(f"person:{person.pk}") == saved.Saved()
    assert [change.changes for change in changes()] == [{"home": HIDDEN}, {"named_places": HIDDEN}]


def test_deleting_a_key_does_too(ann, admin):
    save(Owner.of_key(key()), "Site 4", "53.8012,-1.5486")
    opened(admin, f"/admin/keys/apikey/{key().pk}/delete/")()
    assert not (ApiKey.objects.exists())
    assert not (NamedPlace.objects.exists())
    assert not re.search(ANY, in_the_trail())
