"""Finds the countries, regions and counties that a name could mean.

The weather of an area is given for its seat: its capital, or else a large town.
"""

from collections.abc import Sequence

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import (
    SPOKEN_CODES,
    area_kinds,
    area_words,
    is_short_for,
    key_of,
    words_of,
)
from tools.weather.gazetteer.records import Area, AreaName, NameType
from tools.weather.places.query import Query
from tools.weather.places.ranking import (
    CLOSE_SHARE,
    HAMLET,
    MAJOR_CITY,
    SMALL_TOWN,
    WELL_KNOWN,
    Candidate,
    MatchType,
)
from tools.weather.places.results import Remark

SMALLEST_COUNTRY = 500_000  # No country ranks below a city of this size.
ABBREVIATING_COUNTRIES = ("AU", "CA", "US")  # Where people call a state by its ISO code.
# A country's code ranks above a small airport's, and below a large one's.
COUNTRY_BY_CODE = 100_000


def named(query: Query) -> list[AreaName]:
    """The areas with the query's name, the most populous first."""
    names = sorted(
        (
            name
            for name in gazetteer.areas_named(query.name)
            if name.type != NameType.WIDER and _is_of_its_kind(query, name)
        ),
        key=lambda name: -name.area.population,
    )
    # A bare code counts only for a country, and only if no rival has a tenth of its people: US.
    others = [name for name in names[1:] if name.type != NameType.RARE]
    is_plain = (
        (query.casing or key_of(query.name) in SPOKEN_CODES)
        and not query.qualifiers
        and all(name.area.population < names[0].area.population / 10 for name in others)
    )
    # A state's code counts too, unless a country has just as good a claim to it: CA.
    is_for_a_state = _is_abbreviation(query) and (
        is_plain or query.qualifiers or not any(name.area.is_country for name in names)
    )

    def counts(area: Area) -> bool:
        if area.is_country:
            return bool(is_plain)
        return bool(is_for_a_state) and area.country_code in ABBREVIATING_COUNTRIES

    return [name for name in names if name.type != NameType.CODE or counts(name.area)]


def _is_abbreviation(query: Query) -> bool:
    """Small letters count only if they cannot be a word: "dc", but not "me" or "ok"."""
    is_no_word = query.casing == "upper" or set(key_of(query.name)).isdisjoint("aeiouy")
    return is_no_word and not query.postcode


def _is_of_its_kind(query: Query, name: AreaName) -> bool:
    """Whether the kinds of area agree, so that the Lake District is not Lake County."""
    asked, own = area_kinds(query.name), area_kinds(name.area.name)
    return name.key == key_of(query.name) or not (asked and own) or bool(asked & own)


def candidates(
    query: Query, names: Sequence[AreaName], others: Sequence[Candidate]
) -> list[Candidate]:
    """A candidate for each named area, unless the name simply means a town among `others`."""
    towns = [each for each in others if each.kind == "town"]
    says_kind = area_words(query.name) != words_of(query.name)
    found = []
    for name in names:
        area = name.area
        if not (area.seat and query.admitted([area.seat])):
            continue
        size, match = _size_and_match(name, says_kind=says_kind)
        if own := [town for town in towns if not says_kind and _is_its_town(town, area, query)]:
            if area.is_country:  # A capital such as San Marino is well known, though small.
                found.append(own[0]._replace(size=max(WELL_KNOWN, own[0].size)))
            continue
        is_unmistakable = area.is_country and name.type == NameType.OWN
        is_demoted = not is_unmistakable and any(_town_wins(town, name, query) for town in towns)
        if name.type == NameType.CODE and not area.is_country:
            # An airport keeps its code, and so does a larger country: TAS, SA.
            is_demoted |= any(each.match == "code" for each in (*others, *found))
        found.append(Candidate(area.seat, size, match, area=area, is_demoted=is_demoted))
    return found


def sharing_a_code(query: Query) -> list[Location]:
    """The seats of a state and a country that are too alike for their code to mean either: IL."""
    if query.casing != "upper" or query.qualifiers or query.postcode:
        return []
    coded = [each.area for each in gazetteer.areas_named(query.name) if each.type == NameType.CODE]
    found = [
        each for each in coded if each.is_country or each.country_code in ABBREVIATING_COUNTRIES
    ]
    if len(found) < 2 or any(name.type == NameType.CODE for name in named(query)):
        return []
    return [area.seat for area in sorted(found, key=lambda area: -area.population) if area.seat]


def wider_county(query: Query) -> list[Candidate]:
    """A county that GeoNames lists only in its parts, such as Merseyside."""
    parts = [
        (name.area, seat)
        for name in gazetteer.areas_named(query.name)
        if name.type == NameType.WIDER and (seat := name.area.seat) and query.admitted([seat])
    ]
    if not parts or query.postcode:
        return []
    largest, seat = max(parts, key=lambda part: part[0].population)
    area = largest._replace(name=query.name.title().replace(" And ", " and "), iso_code="")
    return [Candidate(seat, area.population, "own", area)]


def _size_and_match(name: AreaName, *, says_kind: bool) -> tuple[float, MatchType]:
    """An area counts for only part of its population, as people ask about towns more often."""
    area = name.area
    if name.type == NameType.CODE and area.is_country and name.key not in SPOKEN_CODES:
        return COUNTRY_BY_CODE, "code"
    if name.type == NameType.RARE:
        return SMALL_TOWN, "other"
    if area.is_county:
        return area.population / 4, "own" if says_kind or _is_well_known(name) else "other"
    return max(area.population / 2, SMALLEST_COUNTRY * area.is_country), "own"


def _is_well_known(county: AreaName) -> bool:
    """Whether this is the county's own name, and ISO lists it or the counties that make it up."""
    area = county.area
    return county.type == NameType.OWN and (bool(area.iso_code) or area.id < 0)


def _is_its_town(town: Candidate, area: Area, query: Query) -> bool:
    """Whether the area's name simply means this town: Singapore, São Paulo, Wien."""
    has_the_name = key_of(town.place.name) == key_of(query.name)
    if area.is_country:  # Only its capital counts: Colombia has a small town of that name too.
        return has_the_name and area.has_seat(town.place)
    if area.is_county and area.has_seat(town.place):
        return True  # Even under another of the town's names, such as Cologne.
    if area.is_county and has_the_name:
        return area.shares_region_with(town.place) and town.size >= HAMLET
    return area.contains(town.place) and (
        (has_the_name and town.size >= SMALL_TOWN) or 4 * town.size > area.population
    )


def _town_wins(town: Candidate, name: AreaName, query: Query) -> bool:
    """Whether the town wins over the area, as the city of Victoria does over the larger state."""
    if town.is_in_named_region and town.match == "own":
        return True  # Ontario, CA.
    # If the name is spelt exactly as the area's, a town with other accents is no namesake.
    spelling = str.casefold if query.name.casefold() == name.area.name.casefold() else key_of
    is_namesake = spelling(town.place.name) == spelling(query.name)
    if name.type == NameType.CODE:
        return town.size >= MAJOR_CITY or (is_namesake and query.casing == "lower")
    if name.area.is_country and is_namesake:  # Columbia is Colombia in some languages.
        return town.size >= WELL_KNOWN
    return town.size >= MAJOR_CITY and (is_namesake or is_short_for(query.name, town.place.name))


def remarks_on_rivals(query: Query, names: Sequence[AreaName], best: Candidate) -> list[Remark]:
    """Remarks on up to two areas of the same name that the caller could have meant instead."""
    remarks = []
    for name in names:
        area = name.area
        is_admitted = not query.qualifiers or (
            best.area and area.seat and query.admitted([area.seat])
        )
        if area == best.area or not is_admitted or not _is_rival(name, best):
            continue
        if area.is_country:
            remarks.append(Remark("also_a_country", "" if name.type == NameType.OWN else area.name))
        elif area.is_county and area.seat and area.country_code == best.place.country_code:
            remarks.append(Remark("also_a_region", area.seat.region))
        else:
            remarks.append(Remark("also_a_region", area.country))
    return list(dict.fromkeys(remarks[:2]))


def _is_rival(name: AreaName, best: Candidate) -> bool:
    area, place = name.area, best.place
    if name.type == NameType.CODE:
        return area.is_country or not area.contains(place)
    if name.type == NameType.RARE or best.has_postcode:
        return False
    if not area.is_county:
        return area.population > place.population and not area.contains(place)
    if best.area and best.area.is_county:
        return area.population >= CLOSE_SHARE * best.area.population and not area.contains(place)
    is_abroad = area.country_code != place.country_code
    return (
        _is_well_known(name) and is_abroad and place.population < max(MAJOR_CITY, area.population)
    )
