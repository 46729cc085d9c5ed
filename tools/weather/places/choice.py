"""Chooses the place from the ranked candidates, and notes what the caller should be told.

Nearly any word is some hamlet's name or some town's old one, so a match may be only a typo. The
caller then gets suggestions in place of a match, or a match with a remark.
"""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import OSA

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of, words_of
from tools.weather.places import areas
from tools.weather.places.candidates import CandidateSet
from tools.weather.places.query import Query
from tools.weather.places.ranking import (
    HAMLET,
    MAJOR_CITY,
    WELL_KNOWN,
    Candidate,
    is_close_call,
    likelihood,
)
from tools.weather.places.results import MAX_MATCHES, Match, NamedArea, Remark, SearchResult

MAX_SUGGESTIONS = 3
FAR_LARGER = 4  # How many times larger a city must be to be named as a lookalike.


def choose(candidates: CandidateSet) -> SearchResult:
    """The best candidate with its rivals, or only suggestions if the name is likelier a typo."""
    best, *others = candidates.ranked
    cities = _likelier_cities(candidates.query, best)
    if cities or _is_too_short(candidates.query, best):
        return suggest([*cities[: MAX_SUGGESTIONS - 1], best.place])

    # A losing area gets a remark and is not listed, because its seat has another name.
    close = (each for each in others if not each.area and is_close_call(best, each))
    rival = _airport_as_written(candidates) or next(close, None)
    listed = [each for each in others if not each.area or (best.area and each.match == "own")]
    if rival and rival not in listed[: MAX_MATCHES - 1]:
        listed.insert(MAX_MATCHES - 2, rival)
    return SearchResult(
        matches=tuple(
            Match(
                place=each.place,
                likelihood=likelihood(each),
                is_own_name=each is rival or _goes_by_the_name(each, best),
            )
            for each in [best, *listed][:MAX_MATCHES]
        ),
        remarks=(
            *_remarks_on_match(candidates, best, rival),
            *areas.remarks_on_rivals(candidates.query, candidates.area_names, best),
            *([Remark("close_call", rival.place.id)] if rival else []),
        ),
        area=NamedArea(best.area.name, best.area.iso_code) if best.area else None,
    )


def suggest(places: Sequence[Location]) -> SearchResult:
    """A result with no match, and with the first few of these places as suggestions."""
    distinct = {place.id: place for place in places}
    return SearchResult(suggestions=tuple(distinct.values())[:MAX_SUGGESTIONS])


def _goes_by_the_name(candidate: Candidate, best: Candidate) -> bool:
    if candidate.match == "stem":  # Nobody means Bergen op Zoom by the name of a far larger city.
        return best.match != "own" or is_close_call(best, candidate)
    return candidate.match not in ("other", "part")


def _airport_as_written(candidates: CandidateSet) -> Candidate | None:
    """An airport of just that name that lost, as Stewart Airport does to New York Stewart."""
    key, best = key_of(candidates.query.name), candidates.ranked[0]
    exact = (each for each in candidates.ranked if key_of(each.place.name) == key)
    first = next(exact, best)
    return first if first is not best and first.kind == "airport" else None


def _remarks_on_match(
    candidates: CandidateSet, best: Candidate, rival: Candidate | None
) -> Iterator[Remark]:
    if best.area and best.area.is_county:
        yield Remark("seat_of_county", best.area.name)
    elif best.area:
        yield Remark(
            "seat_of_country" if best.area.is_country else "seat_of_region", best.area.name
        )
    elif best.kind in ("area", "island"):
        yield Remark("centre_of_island" if best.kind == "island" else "centre_of_region")
    if best.match == "part":
        yield Remark("partial_match")
    if _is_doubtful_other_name(candidates.query, best):
        yield Remark("other_name")
    lookalike = _larger_lookalike(candidates.query, best)
    if lookalike and not (rival and rival.place.id == lookalike.id):
        yield Remark("lookalike", lookalike.label)
    if candidates.query.postcode and not best.has_postcode:
        yield Remark("postcode_unused")


# Typos


def _is_too_short(query: Query, best: Candidate) -> bool:
    """Whether one or two letters matched only an alias. A city's initials, as LA, are enough."""
    key = key_of(query.name)
    initials = "".join(word[0] for word in words_of(best.place.name))
    is_short = key.isascii() and len(key) <= 2
    is_exact = best.match in ("own", "code", "postcode")
    return is_short and not is_exact and not initials.startswith(key)


def _is_doubtful_other_name(query: Query, best: Candidate) -> bool:
    """Whether the alias is a small town's, or may be a typo: Deri is Delhi, or Deori misspelt."""
    key = key_of(query.name)
    if best.match != "other" or best.kind != "town" or query.qualifiers or not key.isascii():
        return False
    return best.size < WELL_KNOWN or any(city.id != best.place.id for city in _one_typo_away(key))


def _larger_lookalike(query: Query, best: Candidate) -> Location | None:
    """A far larger city one typo from a small place's name or code: Portland, for Cortland."""
    is_deliberate = query.qualifiers or query.postcode or best.has_same_accents
    is_small_town = best.kind == "town" and best.match == "own"
    is_word_as_code = best.match == "code" and query.casing == "lower"
    if is_deliberate or best.size >= WELL_KNOWN or not (is_small_town or is_word_as_code):
        return None
    cities = _one_typo_away(key_of(query.name))
    return next((city for city in cities if city.population >= FAR_LARGER * best.size), None)


def _likelier_cities(query: Query, best: Candidate) -> list[Location]:
    """The cities that the caller more probably meant than the best match."""
    if query.qualifiers or query.postcode or best.match in ("code", "postcode"):
        return []
    key = key_of(query.name)
    if best.size < HAMLET and not best.area:
        return [
            *major_cities_starting_with(query.name),
            *_major(gazetteer.cities_spelt_like(key, most_typos=1)),
        ]
    if best.size < WELL_KNOWN and best.match != "own":
        return [city for city in _one_typo_away(key) if city.id != best.place.id]
    return []


def major_cities_starting_with(word: str) -> list[Location]:
    """The major cities whose name may have been cut short: New York, for "New"."""
    return _major(gazetteer.cities_with_first_word(word))


def _major(cities: list[Location]) -> list[Location]:
    return [city for city in cities if city.population >= MAJOR_CITY]


def _one_typo_away(key: str) -> list[Location]:
    cities = gazetteer.cities_spelt_like(key, most_typos=1)
    return [city for city in cities if OSA.distance(key_of(city.name), key) == 1]
