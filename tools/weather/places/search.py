"""Decides which places a name means. The geocoder's order is not trusted: it matches prefixes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from anyascii import anyascii
from pydantic import BaseModel, ConfigDict
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from tools.weather.models import Area
from tools.weather.places import gazetteer
from tools.weather.places.location import Location, distance_km
from tools.weather.places.names import key_of
from tools.weather.places.qualifiers import Reading, readings
from tools.weather.providers import geocoder
from weathermcp.upstream.errors import UpstreamError

MAX_MATCHES = 25
MAX_SUGGESTIONS = 3
MAX_READINGS = 4

# A place's likelihood is its population, scaled by these.
OTHER_NAME = 1 / 50  # Bombay is Mumbai, but Venice is not Dayton, once so called.
DISTRICT = 1 / 10
SAME_ACCENTS = 4
IN_NAMED_REGION = 5  # "Richmond, CA" is in California before it is in Canada.

HAMLET = 1000
TOWN = 100_000
MAJOR_CITY = 200_000


class Match(BaseModel):
    model_config = ConfigDict(frozen=True)

    place: Location
    likelihood: float = 1


class Findings(BaseModel):
    """The matches, likeliest first; or with none, what the caller may have meant."""

    model_config = ConfigDict(frozen=True)

    matches: tuple[Match, ...] = ()
    suggestions: tuple[Location, ...] = ()
    note: str = ""
    geocoder_failed: bool = False


class Search:
    def __init__(self) -> None:
        self.geocoder_failed = False
        self.near_misses: list[Location] = []

    def run(self, text: str) -> Findings:
        tried = list(islice(readings(text), MAX_READINGS))
        for reading in tried:
            matches = self._matches(reading)
            if findings := _as_area(reading, matches):
                return self._finish(findings)
            if rivals := _better_known_rivals(reading, matches):
                return self._suggest([*rivals[: MAX_SUGGESTIONS - 1], matches[0].place])
            if matches:
                note = _note_on_extent(matches[0].place)
                return self._finish(Findings(matches=tuple(matches[:MAX_MATCHES]), note=note))
        # What looked like a qualifier can be part of the name: "Frankfurt (Oder)".
        if tried and tried[0].qualifiers and (whole := gazetteer.named(key_of(text))):
            return self._finish(Findings(matches=tuple(_ranked(Reading(text, []), whole))))
        typos = [
            place
            for reading in tried
            for place in _admitted(reading, gazetteer.spelt_like(key_of(reading.name)))
        ]
        return self._suggest(
            [*typos, *sorted(self.near_misses, key=lambda place: -place.population)]
        )

    def _matches(self, reading: Reading) -> list[Match]:
        known = gazetteer.named(key_of(reading.name))
        hits = self._ask(lambda: geocoder.search(reading.name))
        bearers = _bearers(reading.name, hits, known)
        admitted = _admitted(reading, bearers)
        if not admitted and reading.qualifiers and len(hits) >= geocoder.MAX_HITS:
            # A common name. Ours may lie beyond the hits that one reply holds.
            hits = self._ask(
                lambda: geocoder.search(f"{reading.name}, {reading.qualifiers[0].text}")
            )
            admitted = _admitted(reading, _bearers(reading.name, hits, known))
        self.near_misses += bearers or _admitted(reading, [hit.place for hit in hits])
        return _ranked(reading, admitted)

    def _ask(self, question: Callable[[], list[geocoder.Hit]]) -> list[geocoder.Hit]:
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


def _bearers(name: str, hits: list[geocoder.Hit], known: list[Location]) -> list[Location]:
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


def _admitted(reading: Reading, places: list[Location]) -> list[Location]:
    return [
        place for place in places if all(each.admits(place) for each in reading.qualifiers)
    ] or [
        place
        for place in places
        if all(each.admits(place) or each.admits_as_county(place) for each in reading.qualifiers)
    ]


def _ranked(reading: Reading, places: list[Location]) -> list[Match]:
    key = key_of(reading.name)

    def likelihood(place: Location) -> float:
        value = place.population + 1.0
        if key_of(place.name) != key:
            value *= OTHER_NAME
        elif not reading.name.isascii() and place.name.casefold() == reading.name.casefold():
            value *= SAME_ACCENTS
        if place.is_district:
            value *= DISTRICT
        if any(qualifier.is_region_of(place) for qualifier in reading.qualifiers):
            value *= IN_NAMED_REGION
        return value

    # Countries and regions are dealt with as areas, unless nothing else has the name.
    places = [place for place in places if not place.feature.startswith(("PCL", "ADM"))] or places
    matches = [Match(place=place, likelihood=likelihood(place)) for place in places]
    return sorted(matches, key=lambda match: -match.likelihood)


def _as_area(reading: Reading, matches: list[Match]) -> Findings | None:
    """The capital or largest city, when the name means a country or region and not a town."""
    areas = [
        area
        for area in gazetteer.areas_named(key_of(reading.name))
        if (reading.name.isupper() or not area.is_abbreviation)
        and _outweighs(area, matches, reading.name)
    ]
    for area in sorted(areas, key=lambda area: -area.population):
        if area.seat and _admitted(reading, [seat := area.seat.location]):
            kind = "a country" if area.is_country else f"a region of {seat.country}"
            others = [match for match in matches if match.place.id != seat.id]
            first = Match(
                place=seat, likelihood=max([seat.population, *(m.likelihood for m in others)])
            )
            note = (
                f"{area.name} is {kind}, so this is for {seat.name}; name a city for another part."
            )
            return Findings(matches=(first, *others[: MAX_MATCHES - 1]), note=note)
    return None


def _outweighs(area: Area, matches: list[Match], name: str) -> bool:
    towns = [match.place for match in matches if match.place.feature.startswith("PPL")]
    for town in towns:
        has_the_name = key_of(town.name) == area.key and town.population >= 5 * HAMLET
        if area.contains(town) and (has_the_name or 4 * town.population > area.population):
            return False  # Singapore, São Paulo, Wien.
    if not towns or (area.is_country and not area.is_abbreviation):
        return True
    # Spelt just as the area is, the name is not also that of a town with other accents.
    same = str.casefold if name.casefold() == area.name.casefold() else key_of
    is_namesake = area.is_abbreviation or same(towns[0].name) == same(name)
    population = towns[0].population * (1 if is_namesake else OTHER_NAME)
    return population < MAJOR_CITY and 5 * population < area.population


def _better_known_rivals(reading: Reading, matches: list[Match]) -> list[Location]:
    """Nearly any word is some hamlet's name, or some town's old one. It may as well be a slip."""
    if not matches or reading.qualifiers:
        return []
    best, key = matches[0].place, key_of(reading.name)
    if best.population < HAMLET:
        rivals = gazetteer.starting_with_word(reading.name) + gazetteer.spelt_like(
            key, most_typos=1
        )
        return [rival for rival in rivals if rival.population >= MAJOR_CITY]
    if best.population < TOWN and key_of(best.name) != key:
        rivals = gazetteer.spelt_like(key, most_typos=1)
        return [
            rival
            for rival in rivals
            if OSA.distance(key_of(rival.name), key) == 1 and rival.id != best.id
        ]
    return []


def _note_on_extent(place: Location) -> str:
    if not place.feature.startswith(("PCL", "ADM", "RGN", "ISL", "CONT")):
        return ""
    return f"{place.name} is a region, not a town, so this is for a point near its centre."
