"""Asks aviationweather.gov for the report that best stands for a place, and for a forecast."""

import time
from dataclasses import replace

from tools.weather.domain import aviation
from tools.weather.domain.aviation import LatestMetar, LatestTaf, Metar, Taf
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location, format_degrees
from tools.weather.sources.aviation_weather import parser
from tools.weather.sources.aviation_weather.parser import Json
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import (
    Quota,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

PROVIDER = "aviationweather"
CREDIT = "NOAA Aviation Weather Center, aviationweather.gov; places from GeoNames, CC BY 4.0"
SEARCHES_KM = (50, aviation.FARTHEST_KM)
MOST_ENTRIES = 400  # It cuts a reply off at about this many, in no useful order.
NEARLY_FULL = 0.9 * MOST_ENTRIES
SECONDS = 5.0  # For each request, as an answer takes several.

# They allow 100 in any one minute, and that minute can straddle two of ours.
QUOTA = Quota("aviationweather", "aviationweather.gov", {"minute": 50, "day": 0})

SERVICE: Service = declare(
    Service(
        name="aviation_weather",
        title="aviationweather.gov",
        serves=("airport observations",),
        url_setting="AVIATION_WEATHER_URL",
        simulator="tools.weather.sources.aviation_weather.simulator.respond",
        probe=lambda: _metars({"ids": "KJFK"}),
        quota=lambda: QUOTA,
    )
)
_FORECASTS = replace(SERVICE, part="/taf")  # When they fail, observations are still asked for.


def fetch_metar(wanted: Wanted[Location, LatestMetar]) -> LatestMetar:
    place = wanted.subject
    return LatestMetar(metar=_of_airport(place) or _from_around(place))


def fetch_taf(wanted: Wanted[Location, LatestTaf]) -> LatestTaf:
    """The variant is the station's id."""
    return LatestTaf(taf=_taf(wanted.variant))


METAR_SOURCE = Source(PROVIDER, CREDIT, fetch_metar)
TAF_SOURCE = Source(PROVIDER, CREDIT, fetch_taf)


def _of_airport(place: Location) -> Metar | None:
    """It looks far back, since an airport that closes at night stops reporting."""
    code = aviation.airport_code(place)
    if code is None or len(code) != 4:  # The source knows only ICAO's codes.
        return None
    query = {"ids": code, "hours": str(aviation.OLDEST_SECONDS // HOUR)}
    own = (each for each in _metars(query) if each.station.id == code)
    return aviation.best_report(place, own, time.time())


def _from_around(place: Location) -> Metar | None:
    """The source cannot be asked for the nearest, so the search widens until none can be better."""
    now, metars = time.time(), []
    for km in SEARCHES_KM:
        found = _within(place, km)
        metars += found
        best = aviation.best_report(place, metars, now)
        if best and len(found) >= NEARLY_FULL:
            # Nearer stations may have been cut off, and a box that just reaches this one has them.
            metars += _within(place, aviation.km_between(place, best.station))
            return aviation.best_report(place, metars, now)
        if best and (
            aviation.is_own_station(place, best.station)
            or aviation.remoteness(place, best, now) <= km
        ):
            break
    return best


def _within(place: Location, km: float) -> list[Metar]:
    return [
        metar
        for box in aviation.boxes_around(place, max(km, 1))
        for metar in _metars({"bbox": ",".join(map(format_degrees, box))})
    ]


def _metars(query: dict[str, str]) -> list[Metar]:
    request = Request("/metar", query | {"format": "json"})
    return call_service(
        SERVICE, request, lambda reply: parser.metars(_entries(reply)), seconds=SECONDS
    )


def _taf(station_id: str) -> Taf | None:
    request = Request("/taf", {"ids": station_id, "format": "json"})
    return call_service(
        _FORECASTS, request, lambda reply: parser.taf(_entries(reply), station_id), seconds=SECONDS
    )


def _entries(reply: Reply) -> list[Json]:
    ensure_success(reply)
    entries = [] if reply.status == 204 else reply.json()
    if not isinstance(entries, list):
        raise TypeError("the reply is no list")
    return entries
