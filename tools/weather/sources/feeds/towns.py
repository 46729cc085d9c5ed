"""Locates the regions and counties of a country by their towns.

We have no outlines of regions and counties. Their towns show which of them a point lies in, and
which of them a warned area reaches. MeteoAlarm's countries have a file of towns of 500 people or
more. Elsewhere there are only the gazetteer's, of 5,000 or more.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from zipfile import ZipFile

import orjson

# Unlike functools.lru_cache, this one makes concurrent callers share a single load.
from cachetools.func import lru_cache

from tools.weather import gazetteer
from tools.weather.domain.alerts import BORDER_KM
from tools.weather.domain.geometry import Point, Shape, distance_km, km_as_degrees
from tools.weather.domain.location import Location
from tools.weather.domain.names import area_words, is_short_for, key_of, words_of
from tools.weather.gazetteer.records import Subdivision

FILE = Path(__file__).with_name("towns.zip")

ABROAD = -1  # The region id of a town that has this country's time zone but is in another country.
# A point may be in the region of any town at most this much further than its nearest.
DOUBT_KM = 10
SAME_TOWN_KM = 3
SURROUNDINGS_KM = 40
CELL_DEGREES = 0.15  # A polygon whose edge passes a town's cell, or the next one, may reach it.
# A warned district overlaps a region if they share this fraction of the smaller one's towns.
MIN_SHARE = 0.2
# Where only the gazetteer's towns are known, a region may reach this far beyond its own: the first
# if it has many, and the second if it has one, as in the Sahara.
LEAST_MARGIN_KM, MOST_MARGIN_KM = 100, 600

Reach = Literal["inside", "unsure", "outside"]


class Town(NamedTuple):
    latitude: float
    longitude: float
    region: int  # These two are GeoNames ids, or 0. The county of a village is not known.
    county: int

    @property
    def point(self) -> Point:
        return self.latitude, self.longitude


class Towns:
    """Towns, sorted by latitude for searches by position."""

    def __init__(self, towns: Iterable[Town]) -> None:
        self.all = sorted(towns)

    def in_box(self, south: float, north: float, west: float, east: float) -> Iterator[Town]:
        band = self.all[bisect_left(self.all, (south,)) : bisect_left(self.all, (north,))]
        return (town for town in band if west <= town.longitude <= east)

    def inside(self, shape: Shape) -> Iterator[Town]:
        box = self.in_box(shape.south, shape.north, shape.west, shape.east)
        return (town for town in box if shape.contains(town.point))

    def within(self, km: float, point: Point) -> list[tuple[float, Town]]:
        """The towns within that distance of a point, each with its distance, nearest first."""
        y, x = point
        tall, wide = km_as_degrees(km, y)
        box = self.in_box(y - tall, y + tall, x - wide, x + wide)
        found = ((distance_km(point, town.point), town) for town in box)
        return sorted(each for each in found if each[0] <= km)

    def nearest(self, point: Point) -> list[tuple[float, Town]]:
        """The nearest town, and those at most DOUBT_KM further. Far out at sea there are none."""
        found = self.within(DOUBT_KM, point) or self.within(150, point)
        return self.within(found[0][0] + DOUBT_KM, point) if found else []


@lru_cache(None)
def _countries_in_the_file() -> frozenset[str]:
    with ZipFile(FILE) as archive:
        return frozenset(name.removesuffix(".json") for name in archive.namelist())


@lru_cache(None)
def of_country(country_code: str) -> Towns:
    if country_code not in _countries_in_the_file():
        return _from_the_gazetteer(country_code)
    with ZipFile(FILE) as archive:
        rows = orjson.loads(archive.read(f"{country_code}.json"))
    # Many towns have the same region or county. Sharing those ids saves a third of the room.
    ids = {each: each for row in rows for each in row[2:]}
    return Towns(Town(y, x, ids[region], ids[county]) for y, x, region, county in rows)


def _from_the_gazetteer(country_code: str) -> Towns:
    known = subdivisions(country_code)
    regions = {each.geonames_code: each.geonames_id for each in known if each.is_region}
    counties = {
        (regions.get(each.geonames_code.rpartition(".")[0]), each.short_name): each.geonames_id
        for each in known
    }
    return Towns(
        Town(y, x, region, counties.get((region, county), 0))
        if code == country_code
        else Town(y, x, ABROAD, 0)
        for y, x, code, region, county in gazetteer.towns_in_the_zones_of(country_code)
    )


class Whereabouts(NamedTuple):
    """The ids of the region and the county that a place is in."""

    likely: frozenset[int]
    possible: frozenset[int]  # Empty if nothing shows where it is.


@lru_cache(2048)
def whereabouts(country_code: str, place: Location) -> Whereabouts:
    """Find a place's region and county. If it does not name its region, use the nearest town's."""
    near = of_country(country_code).nearest((place.latitude, place.longitude))
    counties = {town.county for km, town in near[:1] if km <= SAME_TOWN_KM}
    if any(each.geonames_id == place.region_id for each in subdivisions(country_code)):
        return Whereabouts(frozenset({place.region_id, *counties}), frozenset({place.region_id}))
    regions = [town.region for _, town in near]
    return Whereabouts(frozenset({*regions[:1], *counties}), frozenset(regions))


def may_be_abroad(country_code: str, place: Location) -> bool:
    """Whether bare coordinates may be in another country that shares this one's time zone."""
    return not place.country_code and ABROAD in whereabouts(country_code, place).likely


class Footprint:
    """The extent of a region or county, as its towns show it."""

    def __init__(self, ours: Iterable[Town], known: Towns, *, is_exact: bool = True) -> None:
        """`ours` are its towns. `known` are all the towns that are known to be in it or not."""
        self.is_exact = is_exact
        self._ours, self._known = Towns(ours), known
        self.subdivisions = {town.region for town in self._ours.all}
        self.subdivisions |= {town.county for town in self._ours.all}
        self._is_ours = frozenset(self._ours.all).__contains__
        self._cells = {
            (row + down, column + across)
            for row, column in {_cell(town.point) for town in self._ours.all}
            for down in (-1, 0, 1)
            for across in (-1, 0, 1)
        }

    def reach_of_district(self, outline: Shape) -> Reach:
        """Whether a MeteoAlarm region overlaps this one.

        Outlines are simplified, so a few villages just inside the border do not count.
        """
        known = list(self._known.inside(outline))
        if not known:
            return self._reach_with_no_town(outline)
        ours = list(filter(self._is_ours, known))
        if ours and len(ours) >= MIN_SHARE * min(len(self._ours.all), len(known)):
            return "inside"
        is_deep = (outline.km_from_edge(town.point) > BORDER_KM for town in ours)
        return "unsure" if any(is_deep) else "outside"

    def reach_of_polygon(self, polygon: Shape) -> Reach:
        """Whether a warning's polygon overlaps this region."""
        if any(self._ours.inside(polygon)):
            return "inside"
        if not any(self._known.inside(polygon)):
            return self._reach_with_no_town(polygon)
        return "unsure" if self.is_near(polygon) else "outside"

    def is_near(self, shape: Shape) -> bool:
        """Whether the shape's edge comes within about 10 to 30 km of one of this region's towns."""
        return not self._cells.isdisjoint(map(_cell, shape.along_the_edge(CELL_DEGREES / 2)))

    def _reach_with_no_town(self, shape: Shape) -> Reach:
        middle = (shape.south + shape.north) / 2, (shape.west + shape.east) / 2
        are_ours = [self._is_ours(town) for _, town in self._known.nearest(middle)]
        if are_ours and all(are_ours):
            return "inside"
        return "unsure" if any(are_ours) or self.is_near(shape) else "outside"


class SparseFootprint(Footprint):
    """The extent of a region whose known towns may be hundreds of kilometres from its borders."""

    def reach_of_polygon(self, polygon: Shape) -> Reach:
        if any(self._ours.inside(polygon)):
            return "inside"
        km = max(LEAST_MARGIN_KM, MOST_MARGIN_KM / math.sqrt(len(self._ours.all)))
        tall, wide = km_as_degrees(km, self._ours.all[0].latitude)
        box = polygon.south - tall, polygon.north + tall, polygon.west - wide, polygon.east + wide
        return "unsure" if any(self._ours.in_box(*box)) else "outside"


@lru_cache(256)
def footprint_of(seat: Location, name: str, iso_code: str) -> Footprint | None:
    """The footprint of a region or county, given its seat. None if no town of it is known."""
    known = subdivisions(seat.country_code)
    region = next((each for each in known if each.geonames_id == seat.region_id), None)
    if region is None:
        return None
    towns = of_country(seat.country_code)
    footprint = Footprint if seat.country_code in _countries_in_the_file() else SparseFootprint
    if name == region.short_name and iso_code == region.iso_code:
        ours = [town for town in towns.all if town.region == region.geonames_id]
        return footprint(ours, towns) if ours else None
    counties = [each for each in known if each.geonames_code.startswith(f"{region.geonames_code}.")]
    # Sussex is not listed, but East Sussex and West Sussex are.
    ids = {each.geonames_id for each in counties if each.short_name == name} or {
        each.geonames_id for each in counties if set(words_of(name)) <= set(words_of(each.name))
    }
    ours = [town for town in towns.all if town.county in ids]
    return footprint(ours, _with_counties(seat.country_code)) if ours else None


@lru_cache(256)
def surroundings(country_code: str, centre: Location) -> Footprint:
    """An inexact footprint around an island or a park, whose true extent is unknown."""
    towns = of_country(country_code)
    near = towns.within(SURROUNDINGS_KM, (centre.latitude, centre.longitude))
    return Footprint((town for _, town in near), towns, is_exact=False)


def named(country_code: str, names: Sequence[str]) -> tuple[list[int], bool]:
    """The ids of the regions and counties that match an area's names, and whether that is exact.

    Only a region's official name, whole or shortened, is exact. An area that is named after a town
    may be much wider than that town's county.
    """
    found = {each.geonames_id: each for name in names for each in with_name(country_code, name)}
    official = [
        number
        for number, each in found.items()
        if each.is_region
        and any(name == each.name or is_short_for(name, each.name) for name in names)
    ]
    return (official, True) if len(official) == 1 else (list(found), False)


def with_name(country_code: str, name: str) -> Sequence[Subdivision]:
    return _by_key(country_code).get(_key(name), ())


@lru_cache(None)
def _with_counties(country_code: str) -> Towns:
    return Towns(town for town in of_country(country_code).all if town.county)


@lru_cache(None)
def subdivisions(country_code: str) -> list[Subdivision]:
    return gazetteer.subdivisions(country_code) if country_code else []


@lru_cache(None)
def _by_key(country_code: str) -> dict[str, list[Subdivision]]:
    by_key = defaultdict(list)
    for each in subdivisions(country_code):
        for key in {_key(name) for name in (each.name, *each.aliases)} - {""}:
            by_key[key].append(each)
    return by_key


def _key(name: str) -> str:
    return key_of(" ".join(area_words(name)))


def _cell(point: Point) -> tuple[int, int]:
    return math.floor(point[0] / CELL_DEGREES), math.floor(point[1] / CELL_DEGREES)
