"""Spots a match that may be a typo: nearly any word is a hamlet's name, or a town's old one."""

from rapidfuzz.distance import OSA

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of, words_of
from tools.weather.places.qualifiers import Query
from tools.weather.places.ranking import HAMLET, MAJOR_CITY, WELL_KNOWN, Candidate

FAR_LARGER = 4


def is_too_slight(query: Query, best: Candidate) -> bool:
    """Whether one or two letters matched only an alias. A city's initials, as LA, are enough."""
    key = key_of(query.name)
    initials = "".join(word[0] for word in words_of(best.place.name))
    is_short = key.isascii() and len(key) <= 2
    is_exact = best.naming in ("own", "code", "postcode")
    return is_short and not is_exact and not initials.startswith(key)


def is_doubtful_other_name(query: Query, best: Candidate) -> bool:
    """Whether the alias is a small town's, or may be a typo: Deri is Delhi, or Deori misspelt."""
    key = key_of(query.name)
    if best.naming != "other" or best.kind != "town" or query.qualifiers or not key.isascii():
        return False
    return best.size < WELL_KNOWN or any(city.id != best.place.id for city in _one_typo_away(key))


def larger_lookalike(query: Query, best: Candidate) -> Location | None:
    """A far larger city one typo from a small place's name or code: Portland, for Cortland."""
    is_deliberate = query.qualifiers or query.postcode or best.has_same_accents
    is_small_town = best.kind == "town" and best.naming == "own"
    is_word_as_code = best.naming == "code" and query.casing == "lower"
    if is_deliberate or best.size >= WELL_KNOWN or not (is_small_town or is_word_as_code):
        return None
    cities = _one_typo_away(key_of(query.name))
    return next((city for city in cities if city.population >= FAR_LARGER * best.size), None)


def likelier(query: Query, best: Candidate) -> list[Location]:
    """Cities that the caller more probably meant than the best match. Then we ask."""
    if query.qualifiers or query.postcode or best.naming in ("code", "postcode"):
        return []
    key = key_of(query.name)
    if best.size < HAMLET and not best.area:
        return [*begun_by(query.name), *_great(gazetteer.cities_spelt_like(key, most_typos=1))]
    if best.size < WELL_KNOWN and best.naming != "own":
        return [city for city in _one_typo_away(key) if city.id != best.place.id]
    return []


def begun_by(word: str) -> list[Location]:
    """The great cities whose name may have been cut short: New York, for "New"."""
    return _great(gazetteer.cities_with_first_word(word))


def _great(cities: list[Location]) -> list[Location]:
    return [city for city in cities if city.population >= MAJOR_CITY]


def _one_typo_away(key: str) -> list[Location]:
    cities = gazetteer.cities_spelt_like(key, most_typos=1)
    return [city for city in cities if OSA.distance(key_of(city.name), key) == 1]
