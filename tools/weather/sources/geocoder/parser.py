"""Reads the geocoder's replies."""

from contextlib import suppress
from typing import NamedTuple

from tools.weather.domain.location import Location, zone_at
from tools.weather.sources.open_meteo.parser import Json


class Hit(NamedTuple):
    place: Location
    postcodes: list[str]
    name: str  # In the language that was searched.


def hits(document: Json) -> list[Hit]:
    found = []
    for result in document.get("results", []):
        with suppress(ValueError, LookupError):  # One odd entry need not hide the rest.
            postcodes = [str(code) for code in result.get("postcodes", [])]
            found.append(Hit(location(result), postcodes, result["name"]))
    return found


def location(result: Json) -> Location:
    # Empty and zero values are left out, even a coordinate.
    latitude, longitude = result.get("latitude", 0.0), result.get("longitude", 0.0)
    feature = result.get("feature_code", "PPL")
    return Location(
        id=f"geonames:{int(result['id'])}",
        name=result["name"],
        region=result.get("admin1", ""),
        region_id=result.get("admin1_id", 0),
        county=result.get("admin2", ""),
        country=result.get("country", ""),
        country_code=result.get("country_code", ""),
        latitude=latitude,
        longitude=longitude,
        timezone=result.get("timezone") or zone_at(latitude, longitude),
        population=result.get("population", 0),
        feature=feature,
        is_district=feature == "PPLX",
        elevation_m=_height(result.get("elevation")),
    )


def _height(metres: float | None) -> int | None:
    """GeoNames writes 9999, with either sign, where it has none."""
    return round(metres) if metres is not None and abs(metres) < 9999 else None
