import math
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, field_validator

from tools.weather.domain import names

EARTH_RADIUS_KM = 6371

Kind = Literal["town", "airport", "mountain", "island", "park", "area", "point", "other"]

# By how a GeoNames feature code begins. POINT is our own, for bare coordinates.
_KINDS: dict[Kind, tuple[str, ...]] = {
    "town": ("PPL",),
    "airport": ("AIR",),
    "mountain": ("MT", "PK", "PASS", "HLL", "VLC"),
    "island": ("ISL",),
    "park": ("PRK", "AMUS"),
    "area": ("PCL", "ADM", "RGN", "CONT"),
    "point": ("POINT",),
}

_zone = cache(ZoneInfo)  # Its own cache holds only eight.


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


def distance_km(a: tuple[float, float], b: tuple[float, float]) -> float:
    """Between two nearby (latitude, longitude) points."""
    east = math.radians(a[1] - b[1]) * math.cos(math.radians(a[0]))
    return EARTH_RADIUS_KM * math.hypot(east, math.radians(a[0] - b[0]))
