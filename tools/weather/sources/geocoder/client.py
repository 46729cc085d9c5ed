"""Asks Open-Meteo's geocoder."""

from collections.abc import Callable
from typing import TypeVar

from django.conf import settings

from tools.weather.domain.location import Location
from tools.weather.sources.geocoder import parser
from tools.weather.sources.geocoder.parser import Hit
from tools.weather.sources.open_meteo import client as open_meteo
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
KEPT_FOR_WEATHER_SECONDS = 8.0  # Of the call's time, however many searches a name takes.
SECONDS = 3.5


def _quota() -> Quota:
    """It runs apart from the weather services, so their quota running out does not stop it."""
    shared = open_meteo.quota()
    return Quota(f"{shared.name}-geocoding", "Open-Meteo place search", shared.limits)


SERVICE = declare(
    Service(
        name="open_meteo_geocoding",
        title="Open-Meteo place search",
        serves=("small places",),
        url_setting="OPEN_METEO_GEOCODING_URL",
        simulator="tools.weather.sources.geocoder.simulator.respond",
        probe=lambda: _call("/search", {"name": "Reykjavik", "count": 1}, _read_hits, SECONDS),
        probe_every=10,
        quota=_quota,
    )
)


def search(name: str, language: str) -> list[Hit]:
    """The language chooses which names are searched, and translates the reply."""
    return _call("/search", {"name": name, "count": MAX_HITS, "language": language}, _read_hits)


def get(geonames_id: int) -> Location | None:
    def read(reply: Reply) -> Location | None:
        if reply.status in (400, 404):
            return None
        open_meteo.check_status(reply)
        return parser.location(reply.json())

    return _call("/get", {"id": geonames_id}, read)


def _read_hits(reply: Reply) -> list[Hit]:
    open_meteo.check_status(reply)
    return parser.hits(reply.json())


def _call(
    path: str,
    params: dict[str, str | int],
    read: Callable[[Reply], T],
    seconds: float | None = None,
) -> T:
    if open_meteo.is_paid():
        params["apikey"] = settings.OPEN_METEO_API_KEY  # This service takes no header.
    seconds = seconds or min(SECONDS, seconds_left() - KEPT_FOR_WEATHER_SECONDS)
    return call_service(SERVICE, Request(path, params), read, seconds=seconds)
