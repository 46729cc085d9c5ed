"""Weighs the places that a name could mean.

`likelihood` weighs what is the same for all callers: a place's size, its fame, and how well the
name matches. Its result is stored. `evidence` multiplies that, on each call, by what is known of
the caller.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tools.weather.domain.geometry import distance_km
from tools.weather.domain.location import Kind, Location, country_code_of
from tools.weather.gazetteer.records import Area

# Sizes, as populations.
HAMLET = 1000
SMALL_TOWN = 5000
CITY = 15_000
LARGE_TOWN = 50_000
WELL_KNOWN = 100_000  # A city of this size is accepted under any of its names.
MAJOR_CITY = 200_000

# Degrees of fame, which is the number of names that a city has in all languages.
ORDINARY = 10
KNOWN_ABROAD = 40
WORLD_FAMOUS = 55

CLOSE_SHARE = 1 / 10  # A rival with this share of the best's likelihood makes a close call.
SAME_WEATHER_KM = 15  # Between places nearer than this, the choice does not matter.

LANDFORMS = ("mountain", "island", "park")
SHORTEST_PART = 4  # Fewer letters than this never match a part of a name.

MatchType = Literal["own", "code", "postcode", "everyday", "short", "stem", "part", "other"]

_MATCH_WEIGHTS: dict[MatchType, float] = {
    "own": 1,
    "code": 1,
    "postcode": 1,
    "everyday": 1,  # Hull is what people call Kingston upon Hull.
    "short": 1 / 2,  # Perth is a known name for Perth Amboy.
    "stem": 1 / 10,  # Neustadt only begins Neustadt an der Aisch.
    "part": 1 / 50,  # Aspen is only a part of Aspen Mountain.
    "other": 1 / 50,  # Bombay is Mumbai, but Venice is not Dayton, once so called.
}
# The least size of each kind of place that may have no population.
_LEAST_SIZES: dict[Kind, int] = {"island": CITY, "park": SMALL_TOWN, "airport": SMALL_TOWN}


class Candidate(NamedTuple):
    """A place, and the evidence that it is the one meant."""

    place: Location
    size: float  # Its population, or that of a town which is about as well known.
    match: MatchType
    area: Area | None = None  # The area that was named, if the place is only its seat.
    fame: int = 0
    has_postcode: bool = False
    has_same_accents: bool = False
    is_in_named_region: bool = False
    is_demoted: bool = False  # It ranks below all others, as an island does beside its own town.

    @property
    def kind(self) -> Kind:
        return "area" if self.area else self.place.kind


def likelihood(candidate: Candidate) -> float:
    weight = (candidate.size + 1) * _MATCH_WEIGHTS[candidate.match]
    if candidate.match not in ("part", "other"):  # The more famous, the more stray aliases.
        weight *= math.pow(max(1, candidate.fame / ORDINARY), 1 / 4)
    if candidate.place.is_district and not candidate.area and candidate.fame < KNOWN_ABROAD:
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
    # Fame is a rough measure, so it may choose the place but never hides a rival.
    if likelihood(rival) >= CLOSE_SHARE * likelihood(
        best._replace(fame=min(best.fame, rival.fame))
    ):
        return True
    if (best.match, rival.match) == ("everyday", "own") and not best.has_postcode:
        return rival.size >= CLOSE_SHARE * best.size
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


# What is known of the caller

COUNTRY_WEIGHT = 25
SMALL_TOWN_COUNTRY_WEIGHT = 8  # Few Americans mean the Verona in New Jersey.
# A language's region gives a country's weights, to this power. People everywhere send en-US.
LANGUAGE_POWER, US_LANGUAGE_POWER = 0.75, 0.4
HOME_WEIGHT, HOME_KM = 1000, 22  # The weight at the home, and the distance at which it is halved.
LISTED_WEIGHT, LISTED_KM = 20, 200
LEAST_NEARNESS = 1.5  # A smaller weight would only tip a tie between two distant places.
WEIGHT_FOR_EACH_LISTED = 3  # For each other place of a list that is in the same country.
LONE_LISTED_WEIGHT = 4  # The most that a single other place can count for.
FAMOUS_WEIGHT = 5  # A famous place is a little at home everywhere.
# A town's size says little about whose postcode is meant, so the caller counts for far more.
POSTCODE_POWER = 5

# The region of a BCP 47 tag follows its language and any script: en-GB, es-419, zh-Hant-TW.
_LANGUAGE_REGION = re.compile(r"[a-z]+(?:-[a-z]{3,4})*-([a-z]{2}|[0-9]{3})(?:-|$)", re.IGNORECASE)
# The countries of a language tag's region, where that is not just one country's code.
_LANGUAGE_REGIONS = {
    "419": "AR BO BR CL CO CR CU DO EC GT HN MX NI PA PE PR PY SV UY VE",
    "UK": "GB",
}

Reason = Literal["by_country", "by_home", "by_language", "by_list"]
Source = Literal["own", "hint", "server"]  # Whose preference it is. A hint is the client's.


class Bias(NamedTuple):
    """What is known of the caller. It breaks ties between places of one name."""

    country: str = ""  # An ISO code.
    home: Location | None = None  # It may be a bare point.
    language: str | None = None  # A tag, of which only the region counts.
    listed: tuple[Location, ...] = ()  # The other places of a list, where those are settled.
    country_source: Source = "own"
    home_source: Source = "own"

    @property
    def has_evidence(self) -> bool:
        return bool(self.country or self.home or self.language or self.listed)


NO_BIAS = Bias()


def countries_of(language: str | None) -> list[str]:
    """The countries of a language tag's region. There are none if it has no region."""
    if not (found := language and _LANGUAGE_REGION.match(language)):
        return []
    region = found[1].upper()
    return _LANGUAGE_REGIONS.get(region, region).split()


class Contender(NamedTuple):
    """A candidate that could win for some caller, in the few numbers that `evidence` needs.

    Lookups store it as a JSON array, so its fields keep their order.
    """

    likelihood: float
    country_code: str
    point: tuple[float, float]
    is_large: bool
    is_famous: bool
    is_postcode: bool
    outcome: bytes  # The SearchResult if it wins, as JSON. It is empty for the best match.


def evidence(contenders: Sequence[Contender], bias: Bias) -> dict[Reason, list[float]]:
    """For each thing that is known of the caller, the factor that it gives each contender."""

    def with_fame(factors: list[float], weight: float = FAMOUS_WEIGHT) -> list[float]:
        """A famous place keeps up with the most favoured one, as far as that weight."""
        least = min(weight, max(factors))
        pairs = zip(contenders, factors, strict=True)
        return [max(factor, least) if each.is_famous else factor for each, factor in pairs]

    def by_country(*codes: str) -> list[float]:
        return with_fame([_by_country(each, codes) for each in contenders])

    found: dict[Reason, list[float]] = {}
    if bias.country:
        found["by_country"] = by_country(bias.country)
    if home := bias.home:
        near = with_fame([_by_distance(each, home, HOME_WEIGHT, HOME_KM) for each in contenders])
        if not bias.country and (country := country_code_of(home)):
            near = [one * other for one, other in zip(near, by_country(country), strict=True)]
        found["by_home"] = near
    if not found and (codes := countries_of(bias.language)):
        power = US_LANGUAGE_POWER if codes == ["US"] else LANGUAGE_POWER
        found["by_language"] = [factor**power for factor in by_country(*codes)]
    if bias.listed:
        factors = [_by_list(each, bias.listed) for each in contenders]
        is_lone = len(bias.listed) == 1
        found["by_list"] = with_fame(factors, LONE_LISTED_WEIGHT / 2 if is_lone else FAMOUS_WEIGHT)
    return found


def favour(contenders: Sequence[Contender], bias: Bias) -> list[float]:
    """The factor that all the evidence gives each contender. Empty if there is none."""
    if not (contenders and (found := evidence(contenders, bias))):
        return []
    return [
        math.prod(factors) ** (POSTCODE_POWER if each.is_postcode else 1)
        for each, *factors in zip(contenders, *found.values(), strict=True)
    ]


def reason(winner: Contender, displaced: Contender, bias: Bias) -> Reason:
    """What did most to put the winner ahead of the best match."""
    found = evidence([winner, displaced], bias)
    return max(found, key=lambda each: found[each][0] / found[each][1])


def _by_country(contender: Contender, codes: Sequence[str]) -> float:
    if contender.country_code not in codes:
        return 1
    return COUNTRY_WEIGHT if contender.is_large else SMALL_TOWN_COUNTRY_WEIGHT


def _by_distance(contender: Contender, place: Location, weight: float, km: float) -> float:
    distance = distance_km(contender.point, (place.latitude, place.longitude))
    nearness = 1 + weight / (1 + (distance / km) ** 2)
    return nearness if nearness >= LEAST_NEARNESS else 1


def _by_list(contender: Contender, listed: Sequence[Location]) -> float:
    """A country counts only if most of the list is in it, so world capitals say little.

    It counts for a place just across its border too: Vancouver, beside Seattle and Portland.
    """
    nearness = [_by_distance(contender, each, LISTED_WEIGHT, LISTED_KM) for each in listed]
    weight, codes = sum(nearness), list(map(country_code_of, listed))
    half = 1 + LISTED_WEIGHT / 2  # The nearness at LISTED_KM.
    beside = {code for code, near in zip(codes, nearness, strict=True) if near > half}
    compatriots = max(map(codes.count, {contender.country_code, *beside}))
    if 2 * compatriots > len(listed):
        weight *= min(WEIGHT_FOR_EACH_LISTED * compatriots, COUNTRY_WEIGHT)
    return weight / len(listed) if len(listed) > 1 else min(weight, LONE_LISTED_WEIGHT)
