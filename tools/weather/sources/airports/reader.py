"""Reads airportsdata. Only the gazetteer's load and the simulator import this."""

from collections.abc import Iterator
from typing import NamedTuple

import airportsdata

from tools.weather.domain.units import METRES_A_FOOT


class ListedAirport(NamedTuple):
    code: str  # ICAO's, or a national one where there is none.
    iata: str
    metro: str  # IATA's code for all the airports of its city, such as LON.
    name: str
    city: str
    region: str
    country_code: str
    latitude: float
    longitude: float
    timezone: str
    elevation_m: int


def airports() -> Iterator[ListedAirport]:
    metros = {
        iata: code
        for code, metro in airportsdata.load_iata_macs().items()
        for iata in metro["airports"]
    }
    for code, airport in airportsdata.load("ICAO").items():
        yield ListedAirport(
            code=code,
            iata=airport["iata"],
            metro=metros.get(airport["iata"], ""),
            name=airport["name"],
            city=airport["city"],
            region=airport["subd"],
            country_code=airport["country"],
            latitude=airport["lat"],
            longitude=airport["lon"],
            timezone=airport["tz"],
            elevation_m=round(airport["elevation"] * METRES_A_FOOT),
        )
