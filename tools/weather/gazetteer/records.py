"""What the gazetteer holds besides towns: countries, regions, counties and airports."""

from enum import IntEnum
from typing import NamedTuple

from tools.weather.domain.location import Location
from tools.weather.domain.names import area_words, key_of

SERVED_WITHIN_KM = 80  # How far an airport can be from the city that it serves.


class Level(IntEnum):
    COUNTRY = 0
    REGION = 1
    COUNTY = 2


class NameType(IntEnum):
    OWN = 0
    ALIAS = 1
    FOREIGN = 2  # A country's name in a widely used language.
    RARE = 3  # A country's name in any other language.
    CODE = 4
    WIDER = 5  # The name of a wider county that this one is a part of, as Sefton is of Merseyside.


class Area(NamedTuple):
    """A country, a region or a county."""

    id: int  # GeoNames' id, or a negative number for a group of counties, such as Sussex.
    level: Level
    name: str
    iso_code: str  # Most counties have none.
    country: str
    country_code: str
    region_id: int  # A region's own id, or the id of the region that a county is in.
    region_keys: str  # The keys of that region's names in Latin letters, separated by spaces.
    population: int  # The sum of the gazetteer's towns in the area.
    seat: Location | None  # A country's capital, or else as a rule the area's largest town.

    @property
    def is_country(self) -> bool:
        return self.level == Level.COUNTRY

    @property
    def is_county(self) -> bool:
        return self.level == Level.COUNTY

    def has_seat(self, town: Location) -> bool:
        return self.seat is not None and self.seat.id == town.id

    def contains(self, location: Location) -> bool:
        return self.shares_region_with(location) and (
            not self.is_county or set(area_words(self.name)) <= set(area_words(location.county))
        )

    def shares_region_with(self, location: Location) -> bool:
        return location.country_code == self.country_code and (
            self.is_country
            or location.region_id == self.region_id
            or key_of(location.region) in self.region_keys.split()
        )


class AreaName(NamedTuple):
    """One of the names of an area."""

    key: str
    type: NameType
    area: Area


class Subdivision(NamedTuple):
    """A region or a county as GeoNames lists it, with its names written out in full."""

    geonames_id: int
    geonames_code: str  # "US.FL" is a region, and "US.FL.011" a county in it.
    iso_code: str  # Such as "US-FL". It is empty for most counties and some regions.
    name: str
    aliases: list[str]

    @property
    def country_code(self) -> str:
        return self.geonames_code.partition(".")[0]

    @property
    def is_region(self) -> bool:
        return self.geonames_code.count(".") == 1

    @property
    def short_name(self) -> str:
        """The name up to its first comma, since ISO writes "Madrid, Comunidad de"."""
        return self.name.partition(",")[0]


class Airport(NamedTuple):
    code: str  # ICAO's, or a national one where there is none.
    iata: str
    metro: str  # IATA's code for all the airports of its city, such as LON.
    name: str
    key: str  # Of the name without words such as "airport": "londonheathrow".
    short_key: str  # The same without the city's name: "heathrow".
    city: str
    region: str
    country: str
    country_code: str
    latitude: float
    longitude: float
    timezone: str
    elevation_m: int
    size: int  # The population of a town that is about as well known.

    @property
    def location(self) -> Location:
        return Location(
            id=f"airport:{self.code}",
            name=self.name,
            region=self.region,
            country=self.country,
            country_code=self.country_code,
            latitude=self.latitude,
            longitude=self.longitude,
            timezone=self.timezone,
            feature="AIRP",
            elevation_m=self.elevation_m,
        )
