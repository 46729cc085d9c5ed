"""Chooses the place from the ranked candidates, and notes what the caller should be told.

Nearly any word is some hamlet's name or some town's old one, so a match may be only a typo. The
caller then gets suggestions in place of a match, or a match with a remark.
"""

from collections.abc import Collection, Iterator, Sequence

from rapidfuzz.distance import OSA

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import could_be_mistaken, key_of, words_of
from tools.weather.gazetteer.records import Level
from tools.weather.places import areas
from tools.weather.places.candidates import CandidateSet
from tools.weather.places.query import Query
from tools.weather.places.ranking import (
    CITY,
    HAMLET,
    KNOWN_ABROAD,
    LARGE_TOWN,
    MAJOR_CITY,
    ORDINARY,
    SHORTEST_PART,
    WELL_KNOWN,
    WORLD_FAMOUS,
    Candidate,
    Contender,
    is_close_call,
    likelihood,
)
from tools.weather.places.results import (
    MAX_MATCHES,
    Match,
    NamedArea,
    Remark,
    SearchResult,
)

MAX_SUGGESTIONS = 3
FAR_LARGER = 4  # How many times larger a city must be to be named as a lookalike.
LOOKALIKE_FAME, LOOKALIKE_SIZE = 30, 1_000_000  # A small town's lookalike has one or the other.
FAR_SMALLER = 1 / 25  # A town with less than this share of a region's size is no rival to it.
MAX_CONTENDERS = 30
LEAST_CONTENDING_SHARE = 1 / 50_000  # No bias makes up for less than this share of the best.


def choose(candidates: CandidateSet, translated: Collection[str] = ()) -> SearchResult:
    """The best candidate with its rivals, or only suggestions if the name is likelier a typo.

    `translated` has the ids of the places whose names are not in English.
    """
    query, (best, *others) = candidates.query, candidates.ranked
    if cities := _cut_short(query, best):
        return suggest(cities)
    is_a_citys_name = any(each.match == "own" and each.size >= CITY for each in others)
    cities = [] if is_a_citys_name else _likelier_cities(query, best)
    if cities or _is_too_short(query, best):
        return suggest([*cities[: MAX_SUGGESTIONS - 1], best.place])

    others = [each for each in others if not _is_far_fetched(query, best, each)]
    # A losing area gets a remark and is not listed, because its seat has another name.
    close = (
        each
        for each in others
        if not each.area and is_close_call(best, each) and not _is_overshadowed(query, best, each)
    )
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
            *_remarks_on_match(query, best),
            *_remarks_on_typos(query, best, rival),
            *areas.remarks_on_rivals(query, candidates.area_names, best),
            *([Remark("close_call", rival.place.id)] if rival else []),
        ),
        area=_named_area(best),
        contenders=_contenders(query, [best, *others], translated),
    )


def suggest(places: Sequence[Location]) -> SearchResult:
    """A result with no match, and with the first few of these places as suggestions."""
    distinct = {place.id: place for place in places}
    return SearchResult(suggestions=tuple(distinct.values())[:MAX_SUGGESTIONS])


def _goes_by_the_name(candidate: Candidate, best: Candidate) -> bool:
    if candidate.match == "stem":  # Nobody means Bergen op Zoom by the name of a far larger city.
        return best.match != "own" or is_close_call(best, candidate)
    return candidate.match not in ("other", "part")


def _spells_a_region(query: Query, best: Candidate) -> bool:
    """Whether the name is spelt exactly as that of a region whose seat is known."""
    area = best.area
    is_known_region = area and area.level == Level.REGION and best.fame >= 2 * ORDINARY
    return bool(area and is_known_region and area.name.lower() == query.name.lower())


def _is_far_fetched(query: Query, best: Candidate, other: Candidate) -> bool:
    """Whether nobody who wrote this name meant the other place."""
    name = other.place.name
    if best.match == "own" and other.match == "other" and other.kind == "town":
        return not could_be_mistaken(key_of(query.name), key_of(name))  # Kang is Caen in Chinese.
    # A name that is spelt just as a region's does not mean a town with accents: Bali, Bāli.
    has_other_accents = key_of(name) == key_of(query.name) and name.lower() != query.name.lower()
    return other.kind == "town" and has_other_accents and _spells_a_region(query, best)


def _is_overshadowed(query: Query, best: Candidate, other: Candidate) -> bool:
    is_far_smaller = other.kind == "town" and other.size < FAR_SMALLER * best.size
    return is_far_smaller and _spells_a_region(query, best)


def _named_area(candidate: Candidate) -> NamedArea | None:
    return NamedArea(candidate.area.name, candidate.area.iso_code) if candidate.area else None


def _airport_as_written(candidates: CandidateSet) -> Candidate | None:
    """An airport of just that name that lost, as Stewart Airport does to New York Stewart."""
    key, best = key_of(candidates.query.name), candidates.ranked[0]
    exact = (each for each in candidates.ranked if key_of(each.place.name) == key)
    first = next(exact, best)
    return first if first is not best and first.kind == "airport" else None


def _remarks_on_match(query: Query, best: Candidate) -> Iterator[Remark]:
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
    if query.postcode and not best.has_postcode:
        yield Remark("postcode_unused")


def _remarks_on_typos(query: Query, best: Candidate, rival: Candidate | None) -> Iterator[Remark]:
    if _is_doubtful_other_name(query, best):
        yield Remark("other_name")
    lookalike = _larger_lookalike(query, best)
    if lookalike and not (rival and rival.place.id == lookalike.id):
        yield Remark("lookalike", lookalike.label)


# The places that could win for some caller, which `ties` ranks again


def _contenders(
    query: Query, ranked: Sequence[Candidate], translated: Collection[str]
) -> tuple[Contender, ...]:
    """The best, and those that could beat it for some caller. Each country keeps its likeliest."""
    best, *others = ranked
    rivals = [
        (weight, each)
        for each in others
        if _is_called_so(query, each) and (weight := _contending_weight(best, each))
    ]
    rivals.sort(key=lambda rival: -rival[0])
    firsts = {each.place.country_code: each for _, each in reversed(rivals)}
    rivals.sort(key=lambda rival: firsts[rival[1].place.country_code] is not rival[1])
    if not rivals:
        return ()
    # The best match counts as famous if any other is, so that fame alone never overturns it.
    famous = [each for _, each in rivals if _is_famous(each)]
    # The fame of a peak, park or airport is unknown. One that beats every town is taken to have it.
    if famous or _is_famous(best) or best.kind not in ("town", "area"):
        famous.append(best)
    found = []
    for weight, each in [(likelihood(best), best), *rivals][:MAX_CONTENDERS]:
        outcome = SearchResult(
            matches=(Match(place=each.place),),
            remarks=tuple(_remarks_on_match(query, each)),
            area=_named_area(each),
            is_translated=each.place.id in translated,
        )
        as_json = outcome.model_dump_json(exclude_defaults=True)
        is_postcode = each.match == "postcode"
        found.append(
            Contender(
                weight,
                each.place.country_code,
                (each.place.latitude, each.place.longitude),
                is_large=each.size >= LARGE_TOWN,
                is_famous=each in famous and not is_postcode,
                is_postcode=is_postcode,
                outcome=b"" if each is best else as_json.encode(),
            )
        )
    return tuple(found)


def _is_called_so(query: Query, candidate: Candidate) -> bool:
    """Whether people know the place by the name. No bias makes Paris of Bali, its Chinese name."""
    if candidate.match == "own" and candidate.kind == "town" and candidate.fame < KNOWN_ABROAD:
        return key_of(candidate.place.name) == key_of(query.name)  # And not only a translation.
    return candidate.match not in ("code", "part", "other")


def _contending_weight(best: Candidate, other: Candidate) -> float:
    """The other's likelihood, or 0 if what was written rules it out, whoever wrote it."""
    if (
        best.match == "code"
        or other.has_postcode < best.has_postcode
        or other.is_in_named_region < best.is_in_named_region
    ):
        return 0
    if other.is_demoted:
        # Surrey is the city in Canada only until the caller is known to be British.
        is_area_abroad = other.area and other.place.country_code != best.place.country_code
        whole = likelihood(other._replace(is_demoted=False))
        return min(whole, likelihood(best) / 2) if is_area_abroad else 0
    weight = likelihood(other)
    could_win = other.match == "postcode" or weight >= LEAST_CONTENDING_SHARE * likelihood(best)
    return weight if could_win else 0


def _is_famous(candidate: Candidate) -> bool:
    if candidate.area:
        return candidate.area.is_country and candidate.match == "own"
    return candidate.fame >= WORLD_FAMOUS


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
    # Any three letters are one typo from some city, as Kos is from Jos.
    is_small_town = best.kind == "town" and best.match == "own" and len(query.name) >= SHORTEST_PART
    is_word_as_code = best.match == "code" and query.casing == "lower"
    if is_deliberate or best.size >= WELL_KNOWN or not (is_small_town or is_word_as_code):
        return None
    nearby = _one_typo_away(key_of(query.name))
    cities = [city for city in nearby if city.population >= FAR_LARGER * best.size]
    if cities and is_small_town:  # Many a small place is the better known: Aspen, beside Assen.
        fame = gazetteer.fame_of([best.place, *cities])
        cities = [
            city
            for city in _major(cities)
            if (fame[city.id] >= LOOKALIKE_FAME or city.population >= LOOKALIKE_SIZE)
            and fame[city.id] >= 2 * fame.get(best.place.id, 0)
        ]
    return next(iter(cities), None)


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


def _cut_short(query: Query, best: Candidate) -> list[Location]:
    """A far larger city that the name begins, if it is only a town's alias: Casa is not Chas."""
    if query.qualifiers or query.postcode or best.match != "other" or best.size >= MAJOR_CITY:
        return []
    return [city for city in completion(query.name) if city.population >= FAR_LARGER * best.size]


def completion(name: str) -> list[Location]:
    """The largest city whose name begins with these letters, if it is major: Ouaga(dougou)."""
    key = key_of(name)
    return _major(gazetteer.cities_beginning(key, 1)) if len(key) >= SHORTEST_PART else []


def major_cities_starting_with(word: str) -> list[Location]:
    """The major cities whose name may have been cut short: New York, for "New"."""
    return _major(gazetteer.cities_with_first_word(word))


def _major(cities: list[Location]) -> list[Location]:
    return [city for city in cities if city.population >= MAJOR_CITY]


def _one_typo_away(key: str) -> list[Location]:
    cities = gazetteer.cities_spelt_like(key, most_typos=1)
    return [city for city in cities if OSA.distance(key_of(city.name), key) == 1]
