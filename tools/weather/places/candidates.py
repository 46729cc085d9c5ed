"""Gathers the places that a query could mean, from the geocoder's hits and from the gazetteer.

The geocoder matches prefixes, so each of its hits is checked for how it matches the name.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from anyascii import anyascii
from rapidfuzz import fuzz

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import is_part_of, is_short_for, key_of, without_title, words_of
from tools.weather.gazetteer.records import AreaName
from tools.weather.places import airports, areas, ranking
from tools.weather.places.query import Query, postcode_forms, spellings_of
from tools.weather.places.ranking import LANDFORMS, SHORTEST_PART, Candidate, MatchType, size_of
from tools.weather.sources.geocoder.client import Hit

BESIDE_KM = 25
SAME_TOWN_KM = 5
IATA_LENGTH = 3
MAX_PARTIAL_MATCHES = 3


class CandidateSet:
    """The candidates for one query, which grow with each reply from the geocoder."""

    def __init__(self, query: Query, language: str) -> None:
        self.query = query
        self.untried_spellings = spellings_of(query.name, language)
        self.hits: dict[str, Hit] = {}
        self.name_matches: list[Candidate] = []  # Including those that the qualifiers rule out.
        self.ranked: list[Candidate] = []

    @cached_property
    def cities(self) -> list[Location]:
        return gazetteer.cities_named(key_of(self.query.name))

    @cached_property
    def area_names(self) -> list[AreaName]:
        return areas.named(self.query)

    def add(self, hits: Sequence[Hit]) -> None:
        """Take the geocoder's reply, and rank again."""
        self.hits |= {hit.place.id: hit for hit in hits}
        self.name_matches = _name_matches(self.query, list(self.hits.values()), self.cities)
        admitted = {
            place.id for place in self.query.admitted([each.place for each in self.name_matches])
        }
        found = [each for each in self.name_matches if each.place.id in admitted]
        found = airports.merged(airports.candidates(self.query, found), found)
        found += areas.candidates(self.query, self.area_names, found)
        found = fitting_the_postcode(self.query, found)
        # The gazetteer's areas have seats, so the geocoder's areas are only a last resort.
        found = [
            each for each in found if not each.place.feature.startswith(("PCL", "ADM"))
        ] or found
        self.rank(
            each._replace(is_demoted=True)
            if _is_named_after(each, found) or _only_resembles_a_code(self.query, each, found)
            else each
            for each in found
        )

    def rank(self, candidates: Iterable[Candidate]) -> None:
        found = list(candidates)
        fame = gazetteer.fame_of(each.place for each in found) if len(found) > 1 else {}
        self.ranked = ranking.ranked(
            each._replace(fame=fame.get(each.place.id, 0)) for each in found
        )


def _only_resembles_a_code(query: Query, candidate: Candidate, others: Sequence[Candidate]) -> bool:
    """Whether three capitals mean an airport rather than this place.

    Any airport's code beats an alias (ADO, for Ado-Ekiti). Only a large airport's beats a town's
    own name (MAN, for Man).
    """
    if query.casing != "upper" or len(query.name) != IATA_LENGTH or candidate.match == "code":
        return False
    codes = [other for other in others if other.match == "code"]
    if candidate.match != "own":
        return bool(codes)
    return candidate.kind == "town" and any(
        code.kind == "airport" and code.size >= max(ranking.WELL_KNOWN, candidate.size / 4)
        for code in codes
    )


def fitting_the_postcode(query: Query, found: list[Candidate]) -> list[Candidate]:
    """Drop the namesakes of an area that is written beside a postcode.

    In "97214, OR", OR says where the postcode is. It means neither Oregon nor Or in Sweden.
    But in "Portland, ME 04101" the name is no area, since the parish in Jamaica is not in Maine.
    """
    if not query.postcode:
        return found
    named = [name.area for name in gazetteer.areas_named(query.name)]
    around = [
        area
        for area in named
        if not area.is_county and (area.seat is None or query.admitted([area.seat]))
    ]
    return [
        each
        for each in found
        if each.has_postcode
        or not (each.area or around)
        or (each.kind == "town" and any(area.has_seat(each.place) for area in around))
    ]


def _is_named_after(candidate: Candidate, others: Sequence[Candidate]) -> bool:
    """Whether an island, airport or the like shares its name with its town or region: Capri."""
    if candidate.kind in ("town", "area") or candidate.match == "code":
        return False
    return any(
        other.area.contains(candidate.place) and other.match == "own"
        if other.area
        else other.kind == "town"
        and other.match == "own"
        and other.size >= max(ranking.HAMLET, candidate.place.population)
        and other.place.km_from(candidate.place) < BESIDE_KM
        for other in others
    )


# How a place matches the name


def _name_matches(query: Query, hits: Sequence[Hit], known: Sequence[Location]) -> list[Candidate]:
    """The hits that have the name, merged with `known`, the gazetteer's cities of that name."""
    ours, found = {city.id: city for city in known}, []
    for hit in hits:
        place, match = hit.place, _hit_match(query.name, hit)
        if duplicate := ours.pop(place.id, None) or ours.pop(_duplicate_id(place, ours), None):
            is_district = duplicate.is_district or place.is_district
            place = place.model_copy(
                update={"is_district": is_district, "county": place.county or duplicate.county}
            )
            match = "own" if match == "own" else _city_match(query.name, place, hit.name)
        if match:
            found.append(_candidate(query, place, match, hit.postcodes))
    found += [_candidate(query, city, _city_match(query.name, city)) for city in ours.values()]
    if not (found or key_of(query.name).isascii()):
        return [_candidate(query, hit.place, "other") for hit in hits if _sounds_like(query, hit)]
    return [
        each._replace(match="short") if _needs_its_full_name(each, found) else each
        for each in found
    ]


def _needs_its_full_name(candidate: Candidate, others: Sequence[Candidate]) -> bool:
    """Whether its short name is that of a like town in its country: Patos de Minas, and Patos."""
    return candidate.match == "everyday" and any(
        other.match == "own"
        and other.place.country_code == candidate.place.country_code
        and other.size >= candidate.size / 4
        for other in others
    )


def partial_matches(query: Query, hits: Sequence[Hit]) -> list[Candidate]:
    """The places with the name as a part of theirs, if they are few: Chamonix-Mont-Blanc."""
    places = query.admitted([hit.place for hit in hits if is_part_of(query.name, hit.name)])
    if len(places) > MAX_PARTIAL_MATCHES or len(key_of(query.name)) < SHORTEST_PART:
        return []
    return [_candidate(query, place, "part") for place in places]


def _candidate(
    query: Query, place: Location, match: MatchType, listed: Sequence[str] = ()
) -> Candidate:
    is_spelt_so = place.name.casefold() == query.name.casefold()
    return Candidate(
        place,
        size_of(place),
        match,
        has_postcode=_has_postcode(listed, query.postcode),
        has_same_accents=is_spelt_so and not query.name.isascii(),
        is_in_named_region=any(each.is_region_of(place) for each in query.qualifiers),
    )


def _hit_match(name: str, hit: Hit) -> MatchType | None:
    if key_of(name) in (key_of(hit.name), key_of(hit.place.name)):
        return "own"
    if _has_postcode(hit.postcodes, name):
        return "postcode"
    if len(key_of(name)) < SHORTEST_PART:
        return None
    if hit.place.kind == "town" and _is_stem(name, hit.name):
        return "stem"
    if hit.place.kind not in LANDFORMS or not is_part_of(name, hit.name):
        return None
    return "own" if key_of(name) == without_title(hit.name) else "part"


def _city_match(name: str, city: Location, *translations: str) -> MatchType:
    full_names = (city.name, *translations)
    if key_of(name) in map(key_of, full_names):
        return "own"
    if any(_is_everyday(name, each, city) for each in full_names):
        return "everyday"
    return "short" if any(is_short_for(name, each) for each in full_names) else "other"


def _is_everyday(name: str, full_name: str, city: Location) -> bool:
    """Whether a listed name is all that stands before the full name's "upon" or "de".

    What follows is mostly a river or a region, so it counts only for a well-known city: Hull.
    """
    sides = re.split(r"(?:[ -](?:[a-z]{1,4})(?=[ -]))+[ -]", full_name)
    counted = sides if city.population >= ranking.WELL_KNOWN else sides[:1]
    return len(sides) == 2 and key_of(name) in map(key_of, counted)


def _is_stem(name: str, full_name: str) -> bool:
    """Whether the full name adds only a suffix such as "an der Aisch", "-on-Sea" or "(Hessen)"."""
    rest = re.split(r"[\s-]+", full_name)[len(words_of(name)) :]
    return is_short_for(name, full_name) and any(
        word[:1].islower() or word.startswith("(") for word in rest[:1]
    )


def _has_postcode(listed: Sequence[str], postcode: str) -> bool:
    wanted = {key_of(form) for form in postcode_forms(postcode) or [postcode]}
    return bool(postcode) and any(key_of(each) in wanted for each in listed)


def _duplicate_id(place: Location, ours: dict[str, Location]) -> str:
    """The id under which we have the same town, or "". GeoNames lists some towns twice."""
    for other in ours.values():
        if (
            place.name == other.name
            and place.kind == "town"
            and place.km_from(other) < SAME_TOWN_KM
        ):
            return other.id
    return ""


def _sounds_like(query: Query, hit: Hit) -> bool:
    """Whether a name in another script, transliterated, is close to the hit's name.

    This is a guess, because the geocoder does not say which of a place's names matched.
    """
    return fuzz.ratio(key_of(anyascii(query.name)), key_of(hit.place.name)) >= 75
