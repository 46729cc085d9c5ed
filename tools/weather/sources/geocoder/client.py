"""Asks Open-Meteo's geocoder for places, and reads its replies."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from tools.weather.domain.location import Location, zone_at
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo.parser import Json
from weathermcp.family.upstream import (
    Quota,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    seconds_left,
)

T = TypeVar("T")

MAX_HITS = 100
TIMEOUT_SECONDS = 3.5
RESERVED_SECONDS = 8.0  # The searches for a name leave this much of a call's time for the weather.


class Hit(NamedTuple):
    place: Location
    postcodes: list[str]
    name: str  # The place's name in the language that was searched.


def _quota() -> Quota:
    """The geocoder has a quota of its own, so it goes on when the weather services' is spent."""
    shared = open_meteo.quota()
    return Quota(f"{shared.name}-geocoding", "Open-Meteo place search", shared.limits)


URL = open_meteo.declare_url("OPEN_METEO_GEOCODING_URL", "geocoding-api")

SERVICE = declare(
    Service(
        name="open_meteo_geocoding",
        title="Open-Meteo place search",
        serves=("small places",),
        url_setting=URL.name,
        simulator="tools.weather.sources.geocoder.simulator.respond",
        probe=lambda: _call(
            "/search", {"name": "Reykjavik", "count": 1}, _read_hits, TIMEOUT_SECONDS
        ),
        probe_every=10,
        quota=_quota,
    )
)


def search(name: str, language: str) -> list[Hit]:
    """Find the places whose names begin with this one.

    The language chooses which names are searched, and translates the reply.
    """
    return _call("/search", {"name": name, "count": MAX_HITS, "language": language}, _read_hits)


def get(geonames_id: int) -> Location | None:
    def read(reply: Reply) -> Location | None:
        if reply.status in (400, 404):
            return None
        open_meteo.check_status(reply)
        return _location(reply.json())

    return _call("/get", {"id": geonames_id}, read)


def _read_hits(reply: Reply) -> list[Hit]:
    open_meteo.check_status(reply)
    return parse_hits(reply.json())


def _call(
    path: str,
    params: dict[str, str | int],
    read: Callable[[Reply], T],
    seconds: float | None = None,
) -> T:
    if open_meteo.is_paid():
        params["apikey"] = open_meteo.API_KEY.value  # It takes no key in a header.
    seconds = seconds or min(TIMEOUT_SECONDS, seconds_left() - RESERVED_SECONDS)
    return call_service(SERVICE, Request(path, params), read, seconds=seconds)


def parse_hits(document: Json) -> list[Hit]:
    found = []
    for result in document.get("results", []):
        with suppress(ValueError, LookupError):  # Skip a malformed entry, and keep the rest.
            postcodes = [str(code) for code in result.get("postcodes", [])]
            found.append(Hit(_location(result), postcodes, result["name"]))
    return found


def _location(result: Json) -> Location:
    # The geocoder leaves out every empty or zero value, even a coordinate.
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
    """GeoNames writes 9999, with either sign, for an unknown height."""
    return round(metres) if metres is not None and abs(metres) < 9999 else None
