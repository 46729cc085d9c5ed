"""Weighs the places that a name could mean."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tools.weather.domain.location import Kind, Location
from tools.weather.gazetteer.records import Area

HAMLET = 1000
SMALL_TOWN = 5000
CITY = 15_000
WELL_KNOWN = 100_000  # From here on, a city is taken at any of its names.
MAJOR_CITY = 200_000

CLOSE_SHARE = 1 / 10
SAME_WEATHER_KM = 15

Naming = Literal["own", "code", "postcode", "short", "stem", "part", "other"]

_NAMINGS: dict[Naming, float] = {
    "own": 1,
    "code": 1,
    "postcode": 1,
    "short": 1 / 2,  # Newcastle is a known name for Newcastle upon Tyne.
    "stem": 1 / 10,  # Neustadt only begins Neustadt an der Aisch.
    "part": 1 / 50,  # Aspen is only a part of Aspen Mountain.
    "other": 1 / 50,  # Bombay is Mumbai, but Venice is not Dayton, once so called.
}
_UNPEOPLED: dict[Kind, int] = {"island": CITY, "park": SMALL_TOWN, "airport": SMALL_TOWN}


class Candidate(NamedTuple):
    """A place, and the evidence that it is the one meant."""

    place: Location
    size: float  # Its population, or that of a town which is about as well known.
    naming: Naming
    area: Area | None = None  # What the place stands for, as its seat.
    has_postcode: bool = False
    has_same_accents: bool = False
    is_in_named_region: bool = False
    gives_way: bool = False  # To a namesake, as an island does to its own town.

    @property
    def kind(self) -> Kind:
        return "area" if self.area else self.place.kind


def likelihood(candidate: Candidate) -> float:
    weight = (candidate.size + 1) * _NAMINGS[candidate.naming]
    if candidate.place.is_district and not candidate.area:
        weight /= 4
    if candidate.has_same_accents:
        weight *= 4
    if candidate.is_in_named_region:  # "Richmond, CA" is in California before it is in Canada.
        weight *= 5
    if candidate.has_postcode:
        weight *= 1e6
    if candidate.gives_way:
        weight /= 1e8
    return weight


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The likeliest first, and each place once."""
    by_id: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=likelihood, reverse=True):
        by_id.setdefault(candidate.place.id, candidate)
    return list(by_id.values())


def size_of(place: Location) -> int:
    """Peaks, parks and islands have no population, and must not lose for that."""
    if place.kind == "mountain":
        return max(SMALL_TOWN, 10 * (place.elevation_m or 0))
    return max(place.population, _UNPEOPLED.get(place.kind, 0))


def is_close_call(best: Candidate, rival: Candidate) -> bool:
    """Whether the summary should name the rival."""
    kinds = {best.kind, rival.kind}
    if best.place.km_from(rival.place) < SAME_WEATHER_KM and "mountain" not in kinds:
        return False
    if likelihood(rival) >= CLOSE_SHARE * likelihood(best):
        return True
    if rival.naming == "stem" and not best.has_postcode and 2 * rival.size >= best.size:
        return True  # People call each Neustadt an der … just Neustadt.
    if best.naming == "postcode":
        return rival.place.country_code != best.place.country_code
    # Sizes say little between a town and something else, so there a far smaller one is named too.
    if len(kinds) == 1 or best.has_postcode:
        return False
    if best.naming == "code":
        return rival.naming in ("own", "code") and rival.size >= HAMLET
    if rival.naming == "code":
        return rival.size >= MAJOR_CITY or not rival.gives_way
    if best.kind == "town":
        return rival.naming == "own" and best.size < MAJOR_CITY and not rival.gives_way
    return (
        rival.size >= SMALL_TOWN
        and not rival.gives_way
        and (best.kind != "area" or rival.naming == "own")
    )
