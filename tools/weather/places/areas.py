"""Names that mean a country, a region or a county. Its capital or largest town stands for it."""

from collections.abc import Sequence

from tools.weather import gazetteer
from tools.weather.domain.names import (
    SPOKEN_CODES,
    area_kinds,
    area_words,
    is_short_for,
    key_of,
    words_of,
)
from tools.weather.gazetteer.records import Area, AreaName, NameType
from tools.weather.places.findings import Remark
from tools.weather.places.qualifiers import Query
from tools.weather.places.ranking import (
    CLOSE_SHARE,
    HAMLET,
    MAJOR_CITY,
    SMALL_TOWN,
    WELL_KNOWN,
    Candidate,
    Naming,
)

SMALLEST_COUNTRY = 500_000
COUNTRY_BY_CODE = 100_000  # Between a small airport and an international one.


def named(query: Query) -> list[AreaName]:
    """The most populous first."""
    names = sorted(
        (name for name in gazetteer.areas_named(query.name) if _is_of_its_kind(query, name)),
        key=lambda name: -name.area.population,
    )
    # A code alone is too slight a clue, unless it is that of one great country: US.
    others = [name for name in names[1:] if name.type != NameType.RARE]
    is_plain = (
        (query.casing or key_of(query.name) in SPOKEN_CODES)
        and not query.qualifiers
        and all(name.area.population < names[0].area.population / 10 for name in others)
    )
    return [
        name for name in names if name.type != NameType.CODE or (is_plain and name.area.is_country)
    ]


def _is_of_its_kind(query: Query, name: AreaName) -> bool:
    """The Lake District is not Lake County."""
    asked, own = area_kinds(query.name), area_kinds(name.area.name)
    return name.key == key_of(query.name) or not (asked and own) or bool(asked & own)


def candidates(
    query: Query, names: Sequence[AreaName], others: Sequence[Candidate]
) -> list[Candidate]:
    towns = [each for each in others if each.kind == "town"]
    says_kind = area_words(query.name) != words_of(query.name)
    found = []
    for name in names:
        area = name.area
        if not (area.seat and query.admitted([area.seat])):
            continue
        size, naming = _evidence(name, says_kind=says_kind)
        if own := [town for town in towns if not says_kind and _is_its_town(town, area, query)]:
            if area.is_country:  # San Marino is well known, however few live in it.
                found.append(own[0]._replace(size=max(WELL_KNOWN, own[0].size)))
            continue
        is_unmistakable = area.is_country and name.type == NameType.OWN
        gives_way = not is_unmistakable and any(_outshines(town, name, query) for town in towns)
        found.append(Candidate(area.seat, size, naming, area=area, gives_way=gives_way))
    return found


def _evidence(name: AreaName, *, says_kind: bool) -> tuple[float, Naming]:
    """People ask about an area less often than about a town of as many people."""
    area = name.area
    if name.type == NameType.CODE and name.key not in SPOKEN_CODES:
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
    if area.is_country:  # Colombia has a small town of that name too.
        return has_the_name and area.has_seat(town.place)
    if area.is_county and area.has_seat(town.place):
        return True  # By another of its names too: Cologne.
    if area.is_county and has_the_name:
        return area.shares_region_with(town.place) and town.size >= HAMLET
    return area.contains(town.place) and (
        (has_the_name and town.size >= SMALL_TOWN) or 4 * town.size > area.population
    )


def _outshines(town: Candidate, name: AreaName, query: Query) -> bool:
    """A great city wins over a region of its name, however large: Victoria."""
    if town.is_in_named_region and town.naming == "own":
        return True  # Ontario, CA.
    # Spelt just as the area is, the name is not also that of a town with other accents.
    spelling = str.casefold if query.name.casefold() == name.area.name.casefold() else key_of
    is_namesake = spelling(town.place.name) == spelling(query.name)
    if name.type == NameType.CODE:
        return town.size >= MAJOR_CITY or (is_namesake and query.casing == "lower")
    if name.area.is_country and is_namesake:  # Columbia is Colombia in some languages.
        return town.size >= WELL_KNOWN
    return town.size >= MAJOR_CITY and (is_namesake or is_short_for(query.name, town.place.name))


def remarks_on_rivals(query: Query, names: Sequence[AreaName], best: Candidate) -> list[Remark]:
    """Areas of the same name that the caller could have meant instead."""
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
        return True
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
