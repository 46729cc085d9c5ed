"""A place: one that was found by name, a bare point, or either of those at a given height."""

import math
import re
from functools import cache
from importlib import resources
from typing import Literal
from zoneinfo import ZoneInfo

import tzfpy
from pydantic import BaseModel, ConfigDict, Field, field_validator

from tools.weather.domain import names
from tools.weather.domain.geometry import distance_km, km_as_degrees
from tools.weather.domain.problems import Problem

Kind = Literal["town", "airport", "mountain", "island", "park", "area", "point", "other"]

# The prefixes of the GeoNames feature codes of each kind. POINT is our own, for bare coordinates.
_KINDS: dict[Kind, tuple[str, ...]] = {
    "town": ("PPL",),
    "airport": ("AIR",),
    "mountain": ("MT", "PK", "PASS", "HLL", "VLC"),
    "island": ("ISL",),
    "park": ("PRK", "AMUS"),
    "area": ("PCL", "ADM", "RGN", "CONT"),
    "point": ("POINT",),
}

LOWEST_M, HIGHEST_M = -500, 9000  # The elevations that a caller may give.

_zone = cache(ZoneInfo)  # ZoneInfo's own cache holds only eight zones.


class Location(BaseModel):
    """A place, from whichever source."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    region: str = ""
    region_id: int = 0
    county: str = ""
    country: str = ""
    country_code: str = ""
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    timezone: str
    population: int = 0
    feature: str = "PPL"  # A GeoNames feature code. Those of towns begin with PPL.
    is_district: bool = False
    elevation_m: int | None = None

    _corrected = field_validator("name", "region")(names.without_stray_marks)

    @field_validator("timezone")
    @classmethod
    def is_known_zone(cls, name: str) -> str:
        return _zone(name).key

    @property
    def zone(self) -> ZoneInfo:
        return _zone(self.timezone)

    @property
    def label(self) -> str:
        return names.label(self.name, self.region, self.country)

    @property
    def kind(self) -> Kind:
        return _kind_of(self.feature)

    def km_from(self, other: "Location") -> float:
        return distance_km((self.latitude, self.longitude), (other.latitude, other.longitude))


@cache
def _kind_of(feature: str) -> Kind:
    return next((kind for kind, codes in _KINDS.items() if feature.startswith(codes)), "other")


_DEGREES = r"([-+]?[0-9]{1,3}(?:\.[0-9]+)?) ?°?"
_PAIR = re.compile(rf"\(?{_DEGREES} ?([NS])? ?[,; ] ?{_DEGREES} ?([EW])?\)?", re.IGNORECASE)


def parse_coordinates(text: str) -> Location | None:
    """Parse text such as "51.5,-0.12" or "33.9 S, 18.4 E". None if it is not coordinates."""
    pair = _PAIR.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    # "114 55" is a Swedish postcode.
    if pair is None or text.replace(" ", "").isdigit():
        return None
    latitude = -abs(float(pair[1])) if pair[2] in ("S", "s") else float(pair[1])
    longitude = -abs(float(pair[3])) if pair[4] in ("W", "w") else float(pair[3])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise Problem("coordinates_out_of_range")
    return point_at(latitude, longitude)


def point_at(latitude: float, longitude: float) -> Location:
    """A place with no name but its coordinates."""
    latitude, longitude = round(latitude, 4) + 0.0, round(longitude, 4) + 0.0  # Never -0.0.
    text = f"{format_degrees(latitude)},{format_degrees(longitude)}"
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
    """The time zone at a point. It comes from a local map, so it needs no upstream."""
    return tzfpy.get_tz(longitude, latitude) or f"Etc/GMT{-round(longitude / 15):+}"


def country_code_of(place: Location) -> str:
    """A place's country. A bare point's is that of its time zone, and "" on the open sea."""
    return place.country_code or _countries_by_zone().get(place.timezone, "")


def is_near_a_border(place: Location, km: float) -> bool:
    """Whether another country, or its waters, lie at that distance in some direction."""
    tall, wide = km_as_degrees(km, place.latitude)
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


def format_degrees(value: float) -> str:
    """Write at most four decimals and no exponent, as MET Norway and the NWS require."""
    return f"{value:.4f}".rstrip("0").rstrip(".")


def at_height(place: Location, metres: int) -> Location:
    """The place at a height, such as a summit. It has its own id, and so its own cached weather."""
    changes = {"id": f"{place.id}@{metres}", "name": f"{place.name} at {metres} m"}
    return place.model_copy(update=changes)


def height_of(place: Location) -> int | None:
    """The height that `at_height` gave. It is kept in the id, so that refreshes use it too."""
    _, _, metres = place.id.partition("@")
    return int(metres) if metres else None


def forecast_location(place: Location, metres: int | None = None) -> Location:
    """The place to fetch weather for. A mountain's is at its summit, unless a height is given."""
    if metres is None and place.kind == "mountain":
        metres = place.elevation_m
    return place if metres is None else at_height(place, metres)
