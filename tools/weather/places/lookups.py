"""Stores the result of each place search in the database.

A lookup is filed under the version of the search rules that made it, so a name is searched again
when the rules change. Until that works, as while the geocoder is down, the older lookup serves.
"""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from tools.weather.domain.names import casing_of
from tools.weather.models import Lookup
from tools.weather.places import search
from tools.weather.places.query import ENGLISH
from tools.weather.places.results import SearchResult
from tools.weather.sources.photon import client as photon
from weathermcp.family.simulation import is_demo
from weathermcp.family.storage import with_db_fallback

FIRST_RULES = 3  # No lookup is filed under an earlier version.


class Asked(NamedTuple):
    text: str
    language: str = ENGLISH


class StoredResult(NamedTuple):
    result: SearchResult
    fresh_until: float


def read_fresh(asked: Asked) -> StoredResult | None:
    stored = _read(digest(asked))
    if stored is None or stored.fresh_until <= time.time():
        return None
    # A name that was not found without Photon is searched again once Photon is switched on.
    return stored if stored.result.matches or stored.result.has_photon >= photon.is_on() else None


def last_resort(asked: Asked) -> SearchResult | None:
    """For when a search fails: the latest stored result that has matches, or is a sure miss."""
    for rules in range(search.RULES, FIRST_RULES - 1, -1):
        if stored := _read(digest(asked, rules)):
            is_sure = stored.fresh_until > time.time() and not stored.result.geocoder_failed
            if stored.result.matches or is_sure:
                return stored.result
    return None


def write(found: Mapping[Asked, SearchResult], fresh_until: float) -> None:
    by_digest = {digest(asked): result for asked, result in found.items()}
    rows = [
        Lookup(
            digest=each,
            findings=by_digest[each].model_dump_json(exclude_defaults=True),
            fresh_until=datetime.fromtimestamp(fresh_until, UTC),
        )
        for each in sorted(by_digest)  # In order, so that two writers cannot deadlock.
    ]
    with_db_fallback(
        lambda: Lookup.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["digest", "simulated"],
            update_fields=["findings", "fresh_until"],
        ),
        fallback=list,
    )


def digest(asked: Asked, rules: int | None = None) -> str:
    """The lookup's key. Its parts are joined by line breaks, which no name can hold."""
    # Capitals matter only in what could be a code: USA, but Usa in Japan.
    parts = [
        str(rules or search.RULES),
        asked.language,
        casing_of(asked.text),
        asked.text.casefold(),
    ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _read(digest: str) -> StoredResult | None:
    rows = Lookup.objects.filter(digest=digest, simulated=is_demo())
    found = rows.values_list("findings", "fresh_until")
    for as_json, fresh_until in with_db_fallback(lambda: list(found), fallback=lambda: []):
        with suppress(ValueError):  # A row that cannot be read counts as missing.
            return StoredResult(SearchResult.model_validate_json(as_json), fresh_until.timestamp())
    return None
