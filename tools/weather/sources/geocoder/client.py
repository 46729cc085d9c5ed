"""Open-Meteo's place search."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from django.conf import settings

from tools.weather.domain.coordinates import zone_at
from tools.weather.domain.location import Location
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo.client import Json
from weathermcp.core.deadline import Deadline
from weathermcp.upstream import client
from weathermcp.upstream.services import Quota, Service, declare
from weathermcp.upstream.transport import Reply, Request

T = TypeVar("T")

MAX_HITS = 100
KEPT_FOR_WEATHER_SECONDS = 8.0  # Of the call's time, however many searches a name takes.
SECONDS = 3.5


class Hit(NamedTuple):
    place: Location
    postcodes: list[str]


def _quota() -> Quota:
    """It runs apart from the weather services, so their quota running out does not stop it."""
    shared = open_meteo.quota()
    return Quota(f"{shared.name}-geocoding", "Open-Meteo place search", shared.limits)


SERVICE = declare(
    Service(
        name="open_meteo_geocoding",
        title="Open-Meteo place search",
        url_setting="OPEN_METEO_GEOCODING_URL",
        simulator="tools.weather.sources.geocoder.simulator.respond",
        probe=lambda: _call("/search", {"name": "Reykjavik", "count": 1}, _read_hits, SECONDS),
        probe_every=10,
        quota=_quota,
    )
)


def search(name: str) -> list[Hit]:
    return _call("/search", {"name": name, "count": MAX_HITS, "language": "en"}, _read_hits)


def get(geonames_id: int) -> Location | None:
    def read(reply: Reply) -> Location | None:
        if reply.status in (400, 404):
            return None
        open_meteo.ensure_success(reply)
        return _location(reply.json())

    return _call("/get", {"id": geonames_id}, read)


def parse(document: Json) -> list[Hit]:
    hits = []
    for result in document.get("results", []):
        with suppress(ValueError, LookupError):  # One odd entry need not hide the rest.
            hits.append(Hit(_location(result), [str(code) for code in result.get("postcodes", [])]))
    return hits


def _read_hits(reply: Reply) -> list[Hit]:
    open_meteo.ensure_success(reply)
    return parse(reply.json())


def _call(
    path: str,
    params: dict[str, str | int],
    read: Callable[[Reply], T],
    seconds: float | None = None,
) -> T:
    if open_meteo.is_paid():
        params["apikey"] = settings.OPEN_METEO_API_KEY  # This service takes no header.
    seconds = seconds or min(SECONDS, Deadline.current().seconds_left - KEPT_FOR_WEATHER_SECONDS)
    return client.call(SERVICE, Request(path, params), read, seconds=seconds)


def _location(result: Json) -> Location:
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
    )
