"""Deletes stored weather, places and lookups: by age, for an admin, or when a key is erased."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from tools.weather.datasets.catalogue import all_datasets
from tools.weather.datasets.feeds import FEEDS
from tools.weather.models import Lookup, NamedPlace, Place, Preferences
from tools.weather.places import lookups, resolution
from weathermcp.family.datasets import StoredData, Traces, invalidate_datasets
from weathermcp.family.storage import delete_each, delete_in_batches

# How long an unused place is kept, and an expired lookup, which serves while the geocoder is down.
KEPT_UNUSED = timedelta(days=30)
# A lookup's row has only the time at which it expires, which is one of these after it was stored.
LOOKUP_LIFETIMES = [
    timedelta(seconds=resolution.FOUND_SECONDS),
    timedelta(seconds=resolution.NOT_FOUND_SECONDS),
    timedelta(seconds=resolution.WITHOUT_GEOCODER_SECONDS),
]


def prune() -> None:
    """Delete what is too old. Rows show what was asked, so none outlasts the request history."""
    for dataset in all_datasets().values():
        dataset.prune()
    now, retention = timezone.now(), timedelta(days=settings.HISTORY_RETENTION_DAYS)
    expired_before = max(now - KEPT_UNUSED, now - retention + max(LOOKUP_LIFETIMES))
    delete_in_batches(Lookup.objects.filter(fresh_until__lt=expired_before))
    weather = StoredData.objects.filter(
        subject=OuterRef("identifier"), simulated=OuterRef("simulated")
    )
    unused = Place.objects.filter(~Exists(weather), pinned=False)
    delete_in_batches(unused.filter(stored_at__lt=now - min(KEPT_UNUSED, retention)))


def purge(rows: QuerySet[Any]) -> int:
    """Delete rows of stored weather, from every process's memory too. Returns their number."""
    deleted = delete_in_batches(rows)
    invalidate_datasets()
    return deleted


def purge_places(places: QuerySet[Place]) -> int:
    return purge(StoredData.objects.in_this_mode().filter(subject__in=places.values("identifier")))


def remove_traces(traces: Traces, **signal: Any) -> None:
    """Delete what is stored only because one key asked for it, or its owner saved it.

    This receives `key_erased`. The service empties every process's memory afterwards.
    """
    places = Place.objects.filter(simulated=traces.simulated)
    by_place = all_datasets().keys() - {FEEDS.name}  # A whole country's feed reveals no caller.
    weather = StoredData.objects.filter(simulated=traces.simulated, dataset__in=by_place)
    pinned = set(places.filter(pinned=True).values_list("identifier", flat=True))
    stored = [
        *places.values_list("identifier", "stored_at"),
        *weather.values_list("subject", "fetched_at"),
    ]
    own, others = _saved_by(Q(owner=traces.owner)), _saved_by(~Q(owner=traces.owner))
    only_own = own - others
    traced = {
        place_id
        for place_id, at in stored
        if traces.include(place_id, at) or _without_height(place_id) in only_own
    }
    gone = list(traced - pinned - traces.others_places)
    delete_each(weather, gone, "subject")
    delete_each(places.filter(pinned=False), gone, "identifier")
    asked = own | set(map(_without_height, traces.places))
    kept = others | set(map(_without_height, pinned | traces.others_places))
    _remove_lookups(traces, asked, kept)


def _saved_by(owners: Q) -> set[str]:
    """The ids of these owners' homes and named places."""
    homes = Preferences.objects.filter(owners).values_list("home__id", flat=True)
    named = NamedPlace.objects.filter(owners).values_list("place__id", flat=True)
    return {str(place_id) for place_id in (*homes, *named) if place_id}


def _remove_lookups(traces: Traces, asked: set[str], kept: set[str]) -> None:
    def is_a_trace(digest: str, findings: str, fresh_until: datetime) -> bool:
        place_id, name = _best_match(findings)
        moments = [fresh_until - lifetime for lifetime in LOOKUP_LIFETIMES]
        is_its_own = any(map(traces.is_during_a_call, moments)) or (
            bool(place_id) and any(map(traces.is_during_a_change, moments))
        )
        if place_id not in kept:
            return is_its_own or place_id in asked
        # The place stays, but the text that led to it may be private, and a postcode is easily
        # found from its digest. So only a lookup of the place's own id or name stays too.
        plain = (lookups.digest(lookups.Asked(text)) for text in (place_id, name))
        return is_its_own and digest not in plain

    rows = Lookup.objects.filter(simulated=traces.simulated)
    stored = rows.values_list("pk", "digest", "findings", "fresh_until").iterator()
    delete_each(rows, [row[0] for row in stored if is_a_trace(*row[1:])])


def _best_match(findings: str) -> tuple[str, str]:
    """The id and name of a lookup's best match. Both are empty if it has none or is damaged."""
    with suppress(ValueError, LookupError, TypeError):
        place = orjson.loads(findings)["matches"][0]["place"]
        return place["id"], place["name"]
    return "", ""


def _without_height(place_id: str) -> str:
    """Weather is stored under a place's id and height, but a lookup has only the id."""
    return place_id.partition("@")[0]
