"""Decides which places a name means. The geocoder's order is not trusted: it matches prefixes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from anyascii import anyascii
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from tools.weather.domain.location import Location, distance_km
from tools.weather.domain.names import is_short_for, key_of
from tools.weather.places import areas, gazetteer
from tools.weather.places.areas import MAJOR_CITY
from tools.weather.places.findings import Findings, Match
from tools.weather.places.qualifiers import Query, queries
from tools.weather.sources.geocoder import client as geocoder
from tools.weather.sources.geocoder.parser import Hit
from weathermcp.upstream.errors import UpstreamError

RULES = 2  # Add one whenever a name could now mean something else, so that it is searched anew.

MAX_MATCHES = 25
MAX_SUGGESTIONS = 3
MAX_QUERIES = 4

# A place's likelihood is its population, scaled by these.
OTHER_NAME = 1 / 50  # Bombay is Mumbai, but Venice is not Dayton, once so called.
SHORT_NAME = 1 / 2
DISTRICT = 1 / 4
SAME_ACCENTS = 4
IN_NAMED_REGION = 5  # "Richmond, CA" is in California before it is in Canada.

HAMLET = 1000
TOWN = 100_000


class Search:
    def __init__(self) -> None:
        self.geocoder_failed = False
        self.near_misses: list[Location] = []

    def run(self, text: str) -> Findings:
        tried = list(islice(queries(text), MAX_QUERIES))
        for query in tried:
            matches = self._matches(query)
            findings = _findings(query, matches)
            if findings is None:
                continue
            if rivals := _better_known_rivals(query, findings):
                return self._suggest([*rivals[: MAX_SUGGESTIONS - 1], matches[0].place])
            return self._finish(findings)
        # What looked like a qualifier can be part of the name: "Frankfurt (Oder)".
        if tried and tried[0].qualifiers and (whole := gazetteer.named(key_of(text))):
            return self._finish(Findings(matches=tuple(_ranked(Query(text, []), whole))))
        typos = [
            place
            for query in tried
            for place in query.admitted(gazetteer.spelt_like(key_of(query.name)))
        ]
        return self._suggest(
            [*typos, *sorted(self.near_misses, key=lambda place: -place.population)]
        )

    def _matches(self, query: Query) -> list[Match]:
        known = gazetteer.named(key_of(query.name))
        hits = self._ask(lambda: geocoder.search(query.name))
        bearers = _bearers(query.name, hits, known)
        admitted = query.admitted(bearers)
        if not admitted and query.qualifiers and len(hits) >= geocoder.MAX_HITS:
            # A common name. Ours may lie beyond the hits that one reply holds.
            hits = self._ask(lambda: geocoder.search(f"{query.name}, {query.qualifiers[0].text}"))
            admitted = query.admitted(_bearers(query.name, hits, known))
        self.near_misses += bearers or query.admitted([hit.place for hit in hits])
        return _ranked(query, admitted)

    def _ask(self, question: Callable[[], list[Hit]]) -> list[Hit]:
        if not self.geocoder_failed:
            with suppress(UpstreamError):
                return question()
            self.geocoder_failed = True
        return []

    def _suggest(self, places: Sequence[Location]) -> Findings:
        distinct = {place.id: place for place in places}
        return self._finish(Findings(suggestions=tuple(distinct.values())[:MAX_SUGGESTIONS]))

    def _finish(self, findings: Findings) -> Findings:
        return findings.model_copy(update={"geocoder_failed": self.geocoder_failed})


def _bearers(name: str, hits: list[Hit], known: list[Location]) -> list[Location]:
    """The places that bear the whole name, with the geocoder's details where it has them."""
    key, ours, bearers = key_of(name), {place.id: place for place in known}, []
    for place, postcodes in hits:
        twin = ours.pop(place.id, None) or ours.pop(_twin_id(place, ours), None)
        if twin:
            bearers.append(
                place.model_copy(update={"is_district": twin.is_district or place.is_district})
            )
        elif key == key_of(place.name) or key in map(key_of, postcodes):
            bearers.append(place)
    if not (bearers or ours or key.isascii()):
        bearers = [hit.place for hit in hits if _sounds_like(key, hit.place)]
    return [*bearers, *ours.values()]


def _twin_id(place: Location, ours: dict[str, Location]) -> str:
    """GeoNames lists some towns twice."""
    for other in ours.values():
        apart = distance_km((place.latitude, place.longitude), (other.latitude, other.longitude))
        if apart < 5 and place.name == other.name and place.feature.startswith("PPL"):
            return other.id
    return ""


def _sounds_like(key: str, place: Location) -> bool:
    """The geocoder does not say which of a place's names matched a query in another script."""
    return fuzz.ratio(key_of(anyascii(key)), key_of(place.name)) >= 75


def _ranked(query: Query, places: list[Location]) -> list[Match]:
    key = key_of(query.name)

    def match(place: Location) -> Match:
        likelihood, is_own_name = place.population + 1.0, True
        if key_of(place.name) != key:
            is_own_name = is_short_for(query.name, place.name)
            likelihood *= SHORT_NAME if is_own_name else OTHER_NAME
        elif not query.name.isascii() and place.name.casefold() == query.name.casefold():
            likelihood *= SAME_ACCENTS
        if place.is_district:
            likelihood *= DISTRICT
        if any(qualifier.is_region_of(place) for qualifier in query.qualifiers):
            likelihood *= IN_NAMED_REGION
        return Match(place=place, likelihood=likelihood, is_own_name=is_own_name)

    # Countries and regions are dealt with as areas, unless nothing else has the name.
    places = [place for place in places if not place.feature.startswith(("PCL", "ADM"))] or places
    return sorted(map(match, places), key=lambda each: -each.likelihood)


def _findings(query: Query, matches: list[Match]) -> Findings | None:
    """Where the name means a country or region, its capital or largest city comes first."""
    named = areas.named(query)
    towns = [match.place for match in matches if match.place.feature.startswith("PPL")]
    meant = [
        (area, area.seat.location)
        for area in named
        if area.seat and areas.is_meant(area, towns, query)
    ]
    if meant:
        likelihood = max([meant[0][1].population, *(match.likelihood for match in matches)])
        seats = {
            seat.id: Match(
                place=seat, likelihood=likelihood * area.population / meant[0][0].population
            )
            for area, seat in meant
        }
        matches = [*seats.values(), *(match for match in matches if match.place.id not in seats)]
    elif not matches:
        return None
    best = matches[0].place
    remarks = (
        *(areas.remarks_on_seat(meant[0][0]) if meant else areas.remarks_on_extent(best)),
        *([] if query.qualifiers else areas.remarks_on_rivals(named, best)),
    )
    return Findings(matches=tuple(matches[:MAX_MATCHES]), remarks=remarks)


def _better_known_rivals(query: Query, findings: Findings) -> list[Location]:
    """Nearly any word is some hamlet's name, or some town's old one. It may as well be a slip."""
    if query.qualifiers or findings.remarks:
        return []
    best, key = findings.matches[0].place, key_of(query.name)
    if best.population < HAMLET:
        rivals = gazetteer.starting_with_word(query.name) + gazetteer.spelt_like(key, most_typos=1)
        return [rival for rival in rivals if rival.population >= MAJOR_CITY]
    if best.population < TOWN and key_of(best.name) != key:
        rivals = gazetteer.spelt_like(key, most_typos=1)
        return [
            rival
            for rival in rivals
            if OSA.distance(key_of(rival.name), key) == 1 and rival.id != best.id
        ]
    return []
