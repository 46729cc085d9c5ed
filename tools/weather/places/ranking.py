"""Weighs the places that a name could mean, by their size and by how well the name matches."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tools.weather.domain.location import Kind, Location
from tools.weather.gazetteer.records import Area

# Sizes, as populations.
HAMLET = 1000
SMALL_TOWN = 5000
CITY = 15_000
WELL_KNOWN = 100_000  # A city of this size is accepted under any of its names.
MAJOR_CITY = 200_000

CLOSE_SHARE = 1 / 10  # A rival with this share of the best's likelihood makes a close call.
SAME_WEATHER_KM = 15  # Between places nearer than this, the choice does not matter.

LANDFORMS = ("mountain", "island", "park")
SHORTEST_PART = 4  # Fewer letters than this never match a part of a name.

MatchType = Literal["own", "code", "postcode", "short", "stem", "part", "other"]

_MATCH_WEIGHTS: dict[MatchType, float] = {
    "own": 1,
    "code": 1,
    "postcode": 1,
    "short": 1 / 2,  # Newcastle is a known name for Newcastle upon Tyne.
    "stem": 1 / 10,  # Neustadt only begins Neustadt an der Aisch.
    "part": 1 / 50,  # Aspen is only a part of Aspen Mountain.
    "other": 1 / 50,  # Bombay is Mumbai, but Venice is not Dayton, once so called.
}
# The least size of each kind of place that may have no population.
_LEAST_SIZES: dict[Kind, int] = {"island": CITY, "park": SMALL_TOWN, "airport": SMALL_TOWN}


class Bias(NamedTuple):
    """What is known of the caller. It breaks ties between places of one name."""

    country: str = ""  # An ISO code.
    home: Location | None = None  # It may be a bare point.
    language_region: str = ""  # The GB of en-GB. `resolution` takes it from the language.
    listed: tuple[Location, ...] = ()  # The other places of a list, where those are settled.
    source: Literal["own", "hint", "server"] = "own"  # Who set the country and the home.


NO_BIAS = Bias()


class Candidate(NamedTuple):
    """A place, and the evidence that it is the one meant."""

    place: Location
    size: float  # Its population, or that of a town which is about as well known.
    match: MatchType
    area: Area | None = None  # The area that was named, if the place is only its seat.
    has_postcode: bool = False
    has_same_accents: bool = False
    is_in_named_region: bool = False
    is_demoted: bool = False  # It ranks below all others, as an island does beside its own town.

    @property
    def kind(self) -> Kind:
        return "area" if self.area else self.place.kind


def likelihood(candidate: Candidate) -> float:
    weight = (candidate.size + 1) * _MATCH_WEIGHTS[candidate.match]
    if candidate.place.is_district and not candidate.area:
        weight /= 4
    if candidate.has_same_accents:
        weight *= 4
    if candidate.is_in_named_region:  # "Richmond, CA" is in California before it is in Canada.
        weight *= 5
    if candidate.has_postcode:
        weight *= 1e6
    if candidate.is_demoted:
        weight /= 1e8
    return weight


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The likeliest first, and each place once."""
    by_id: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=likelihood, reverse=True):
        by_id.setdefault(candidate.place.id, candidate)
    return list(by_id.values())


def size_of(place: Location) -> int:
    """The population, or a stand-in for it, so that peaks, parks and islands can win too."""
    if place.kind == "mountain":
        return max(SMALL_TOWN, 10 * (place.elevation_m or 0))
    return max(place.population, _LEAST_SIZES.get(place.kind, 0))


def is_close_call(best: Candidate, rival: Candidate) -> bool:
    """Whether the summary should name the rival."""
    kinds = {best.kind, rival.kind}
    if best.place.km_from(rival.place) < SAME_WEATHER_KM and "mountain" not in kinds:
        return False
    if likelihood(rival) >= CLOSE_SHARE * likelihood(best):
        return True
    if rival.match == "stem" and not best.has_postcode and 2 * rival.size >= best.size:
        return True  # People call each Neustadt an der … just Neustadt.
    if best.match == "postcode":
        return rival.place.country_code != best.place.country_code
    # The sizes of different kinds compare poorly, so a far smaller rival of another kind counts.
    if len(kinds) == 1 or best.has_postcode:
        return False
    if best.match == "code":
        return rival.match in ("own", "code") and rival.size >= HAMLET
    if rival.match == "code":
        return rival.size >= MAJOR_CITY or not rival.is_demoted
    if best.kind == "town":
        return rival.match == "own" and best.size < MAJOR_CITY and not rival.is_demoted
    return (
        rival.size >= SMALL_TOWN
        and not rival.is_demoted
        and (best.kind != "area" or rival.match == "own")
    )
