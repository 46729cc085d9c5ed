"""Names that mean a country or a region, and not, or not only, a town."""

from collections.abc import Sequence

from tools.weather.domain.location import Location
from tools.weather.domain.names import is_short_for, key_of
from tools.weather.models import Area
from tools.weather.places import gazetteer
from tools.weather.places.findings import Remark
from tools.weather.places.qualifiers import Query

MAJOR_CITY = 200_000
SMALLEST_NAMESAKE = 5000


def named(query: Query) -> list[Area]:
    """The most populous first."""
    areas = sorted(gazetteer.areas_named(key_of(query.name)), key=lambda area: -area.population)
    # An abbreviation alone is too slight a clue, unless it is that of one great country: US.
    is_plain = (
        query.name.isupper()
        and not query.qualifiers
        and all(area.population < areas[0].population / 10 for area in areas[1:])
    )
    return [area for area in areas if not area.is_abbreviation or (is_plain and area.is_country)]


def is_meant(area: Area, towns: Sequence[Location], query: Query) -> bool:
    """Whether the area is likelier than the towns of that name, of which the likeliest is first."""
    if area.seat is None or not query.admitted([area.seat.location]):
        return False
    for town in towns:
        has_the_name = key_of(town.name) == area.key and town.population >= SMALLEST_NAMESAKE
        if area.contains(town) and (has_the_name or 4 * town.population > area.population):
            return False  # Singapore, São Paulo, Wien.
    if not towns or (area.is_country and key_of(area.name) == area.key):
        return True
    town = towns[0]
    if any(qualifier.is_region_of(town) for qualifier in query.qualifiers):
        return False  # Ontario, CA.
    # Spelt just as the area is, the name is not also that of a town with other accents.
    spelling = str.casefold if query.name.casefold() == area.name.casefold() else key_of
    is_namesake = spelling(town.name) == spelling(query.name) or is_short_for(query.name, town.name)
    if not (is_namesake or area.is_abbreviation):
        return True
    return town.population < MAJOR_CITY and 2 * town.population < area.population


def remarks_on_seat(area: Area) -> list[Remark]:
    return [Remark("seat_of_country" if area.is_country else "seat_of_region", area.name)]


def remarks_on_rivals(areas: Sequence[Area], chosen: Location) -> list[Remark]:
    """Areas of the same name that the caller could have meant instead of the chosen place."""
    rivals = [
        Remark("also_a_country") if area.is_country else Remark("also_a_region", area.country)
        for area in areas
        if (
            chosen.population < MAJOR_CITY and area.country_code != chosen.country_code
            if area.is_county
            else area.population > chosen.population and not area.contains(chosen)
        )
    ]
    return list(dict.fromkeys(rivals[:2]))


def remarks_on_extent(place: Location) -> list[Remark]:
    is_wide = place.feature.startswith(("PCL", "ADM", "RGN", "ISL", "CONT"))
    return [Remark("centre_of_region")] if is_wide else []
