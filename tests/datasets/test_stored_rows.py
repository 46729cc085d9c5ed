"""Stored weather and lookups that are damaged, outdated, purged or pruned."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.harness.forecasts import provider
from tools.weather import tasks
from tools.weather.datasets import cleanup
from tools.weather.models import Lookup, Place
from tools.weather.places import search
from weathermcp.datasets.models import StoredData
from weathermcp.simulation import Response
from weathermcp.storage import memory


@pytest.mark.parametrize(
    "change", [{"data": b"\x09from a later version"}, {"data": b"{"}, {"provider": "a later one"}]
)
def test_a_row_that_cannot_be_read_is_a_miss(mcp, upstreams, sky, change):
    mcp.answer("get_weather", city="London")
    StoredData.objects.update(**change)
    Lookup.objects.update(findings='{"matches": 5}')
    memory.clear_all()
    sky(temperature=-4)
    assert mcp.answer("get_weather", city="London")["current"]["temperature"] == -4
    assert len(upstreams["open_meteo_geocoding"].calls) == 2


def test_a_lookup_by_older_rules_serves_only_while_the_geocoder_is_down(
    mcp, upstreams, clock, monkeypatch
):
    def geocoder_gives(number):
        hit = {"id": number, "name": "Elkville", "latitude": 40, "longitude": -78}
        upstreams["open_meteo_geocoding"].script = [
            Response({"results": [hit]}) if number else "html"
        ]
        memory.clear_all()
        return mcp.answer("find_place", query="Elkville")["places"][0]["id"]

    assert [geocoder_gives(1), geocoder_gives(2)] == ["geonames:1", "geonames:1"]
    monkeypatch.setattr(search, "RULES", search.RULES + 1)
    assert geocoder_gives(None) == "geonames:1"
    clock((timezone.now() + timedelta(seconds=20)).isoformat())
    assert geocoder_gives(2) == "geonames:2"


def test_a_lookup_holds_no_english(mcp):
    assert "France is a country" in mcp.answer("get_weather", city="France")["summary"]
    assert Lookup.objects.filter(findings__contains="seat_of_country").exists()
    assert not Lookup.objects.filter(findings__contains="is a country").exists()


def test_norways_warnings_never_fail_over_to_another_countrys_service(mcp, upstreams):
    upstreams["met_norway"].fault = "html"
    assert "source failed" in mcp.refusal("get_alerts", city="61.1,8.5")
    assert not upstreams["nws"].calls


def test_a_remembered_answer_does_not_outlive_its_data(mcp, sky, clock):
    clock("2026-12-25T12:00Z")
    for temperature in (5, 6):
        sky(temperature=temperature)
        answers = [mcp.answer("get_weather", city="Oslo") for _ in range(3)]
        assert [answer["current"]["temperature"] for answer in answers] == [temperature] * 3
        cleanup.purge_places(Place.objects.all())


def test_each_kind_of_data_is_pruned_at_its_own_age(mcp, clock, settings):
    settings.HISTORY_RETENTION_DAYS = 400
    clock("2026-01-05T10:00Z")
    provider(mcp, "Oslo")
    provider(mcp, "Rome")
    mcp.answer("get_climate", city="London")
    Place.objects.filter(name="Rome").update(pinned=True)
    clock("2026-04-05T10:00Z")
    tasks.prune_reports()
    assert list(StoredData.objects.values_list("dataset", flat=True)) == ["climate"]
    assert set(Place.objects.values_list("name", flat=True)) == {"London", "Rome"}
    assert not Lookup.objects.exists()
