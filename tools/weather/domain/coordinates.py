"""Places given as a latitude and longitude."""

import math
import re
from functools import cache
from importlib import resources

import tzfpy

from tools.weather.domain.location import Location
from tools.weather.domain.problems import Problem
from tools.weather.domain.shapes import KM_PER_DEGREE

_DEGREES = r"([-+]?[0-9]{1,3}(?:\.[0-9]+)?) ?°?"
_PAIR = re.compile(rf"\(?{_DEGREES} ?([NS])? ?[,; ] ?{_DEGREES} ?([EW])?\)?", re.IGNORECASE)


def parse(text: str) -> Location | None:
    """The point that text such as "51.5,-0.12" or "33.9 S, 18.4 E" names, if it is such text."""
    pair = _PAIR.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    # "114 55" is a Swedish postcode.
    if pair is None or text.replace(" ", "").isdigit():
        return None
    latitude = -abs(float(pair[1])) if pair[2] in ("S", "s") else float(pair[1])
    longitude = -abs(float(pair[3])) if pair[4] in ("W", "w") else float(pair[3])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise Problem("coordinates_out_of_range")
    return point(latitude, longitude)


def point(latitude: float, longitude: float) -> Location:
    latitude, longitude = round(latitude, 4) + 0.0, round(longitude, 4) + 0.0  # Never -0.0.
    text = f"{degrees(latitude)},{degrees(longitude)}"
    timezone = zone_at(latitude, longitude)
    return Location(
        id=text,
        name=text,
        latitude=latitude,
        longitude=longitude,
        timezone=timezone,
        feature="POINT",
    )


def zone_at(latitude: float, longitude: float) -> str:
    """From a map on this machine, so that it is known when the upstreams are down."""
    return tzfpy.get_tz(longitude, latitude) or f"Etc/GMT{-round(longitude / 15):+}"


def country_code_of(place: Location) -> str:
    """A bare point is in the country of its time zone. On the open sea that is ""."""
    return place.country_code or _countries_by_zone().get(place.timezone, "")


def is_near_a_border(place: Location, km: float) -> bool:
    """Whether another country, or its waters, lie at that distance in some direction."""
    tall = km / KM_PER_DEGREE
    wide = tall / math.cos(math.radians(place.latitude))
    zones = (
        zone_at(place.latitude + tall * math.cos(angle), place.longitude + wide * math.sin(angle))
        for angle in map(math.radians, range(0, 360, 20))
    )
    return any(_countries_by_zone().get(zone) not in (None, place.country_code) for zone in zones)


@cache
def _countries_by_zone() -> dict[str, str]:
    lines = resources.files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {zone: country for country, _, zone, *_ in rows}


def degrees(value: float) -> str:
    """At most four decimals and no exponent, as MET Norway and the NWS demand."""
    return f"{value:.4f}".rstrip("0").rstrip(".")
