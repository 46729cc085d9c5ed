"""Which station's report best stands for a place, and where to look for one."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from tools.weather.domain.airport_weather import Metar, Station
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import EARTH_RADIUS_KM, Location

SAME_AIRPORT_KM = 3
NEAR_KM = 15
FARTHEST_KM = 150
SIMILAR_HEIGHT_METRES = 200
RECENT_SECONDS = 90 * 60
OLDEST_SECONDS = 12 * HOUR
CLOCK_ERROR_SECONDS = 15 * 60  # Some stations stamp a report with the coming hour.
METRES_AS_BAD_AS_A_KM = 20


class Box(NamedTuple):
    south: float
    west: float
    north: float
    east: float


def boxes_around(place: Location, km: float) -> list[Box]:
    """They hold every point within that distance. Across the date line it takes two."""
    angle = km / EARTH_RADIUS_KM
    south, north = (place.latitude + side * math.degrees(angle) for side in (-1, 1))
    if south <= -90 or north >= 90:
        return [Box(max(south, -90), -180, min(north, 90), 180)]
    reach = math.degrees(math.asin(math.sin(angle) / math.cos(math.radians(place.latitude))))
    west, east = place.longitude - reach, place.longitude + reach
    if west < -180 or east > 180:
        return [Box(south, west % 360, north, 180), Box(south, -180, north, east % 360 - 360)]
    return [Box(south, west, north, east)]


def km_between(place: Location, station: Station) -> float:
    """Along a great circle, which holds at the date line and the poles too."""
    here, there = math.radians(place.latitude), math.radians(station.latitude)
    east = math.radians(station.longitude - place.longitude)
    haversine = (
        math.sin((there - here) / 2) ** 2
        + math.cos(here) * math.cos(there) * math.sin(east / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * math.asin(min(1, math.sqrt(haversine)))


def metres_above(place: Location, station: Station) -> int | None:
    """How much higher the station is than the place."""
    if place.elevation_m is None or station.elevation_m is None:
        return None
    return station.elevation_m - place.elevation_m


def airport_code(place: Location) -> str | None:
    """The code in an `airport:` id. An airport that the geocoder found has no such id."""
    source, _, code = place.id.partition(":")
    return code if source == "airport" else None


def is_at(place: Location, station: Station) -> bool:
    """Whether the place is an airport, and this is its own station."""
    if code := airport_code(place):
        # A US airfield with only a national code reports with a K before it.
        return station.id in (code, f"K{code}")
    return place.kind == "airport" and km_between(place, station) <= SAME_AIRPORT_KM


def remoteness(place: Location, metar: Metar, now: float) -> float:
    """The distance in km, with more for a difference in height and for each minute overdue."""
    height = abs(metres_above(place, metar.station) or 0) / METRES_AS_BAD_AS_A_KM
    minutes_overdue = max(0, now - metar.time - RECENT_SECONDS) / 60
    return km_between(place, metar.station) + height + minutes_overdue


def best_for(place: Location, metars: Iterable[Metar], now: float) -> Metar | None:
    """An airport's own latest report, and otherwise the least remote."""
    latest: dict[str, Metar] = {}
    for metar in sorted(metars, key=lambda metar: -metar.time):
        if -CLOCK_ERROR_SECONDS <= now - metar.time <= OLDEST_SECONDS:
            latest.setdefault(metar.station.id, metar)
    if own := [metar for metar in latest.values() if is_at(place, metar.station)]:
        return min(own, key=lambda metar: km_between(place, metar.station))
    in_reach = (each for each in latest.values() if km_between(place, each.station) <= FARTHEST_KM)
    return min(in_reach, key=lambda metar: remoteness(place, metar, now), default=None)
