"""Removes the places, weather and lookups that are stored only because one key asked for them."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import orjson

from tools.weather.datasets.catalogue import DATASETS
from tools.weather.datasets.feeds import FEEDS
from tools.weather.models import Lookup, Place
from tools.weather.places import lookups, resolution
from weathermcp.datasets.models import StoredData
from weathermcp.family.datasets import Traces
from weathermcp.storage import bulk

# A lookup does not hold when it was stored, only when one of these lifetimes ends.
LOOKUP_LIFETIMES = [
    timedelta(seconds=resolution.FOUND_SECONDS),
    timedelta(seconds=resolution.NOT_FOUND_SECONDS),
    timedelta(seconds=resolution.WITHOUT_GEOCODER_SECONDS),
]


def remove_traces(traces: Traces, **signal: Any) -> None:
    """Receives `key_erased`. The service empties the memory tiers afterwards."""
    places = Place.objects.filter(simulated=traces.simulated)
    by_place = DATASETS.keys() - {FEEDS.name}  # A feed is a whole country's warnings.
    weather = StoredData.objects.filter(simulated=traces.simulated, dataset__in=by_place)
    pinned = set(places.filter(pinned=True).values_list("identifier", flat=True))
    stored = [
        *places.values_list("identifier", "stored_at"),
        *weather.values_list("subject", "fetched_at"),
    ]
    gone = list({place_id for place_id, at in stored if traces.include(place_id, at)} - pinned)
    bulk.delete_each(weather, gone, "subject")
    bulk.delete_each(places.filter(pinned=False), gone, "identifier")
    _remove_lookups(traces, kept={_on_the_ground(each) for each in pinned | traces.others_places})


def _remove_lookups(traces: Traces, kept: set[str]) -> None:
    asked = {_on_the_ground(each) for each in traces.places}

    def is_a_trace(digest: str, findings: str, fresh_until: datetime) -> bool:
        place_id, name = _best_match(findings)
        is_its_own = any(traces.is_during_a_call(fresh_until - each) for each in LOOKUP_LIFETIMES)
        if place_id not in kept:
            return is_its_own or place_id in asked
        # The place is no secret, but the text may be: a postcode is easily found from its digest.
        plain = (lookups.digest(lookups.Asked(text)) for text in (place_id, name))
        return is_its_own and digest not in plain

    rows = Lookup.objects.filter(simulated=traces.simulated)
    stored = rows.values_list("pk", "digest", "findings", "fresh_until").iterator()
    bulk.delete_each(rows, [row[0] for row in stored if is_a_trace(*row[1:])])


def _best_match(findings: str) -> tuple[str, str]:
    """Its id and name. They are empty if nothing was found, or the lookup cannot be read."""
    with suppress(ValueError, LookupError, TypeError):
        place = orjson.loads(findings)["matches"][0]["place"]
        return place["id"], place["name"]
    return "", ""


def _on_the_ground(place_id: str) -> str:
    """Weather is stored by a place's id and height, and a lookup has only the id."""
    return place_id.partition("@")[0]
