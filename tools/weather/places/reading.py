"""Gathers every candidate for one reading of what the caller wrote."""

from collections.abc import Sequence
from functools import cached_property

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of
from tools.weather.gazetteer.records import AreaName
from tools.weather.places import airports, areas, bearers, ranking
from tools.weather.places.qualifiers import Query
from tools.weather.places.ranking import Candidate
from tools.weather.places.spellings import spellings_of
from tools.weather.sources.geocoder.parser import Hit

BESIDE_KM = 25
IATA_LENGTH = 3


class Reading:
    def __init__(self, query: Query, language: str) -> None:
        self.query = query
        self.untried = spellings_of(query.name, language)
        self.hits: dict[str, Hit] = {}
        self.bearers: list[Candidate] = []  # Whether or not the qualifiers admit them.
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
        self.bearers = bearers.of(self.query, list(self.hits.values()), self.cities)
        admitted = {
            place.id for place in self.query.admitted([each.place for each in self.bearers])
        }
        found = [each for each in self.bearers if each.place.id in admitted]
        found = airports.merged(airports.candidates(self.query, found), found)
        found += areas.candidates(self.query, self.area_names, found)
        found = fitting_the_postcode(self.query, found)
        # Our own areas have seats, so the geocoder's count only if nothing else has the name.
        found = [
            each for each in found if not each.place.feature.startswith(("PCL", "ADM"))
        ] or found
        self.ranked = ranking.ranked(
            each._replace(gives_way=True)
            if _is_named_after(each, found) or _only_resembles_a_code(self.query, each, found)
            else each
            for each in found
        )


def _only_resembles_a_code(query: Query, candidate: Candidate, others: Sequence[Candidate]) -> bool:
    """ADO is an airport before it is short for Ado-Ekiti, and MAN a great one before it is Man."""
    if query.casing != "upper" or len(query.name) != IATA_LENGTH or candidate.naming == "code":
        return False
    codes = [other for other in others if other.naming == "code"]
    if candidate.naming != "own":
        return bool(codes)
    return candidate.kind == "town" and any(
        code.kind == "airport" and code.size >= max(ranking.WELL_KNOWN, candidate.size / 4)
        for code in codes
    )


def fitting_the_postcode(query: Query, found: list[Candidate]) -> list[Candidate]:
    """Beside a postcode, an area's name says where that is: "97214, OR" is not Or in Sweden."""
    if not query.postcode:
        return found
    named = [name.area for name in gazetteer.areas_named(query.name)]
    around = [area for area in named if not area.is_county]
    return [
        each
        for each in found
        if each.has_postcode
        or not (each.area or around)
        or (each.kind == "town" and any(area.has_seat(each.place) for area in around))
    ]


def _is_named_after(candidate: Candidate, others: Sequence[Candidate]) -> bool:
    """An island or an airport gives way to its own town or region: Capri, Bali, Orly."""
    if candidate.kind in ("town", "area") or candidate.naming == "code":
        return False
    return any(
        other.area.contains(candidate.place) and other.naming == "own"
        if other.area
        else other.kind == "town"
        and other.naming == "own"
        and other.size >= max(ranking.HAMLET, candidate.place.population)
        and other.place.km_from(candidate.place) < BESIDE_KM
        for other in others
    )
