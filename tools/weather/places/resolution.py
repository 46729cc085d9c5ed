"""The place that a caller means: from memory, else from a stored lookup, else by a search."""

import re
import time
from typing import NamedTuple

from tools.weather.domain import coordinates
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of, tidy
from tools.weather.domain.problems import Problem
from tools.weather.models import Place
from tools.weather.places import gazetteer, lookups
from tools.weather.places.findings import Findings, Match, NamedArea, Remark, exactly
from tools.weather.places.lookups import Kept
from tools.weather.places.search import Search
from tools.weather.sources.geocoder import client as geocoder
from weathermcp.storage.memory import Memory
from weathermcp.upstream import single_flight
from weathermcp.upstream.errors import UpstreamError

FOUND_SECONDS = 30 * 86_400
NOT_FOUND_SECONDS = 86_400
WITHOUT_GEOCODER_SECONDS = 15

_PLACE_ID = re.compile(r"geonames: ?([0-9]{1,9})", re.IGNORECASE)


class Resolved(NamedTuple):
    place: Location
    alternatives: tuple[Location, ...] = ()
    remarks: tuple[Remark, ...] = ()
    area: NamedArea | None = None


# Findings as JSON, which takes a fifth of the room, and the time until which they are fresh.
# The key is the name's digest, and whether they are only its shortlist.
_in_memory: Memory[tuple[str, bool], tuple[bytes, float]] = Memory(
    "names", megabytes=11, size_of=lambda remembered: len(remembered[0])
)


def resolve(
    city: str | None,
    latitude: float | None = None,
    longitude: float | None = None,
    language: str | None = None,
) -> Resolved:
    if city and (text := tidy(city)):
        findings = _matching(text, is_shortlist=True)
        best, *rivals = (match.place for match in findings.matches)
        return Resolved(best, tuple(rivals), findings.remarks)
    if latitude is None or longitude is None:
        raise Problem("place_required")
    return Resolved(coordinates.point(latitude, longitude))


def find(text: str, country: str | None) -> Findings:
    """Every match. There is at least one."""
    if country:
        # Spelt out, since as a qualifier CA would be California too.
        areas = [area for area in gazetteer.areas_named(key_of(country)) if area.is_country]
        if not areas:
            raise Problem("country_invalid")
        text = f"{text}, {areas[0].name}"
    return _matching(tidy(text), is_shortlist=False)


def _matching(text: str, *, is_shortlist: bool) -> Findings:
    if point := coordinates.parse(text):
        return exactly(point)
    key = (lookups.digest(text), is_shortlist)
    encoded, fresh_until = _in_memory.get(key) or (b"", 0)
    if fresh_until > time.time():
        findings = Findings.model_validate_json(encoded)
    else:
        findings, fresh_until = _look_up(text)
        findings = findings.shortlist() if is_shortlist else findings
        _in_memory.put(key, (findings.model_dump_json(exclude_defaults=True).encode(), fresh_until))
    if findings.matches:
        return findings
    if findings.geocoder_failed:
        raise Problem("place_search_down", suggestions=findings.suggestions)
    raise Problem("place_not_found", suggestions=findings.suggestions)


def _look_up(text: str) -> Kept:
    try:
        return lookups.read_fresh(text) or single_flight.once(
            f"lookup:{lookups.digest(text)}",
            stored=lambda: lookups.read_fresh(text),
            fetch=lambda: _search_and_store(text),
        )
    except UpstreamError:  # There was no room or no time to wait for a search.
        return Kept(lookups.last_resort(text) or Findings(geocoder_failed=True), fresh_until=0)


def _search_and_store(text: str) -> Kept:
    place_id = _PLACE_ID.fullmatch(text)
    findings = _by_id(int(place_id[1])) if place_id else Search().run(text)
    if findings.geocoder_failed:
        seconds, by_id, earlier = WITHOUT_GEOCODER_SECONDS, {}, lookups.last_resort(text)
        if earlier and (earlier.matches or not findings.matches):
            findings = earlier
    else:
        seconds = FOUND_SECONDS if findings.matches else NOT_FOUND_SECONDS
        # The ids that a caller is shown then work when passed back, with no further search.
        shown = [*(match.place for match in findings.matches[:10]), *findings.suggestions]
        by_id = {place.id: exactly(place) for place in shown}
    kept = Kept(findings, time.time() + seconds)
    lookups.write(by_id | {text: findings}, kept.fresh_until)
    return kept


def _by_id(geonames_id: int) -> Findings:
    geocoder_failed, place = False, None
    try:
        place = geocoder.get(geonames_id)
    except UpstreamError:
        geocoder_failed = True
    if place is None:
        row = Place.objects.in_this_mode().filter(identifier=f"geonames:{geonames_id}").first()
        place = row.location if row else gazetteer.by_id(geonames_id)
    return Findings(matches=(Match(place=place),) if place else (), geocoder_failed=geocoder_failed)
