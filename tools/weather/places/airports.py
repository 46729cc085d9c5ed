"""Finds the airports that a name or a code could mean."""

from collections.abc import Sequence

from tools.weather import gazetteer
from tools.weather.domain.names import (
    LONGEST_CODE,
    SPOKEN_CODES,
    airport_words,
    area_kinds,
    key_of,
    says_airport,
    words_of,
)
from tools.weather.gazetteer.records import SERVED_WITHIN_KM, Airport
from tools.weather.places.query import Query
from tools.weather.places.ranking import (
    CITY,
    LANDFORMS,
    MAJOR_CITY,
    SHORTEST_PART,
    Candidate,
    MatchType,
)

MAX_AIRPORTS = 50
MAX_WORDS = 8
KNOWN_BY_NAME_ALONE = 50_000  # The size from which an airport is found without the word "airport".
SAME_AIRPORT_KM = 5
_JOINING_WORDS = {"of", "de", "di", "del", "do", "in", "at"}


def candidates(query: Query, others: Sequence[Candidate]) -> list[Candidate]:
    """The airports that the query could mean. `others` are its other candidates so far."""
    words = airport_words(query.name)
    key, namesakes = "".join(words), [each for each in others if each.match == "own"]
    if not key:
        return []
    if says_airport(query.name):
        by_code = _by_code(query, key) if len(words) == 1 else []
        if by_code and query.casing == "upper":
            return by_code
        return (
            _by_full_name(query, key)
            or with_words(query, least_size=0)
            or by_code
            or _of_city(query, key)
        )
    found = []
    if query.casing and key not in SPOKEN_CODES:
        # A code in small letters, such as "ord", loses to a town of that name.
        is_demoted = query.casing == "lower" and any(each.kind == "town" for each in namesakes)
        found = [each._replace(is_demoted=is_demoted) for each in _by_code(query, key)]
    return [*found, *_by_name_alone(query, key, others)]


def _by_full_name(query: Query, key: str) -> list[Candidate]:
    """Match a whole official name, so that Miami Regional Airport is not Miami International."""
    if len(words_of(query.name)) < len(airport_words(query.name)) + 2:
        return []
    named = [
        each
        for each in gazetteer.airports_named(key)
        if each.key == key and key_of(each.name) == key_of(query.name)
    ]
    return _admitted(query, named, "own")


def _by_name_alone(query: Query, key: str, others: Sequence[Candidate]) -> list[Candidate]:
    """Match a name without the word "airport", such as Heathrow. It ranks as a small city."""
    namesakes = [each for each in others if each.match in ("own", "everyday", "short")]
    # An airport does not take a name that it has borrowed from a city, a county or a sight.
    is_borrowed = area_kinds(query.name) or any(
        each.size >= KNOWN_BY_NAME_ALONE or each.kind in LANDFORMS for each in namesakes
    )
    if is_borrowed or len(key) <= LONGEST_CODE:
        return []
    named = [each for each in gazetteer.airports_named(key) if each.size >= KNOWN_BY_NAME_ALONE]
    # Words are compared, and not keys, so that the town La Guardia is no rival to LaGuardia.
    has_rival = any(words_of(each.place.name) == words_of(query.name) for each in namesakes)
    size = CITY if has_rival else KNOWN_BY_NAME_ALONE
    return [each._replace(size=size) for each in _admitted(query, named, "own")]


def _of_city(query: Query, key: str) -> list[Candidate]:
    """Match by a city's name in another language (Flughafen München). The data has English."""
    cities = sorted(query.admitted(gazetteer.cities_named(key)), key=lambda city: -city.population)
    return [
        airport
        for city in cities[:1]
        for airport in with_words(query._replace(name=city.name), least_size=0)
        if airport.place.km_from(city) < SERVED_WITHIN_KM
    ]


def could_be_named(name: str) -> bool:
    """Whether the name says enough to match an airport by its words: de Gaulle, but not di Na."""
    return len(airport_words(name)) > 1 and len("".join(_significant_words(name))) >= SHORTEST_PART


def _significant_words(name: str) -> list[str]:
    return [word for word in airport_words(name) if word not in _JOINING_WORDS]


def with_words(query: Query, *, least_size: int = MAJOR_CITY) -> list[Candidate]:
    """The airports that have every word in their name or their city's: Boston Logan."""
    words = _significant_words(query.name)
    if not 0 < len(words) <= MAX_WORDS:
        return []
    largest = gazetteer.airports_with_words(words, least_size=least_size, limit=MAX_AIRPORTS)
    key = "".join(airport_words(query.name))
    exact = [each for each in largest if key in (each.key, each.short_key, key_of(each.city))]
    partial = [each for each in largest if each not in exact]
    own = _admitted(query, exact, "own")
    return [*own, *_admitted(query, partial, "other" if own else "stem")]


def merged(ours: list[Candidate], others: list[Candidate]) -> list[Candidate]:
    """Join the gazetteer's airports to the other candidates, with each airport once.

    If the geocoder has an airport by exactly the asked name, its entry and GeoNames id are kept.
    """
    kept = []
    for other in others:
        duplicates = [
            each
            for each in ours
            if other.kind == each.kind == "airport"
            and other.place.km_from(each.place) < SAME_AIRPORT_KM
        ]
        if not duplicates:
            kept.append(other)
        elif other.match == "own":
            kept.append(other._replace(size=duplicates[0].size))
            ours = [each for each in ours if each is not duplicates[0]]
    return [*kept, *ours]


def _by_code(query: Query, key: str) -> list[Candidate]:
    if not 3 <= len(key) <= LONGEST_CODE:
        return []
    code = key.upper()
    airports = gazetteer.airports_with_code(code)
    if own := [each for each in airports if code in (each.code, each.iata)]:
        return _admitted(query, own, "code")
    # The code of all a city's airports means the city: LON.
    cities = [
        city
        for airport in airports
        for city in gazetteer.cities_named(key_of(airport.city))
        if city.country_code == airport.country_code and city.population >= MAJOR_CITY
    ]
    largest = sorted(query.admitted(cities), key=lambda city: -city.population)[:1]
    return [Candidate(city, city.population, "code") for city in largest]


def _admitted(query: Query, airports: list[Airport], match: MatchType) -> list[Candidate]:
    found = []
    for airport in airports:
        # The city that an airport serves is a valid qualifier, however far away that is.
        rest = [each for each in query.qualifiers if key_of(each.text) != key_of(airport.city)]
        for place in query._replace(qualifiers=rest).admitted([airport.location]):
            found.append(Candidate(place, airport.size, match))
    return found
