"""Landmarks and addresses, through Photon."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.harness.needs import facts
from tools.weather.models import Lookup, Place
from weathermcp.simulation import Response
from weathermcp.storage import memory
from weathermcp.upstream.services import SERVICES, configured_services

pytestmark = pytest.mark.once

CREDIT = "© OpenStreetMap contributors, ODbL"


def recorded(name):
    return Response((facts() / f"captures/photon/{name}.json").read_bytes())


def test_photon_is_off_unless_it_has_a_url(mcp, upstreams):
    assert mcp.refusal("get_weather", city="Eiffel Tower").startswith("Place not found.")
    assert not upstreams["photon"].calls
    assert SERVICES["photon"] not in configured_services()


def test_a_name_that_was_not_found_is_searched_again_once_photon_is_on(mcp, request):
    mcp.refusal("get_weather", city="Wembley Stadium")
    request.getfixturevalue("photon")
    memory.clear_all()  # A setting changes only with a restart.
    assert mcp.answer("get_weather", city="Wembley Stadium")["place"]["country_code"] == "GB"


def test_a_landmark_shows_what_was_matched_with_its_rival_and_its_credit(mcp, photon):
    answer = mcp.answer("get_weather", city="Eiffel Tower")
    place, summary = answer["place"], answer["summary"]
    assert (place["latitude"], place["longitude"]) == (48.8583, 2.2945)
    assert (place["kind"], place["timezone"]) == ("other", "Europe/Paris")
    assert "closest match is Eiffel Tower, 5 Avenue Anatole France, Paris, France." in summary
    assert "could also mean Eiffel Tower, Nevada, United States." in summary
    assert CREDIT in summary
    assert mcp.answer("find_place", query="Eiffel Tower")["attribution"] == CREDIT
    assert len(photon.calls) == 1


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("Eiffel Tower, Las Vegas", "America/Los_Angeles"),
        ("Eiffel Tower, USA", "America/Los_Angeles"),
        ("10 Downing St, London", "Europe/London"),
        ("5 Ave Anatole France", "Europe/Paris"),
    ],
)
def test_qualifiers_and_short_forms_are_understood(mcp, photon, name, zone):
    assert mcp.answer("get_weather", city=name)["place"]["timezone"] == zone


@pytest.mark.parametrize("name", ["Eiffel Tower, Japan", "Qqqzz Tower", "Wembley Stadium, Narnia"])
def test_a_loose_match_is_not_taken(mcp, photon, name):
    assert mcp.refusal("get_weather", city=name).startswith("Place not found.")
    assert len(photon.calls) == 1


def test_photon_is_not_sent_what_is_found_without_it(mcp, photon):
    for name in ("Sydney", "LHR", "Cornwall, UK", "51.5,-0.12"):
        mcp.answer("get_weather", city=name)
    assert not photon.calls


def test_a_landmarks_id_outlives_its_lookup_and_then_still_gives_its_point(mcp, photon):
    place = mcp.answer("get_weather", city="Sydney Opera House")["place"]

    def by_id():
        Lookup.objects.all().delete()
        memory.clear_all()
        return mcp.answer("find_place", query=place["id"])["places"][0]

    assert by_id()["name"] == "Sydney Opera House"
    Place.objects.all().delete()
    assert (by_id()["latitude"], by_id()["longitude"]) == (-33.8572, 151.2151)
    assert len(photon.calls) == 1


@pytest.mark.parametrize(("language", "sent"), [(None, "en"), ("fr-CA", "fr"), ("it", "default")])
def test_photon_is_asked_only_in_a_language_that_it_has(mcp, photon, language, sent):
    mcp.answer("find_place", query="Wembley Stadium", language=language)
    assert photon.calls[0].query["lang"] == sent


def test_a_recorded_address_is_read(mcp, photon):
    photon.script = [recorded("museum")]
    answer = mcp.answer("get_weather", city="221b Baker Street, London")
    assert (answer["place"]["latitude"], answer["place"]["longitude"]) == (51.5238, -0.1585)
    assert "Museum and shop, 221b Baker Street, London, United Kingdom." in answer["summary"]


def test_of_recorded_hits_the_one_with_the_name_is_taken(mcp, photon):
    photon.script = [recorded("paris")]
    (place,) = mcp.answer("find_place", query="Observatoire de Paris")["places"]
    assert (place["name"], place["latitude"]) == ("Observatoire de Paris", 48.8365)


def test_a_recorded_empty_reply_is_not_found(mcp, photon):
    photon.script = [recorded("no-results")]
    assert mcp.refusal("get_weather", city="Eiffel Tower").startswith("Place not found.")


def test_an_odd_hit_does_not_hide_the_rest(mcp, photon):
    def feature(point, **properties):
        return {"geometry": {"coordinates": point}, "properties": properties}

    hits = [feature([8, 46]), {}, feature([8, 47], name="Elkhorn Spitz", osm_value="peak")]
    photon.script = [Response({"features": hits})]
    (place,) = mcp.answer("find_place", query="Elkhorn Spitz")["places"]
    assert (place["kind"], place["latitude"]) == ("mountain", 47)


@pytest.mark.parametrize("fault", ["error", "html", "drop"])
def test_with_photon_down_towns_resolve_and_landmarks_are_not_called_unknown(
    mcp, photon, clock, fault
):
    photon.fault = fault
    assert "unavailable right now" in mcp.refusal("get_weather", city="Wembley Stadium")
    assert mcp.answer("get_weather", city="Zermatt")["place"]["name"] == "Zermatt"
    photon.fault = None
    clock((timezone.now() + timedelta(seconds=20)).isoformat())
    assert mcp.answer("get_weather", city="Wembley Stadium")["place"]["name"] == "Wembley Stadium"
