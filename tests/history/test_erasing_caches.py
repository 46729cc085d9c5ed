"""Erasing a key's details also removes what the caches hold only because of its calls."""

import io
import re

import pytest
from django.core.management import call_command
from filelock import FileLock

from tests.harness.background import finish_background_fetches
from tests.harness.client import Client
from tests.harness.console import opened
from tools.weather.datasets.feeds import FEEDS
from tools.weather.models import Lookup, Place
from weathermcp.datasets.models import StoredData
from weathermcp.history import erasing, spool
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.storage import memory

HOME = {"latitude": 51.5074, "longitude": -0.1278}
HERS = r"(?i)51\.5074|downing|portland|bergen|london|nevis"


@pytest.fixture
def alice(http, make_key):
    return Client(http, make_key("alice", scopes=["weather", "sports"]))


def erase(name="alice"):
    finish_background_fetches()
    call_command("history", "erase", "--key", name, stdout=io.StringIO())


def cached():
    """Without MeteoAlarm's feeds, each of which is a whole country's and is everyone's."""
    rows = [
        Place.objects.values_list("identifier", "name"),
        StoredData.objects.exclude(dataset=FEEDS.name).values_list("subject", "label"),
        Lookup.objects.values_list("findings"),
    ]
    return str([list(each) for each in rows])


def places():
    return sorted(Place.objects.values_list("name", flat=True))


def cache_result(client, **place):
    client.answer("get_weather", **place)
    return Record.objects.latest("time").cache


@pytest.mark.parametrize("detail", ["full", "coarse", "none"])
def test_her_places_go_and_those_of_others_stay(alice, mcp, admin, photon, settings, detail):
    settings.HISTORY_DETAIL = detail
    mcp.answer("get_weather", city="Oslo")
    alice.answer("get_weather", city="Oslo")
    alice.answer("get_weather", **HOME)
    alice.answer("get_air_quality", **HOME)
    alice.answer("get_forecast", city="Bergen", elevation_m=600)
    alice.answer("compare_weather", cities=["10 Downing Street, London", "Ben Nevis"])
    alice.answer("find_place", query="Portland")
    alice.refusal("get_weather", city="Lodnon")
    mcp.answer("get_weather", latitude=51.52, longitude=-0.11)  # The same as hers, once rounded.
    finish_background_fetches()
    assert len(set(re.findall(HERS, cached().lower()))) == 6

    opened(admin, f"/admin/keys/apikey/{ApiKey.objects.get(name='alice').pk}/erase/")()
    assert not re.search(HERS, cached().replace("Europe/London", ""))
    assert places() == ["51.52,-0.11", "Oslo"]
    assert (cache_result(mcp, city="Oslo"), cache_result(mcp, **HOME)) == ("hit", "miss")


def test_a_place_that_she_fetched_stays_for_whoever_asked_later(alice, mcp, upstreams):
    for caller in (alice, mcp):
        caller.answer("get_weather", city="Zermatt")
    erase()
    searches = len(upstreams["open_meteo_geocoding"].calls)
    assert cache_result(mcp, city="Zermatt") == "hit"
    assert len(upstreams["open_meteo_geocoding"].calls) == searches


def test_a_shared_place_goes_with_the_last_of_its_callers(alice, http, make_key):
    for caller in (alice, Client(http, make_key("alice's phone"))):
        caller.answer("get_weather", **HOME)
    erase()
    assert places() == ["51.5074,-0.1278"]
    erase("alice's phone")
    assert cached() == "[[], [], []]"


def test_the_postcode_that_led_her_to_a_shared_town_goes(alice, mcp):
    mcp.answer("get_weather", city="New York")
    theirs = set(Lookup.objects.values_list("digest", flat=True))
    alice.answer("get_weather", city="New York 10001")
    assert Lookup.objects.count() > len(theirs)
    erase()
    assert set(Lookup.objects.values_list("digest", flat=True)) <= theirs
    assert cache_result(mcp, city="New York") == "hit"


def test_a_pinned_place_stays(alice):
    alice.answer("get_weather", city="Bergen")
    Place.objects.update(pinned=True)
    erase()
    assert (places(), cache_result(alice, city="Bergen")) == (["Bergen"], "hit")


def test_another_process_forgets_the_place_too(alice, monkeypatch):
    monkeypatch.setattr(memory, "SYNC_SECONDS", 0)
    alice.answer("get_weather", city="Bergen")
    with monkeypatch.context() as elsewhere:  # Only the database tells this process of it.
        elsewhere.setattr(memory.MemoryTier, "clear", lambda tier: None)
        erase()
    assert cache_result(alice, city="Bergen") == "miss"
    assert Lookup.objects.exists()


def test_erasing_again_removes_what_blank_records_had_left(alice, monkeypatch):
    alice.answer("get_weather", **HOME)
    with monkeypatch.context() as only_the_records:
        only_the_records.setattr(erasing.key_erased, "receivers", [])
        erase()
    assert places() == ["51.5074,-0.1278"]
    erase()
    assert cached() == "[[], [], []]"


def test_what_another_family_fetched_for_her_goes(alice, http, make_key, settings):
    settings.FOOTBALL_DATA_API_KEY = "made-up"
    bob = Client(http, make_key("bob", scopes=["sports"]))
    bob.answer("get_soccer_matches", team="Arsenal")
    his = set(StoredData.objects.values_list("subject", flat=True))
    alice.answer("get_soccer_matches", team="Chelsea")
    assert StoredData.objects.count() == len(his) + 1
    erase()
    assert set(StoredData.objects.values_list("subject", flat=True)) == his


def test_it_is_not_finished_while_her_records_wait_in_the_spool(alice, recovery_paused):
    key = ApiKey.objects.get(name="alice")
    with recovery_paused:
        with FileLock(spool.path().with_suffix(".lock")):  # As while another process moves them.
            assert spool.add([Entry(key_id=key.pk, arguments='{"city":"Bergen"}')], 1)
            assert not erasing.erase(key).is_finished
        assert erasing.erase(key) == (1, True)
