"""Which of the geocoder's hits and of our own cities bear a name. The geocoder matches prefixes."""

import re
from collections.abc import Sequence

from anyascii import anyascii
from rapidfuzz import fuzz

from tools.weather.domain.location import Location
from tools.weather.domain.names import is_part_of, is_short_for, key_of, without_title, words_of
from tools.weather.places import postcodes
from tools.weather.places.qualifiers import Query
from tools.weather.places.ranking import Candidate, Naming, size_of
from tools.weather.sources.geocoder.parser import Hit

LANDFORMS = ("mountain", "island", "park")
SAME_TOWN_KM = 5
MAX_PARTIAL_MATCHES = 3
SHORTEST_PART = 4


def of(query: Query, hits: Sequence[Hit], known: Sequence[Location]) -> list[Candidate]:
    """`known` are our cities of that name. They get the geocoder's details where it has them."""
    ours, found = {city.id: city for city in known}, []
    for hit in hits:
        place, naming = hit.place, _naming(query.name, hit)
        if twin := ours.pop(place.id, None) or ours.pop(_twin_id(place, ours), None):
            is_district = twin.is_district or place.is_district
            place = place.model_copy(
                update={"is_district": is_district, "county": place.county or twin.county}
            )
            naming = "own" if naming == "own" else _known_naming(query.name, hit.name, place.name)
        if naming:
            found.append(_candidate(query, place, naming, hit.postcodes))
    found += [
        _candidate(query, city, _known_naming(query.name, city.name)) for city in ours.values()
    ]
    if not (found or key_of(query.name).isascii()):
        return [_candidate(query, hit.place, "other") for hit in hits if _sounds_like(query, hit)]
    return found


def in_part(query: Query, hits: Sequence[Hit]) -> list[Candidate]:
    """The few places that have the words among others, as Chamonix-Mont-Blanc has Chamonix."""
    places = query.admitted([hit.place for hit in hits if is_part_of(query.name, hit.name)])
    if len(places) > MAX_PARTIAL_MATCHES or len(key_of(query.name)) < SHORTEST_PART:
        return []
    return [_candidate(query, place, "part") for place in places]


def _candidate(
    query: Query, place: Location, naming: Naming, listed: Sequence[str] = ()
) -> Candidate:
    is_spelt_so = place.name.casefold() == query.name.casefold()
    return Candidate(
        place,
        size_of(place),
        naming,
        has_postcode=_lists(listed, query.postcode),
        has_same_accents=is_spelt_so and not query.name.isascii(),
        is_in_named_region=any(each.is_region_of(place) for each in query.qualifiers),
    )


def _naming(name: str, hit: Hit) -> Naming | None:
    if key_of(name) in (key_of(hit.name), key_of(hit.place.name)):
        return "own"
    if _lists(hit.postcodes, name):
        return "postcode"
    if len(key_of(name)) < SHORTEST_PART:
        return None
    if hit.place.kind == "town" and _is_stem(name, hit.name):
        return "stem"
    if hit.place.kind not in LANDFORMS or not is_part_of(name, hit.name):
        return None
    return "own" if key_of(name) == without_title(hit.name) else "part"


def _known_naming(name: str, *full_names: str) -> Naming:
    if key_of(name) in map(key_of, full_names):
        return "own"
    return "short" if any(is_short_for(name, each) for each in full_names) else "other"


def _is_stem(name: str, full_name: str) -> bool:
    """Whether the rest only tells it from its namesakes: "an der Aisch", "-on-Sea", "(Hessen)"."""
    rest = re.split(r"[\s-]+", full_name)[len(words_of(name)) :]
    return is_short_for(name, full_name) and any(
        word[:1].islower() or word.startswith("(") for word in rest[:1]
    )


def _lists(listed: Sequence[str], postcode: str) -> bool:
    wanted = {key_of(form) for form in postcodes.forms(postcode) or [postcode]}
    return bool(postcode) and any(key_of(each) in wanted for each in listed)


def _twin_id(place: Location, ours: dict[str, Location]) -> str:
    """GeoNames lists some towns twice."""
    for other in ours.values():
        if (
            place.name == other.name
            and place.kind == "town"
            and place.km_from(other) < SAME_TOWN_KM
        ):
            return other.id
    return ""


def _sounds_like(query: Query, hit: Hit) -> bool:
    """The geocoder does not say which of a place's names matched a query in another script."""
    return fuzz.ratio(key_of(anyascii(query.name)), key_of(hit.place.name)) >= 75
