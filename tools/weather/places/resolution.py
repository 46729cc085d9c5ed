"""The place that a caller means. What each name means is cached, in memory and in the database."""

import hashlib
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from tools.weather.domain import coordinates
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of, tidy
from tools.weather.models import Lookup, Place
from tools.weather.places import gazetteer
from tools.weather.places.search import Findings, Match, Search
from tools.weather.sources.geocoder import client as geocoder
from weathermcp.protocol import Call, ToolError, Unavailable
from weathermcp.storage import bulk
from weathermcp.storage.memory import Memory
from weathermcp.storage.models import is_demo
from weathermcp.storage.statements import execute
from weathermcp.upstream import single_flight
from weathermcp.upstream.errors import UpstreamError

FOUND_SECONDS = 30 * 86_400
NOT_FOUND_SECONDS = 86_400
WITHOUT_GEOCODER_SECONDS = 15
MAX_ALTERNATIVES = 3
PLAUSIBLE_SHARE = 0.02  # Of the best match's likelihood.

_PLACE_ID = re.compile(r"geonames: ?([0-9]{1,9})", re.IGNORECASE)
_REPLACE = """
    ON CONFLICT (digest, simulated) DO UPDATE
    SET findings = excluded.findings, fresh_until = excluded.fresh_until
"""


@dataclass(frozen=True)
class Resolved:
    place: Location
    alternatives: tuple[Location, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class _Known:
    findings: Findings
    fresh_until: float

    @cached_property
    def resolved(self) -> Resolved:
        best, rivals = self.findings.matches[0].place, self.findings.rivals(PLAUSIBLE_SHARE)
        return Resolved(best, tuple(rivals[:MAX_ALTERNATIVES]), self.findings.note)


_memory: Memory[str, _Known | None] = Memory("names", megabytes=4, size_of=lambda _: 3500)


def resolve(
    call: Call, city: str | None, latitude: float | None = None, longitude: float | None = None
) -> Resolved:
    if city and (text := tidy(city)):
        resolved = _require_match(text).resolved
    elif latitude is not None and longitude is not None:
        resolved = Resolved(coordinates.point(latitude, longitude))
    else:
        raise ToolError("A city name is required: give city, or both latitude and longitude.")
    call.note_place(resolved.place.id, resolved.place.label)
    return resolved


def find(text: str, country: str | None) -> Findings:
    """Every match, or a ToolError that says what to try."""
    if country:
        # Spelt out, since as a qualifier CA would be California too.
        areas = [area for area in gazetteer.areas_named(key_of(country)) if area.is_country]
        if not areas:
            raise ToolError("Invalid country. Give its English name or its two-letter ISO code.")
        text = f"{text}, {areas[0].name}"
    return _require_match(tidy(text)).findings


def _require_match(text: str) -> _Known:
    known = _memory.get(text)
    if known is None or known.fresh_until <= time.time():
        known = _memory.load(text, lambda: _look_up(text))
    if known and known.findings.matches:
        return known
    findings = known.findings if known else Findings(geocoder_failed=True)
    options = "; ".join(f"{place.label} ({place.id})" for place in findings.suggestions)
    question = f" Did you mean: {options}?" if options else ""
    if findings.geocoder_failed:
        raise Unavailable(
            "Place not found among large cities, and the full place search is unavailable right "
            f"now. Check the spelling, give latitude and longitude, or try again shortly.{question}"
        )
    raise ToolError(
        "Place not found. Check the spelling, and that any region or country is right. "
        f"For an island or an area, name a town in it or give coordinates.{question}"
    )


def _look_up(text: str) -> _Known | None:
    if point := coordinates.parse(text):
        return _Known(Findings(matches=(Match(place=point),)), time.time() + FOUND_SECONDS)
    digest, earlier = _digest(text), None

    def stored() -> _Known | None:
        nonlocal earlier
        earlier = _read(digest)
        return earlier if earlier and earlier.fresh_until > time.time() else None

    with suppress(UpstreamError):
        return stored() or single_flight.once(
            f"lookup:{digest}", stored=stored, fetch=lambda: _search_and_store(text, earlier)
        )
    return earlier


def _search_and_store(text: str, earlier: _Known | None) -> _Known:
    place_id = _PLACE_ID.fullmatch(text)
    findings = _by_id(int(place_id[1])) if place_id else Search().run(text)
    seconds = FOUND_SECONDS if findings.matches else NOT_FOUND_SECONDS
    if findings.geocoder_failed:
        seconds = WITHOUT_GEOCODER_SECONDS
        if earlier and earlier.findings.matches:
            findings = earlier.findings
    known = _Known(findings, time.time() + seconds)

    # The ids that a caller is shown then work when passed back, with no further search.
    shown = [*(match.place for match in findings.matches[:10]), *findings.suggestions]
    by_digest = {_digest(place.id): Findings(matches=(Match(place=place),)) for place in shown}
    by_digest = ({} if findings.geocoder_failed else by_digest) | {_digest(text): findings}
    rows = [
        {
            "simulated": is_demo(),
            "digest": digest,
            "findings": by_digest[digest].model_dump_json(exclude_defaults=True),
            "fresh_until": datetime.fromtimestamp(known.fresh_until, UTC),
        }
        for digest in sorted(by_digest)
    ]
    execute(bulk.insertion(Lookup, rows, on_conflict=_REPLACE))
    return known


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


def _read(digest: str) -> _Known | None:
    rows = (
        Lookup.objects.in_this_mode().filter(digest=digest).values_list("findings", "fresh_until")
    )
    for findings, fresh_until in rows:
        return _Known(Findings.model_validate_json(findings), fresh_until.timestamp())
    return None


def _digest(text: str) -> str:
    # Capitals matter only in what could be an abbreviation: USA, but Usa in Japan.
    text = text if len(text) <= 3 else text.casefold()
    return hashlib.sha256(text.encode()).hexdigest()
