"""Asks MET Norway, as its terms allow."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TypeVar

import structlog

from tools.weather.domain.alerts import Alerts
from tools.weather.domain.location import Location, country_code_of, format_degrees, height_of
from tools.weather.domain.readings import Expiring, Forecast
from tools.weather.sources.met_norway import parser
from tools.weather.sources.met_norway.parser import Json
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import (
    Busy,
    Quota,
    Rejected,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

E = TypeVar("E", bound=Expiring)

PROVIDER = "met-norway"
CREDIT = "MET Norway, GeoNames, CC BY 4.0, adapted"
ALERT_COUNTRIES = {"NO", "SJ"}
ALERT_AREAS = {"NO"}  # By ISO code, those whose warnings it gives whole.
NORWEGIAN = {"no", "nb", "nn"}

# They allow fewer than 20 in any one second, and that second can straddle two of ours.
QUOTA = Quota("met-norway", "MET Norway", {"second": 9, "day": 0})

log = structlog.get_logger()

SERVICE: Service = declare(
    Service(
        name="met_norway",
        title="MET Norway",
        serves=("forecasts", "warnings in Norway"),
        url_setting="MET_NO_URL",
        simulator="tools.weather.sources.met_norway.simulator.respond",
        probe=lambda: call_service(
            SERVICE,
            Request("/locationforecast/2.0/compact", {"lat": 60, "lon": 11}),
            lambda reply: parser.forecast(_document(reply)),
        ),
        probe_every=35,  # By default, just after the last reply has expired.
        quota=lambda: QUOTA,
    )
)
_ALERTS = replace(SERVICE, part="/metalerts")  # When they fail, forecasts are still asked for.


def fetch_forecast(wanted: Wanted[Location, Forecast]) -> Forecast:
    place, earlier = wanted.subject, wanted.earlier
    if earlier and time.time() < earlier.expires:
        raise Busy("it has nothing newer yet")

    def read(reply: Reply) -> Forecast:
        if reply.status == 422:
            raise Rejected("it does not cover the place")
        return _read_if_modified(reply, earlier, parser.forecast).reaching_now()

    # Its own terrain is coarse, so it asks to be told the height wherever that is known.
    height = next(
        (each for each in (height_of(place), place.elevation_m) if each is not None), None
    )
    params = _point(place) | ({} if height is None else {"altitude": str(height)})
    request = Request("/locationforecast/2.0/complete", params, _if_modified(earlier))
    return call_service(SERVICE, request, read)


def fetch_alerts(wanted: Wanted[Location, Alerts], language: str = "en") -> Alerts:
    """With a variant, for all of Norway. The cache serves them until they expire."""
    where, earlier = {} if wanted.variant else _point(wanted.subject), wanted.earlier
    params = where | {"lang": language}
    request = Request("/metalerts/2.0/current.json", params, _if_modified(earlier))
    read = partial(_read_if_modified, earlier=earlier, parse=parser.alerts)
    return call_service(_ALERTS, request, read, priority=wanted.priority)


def has_alerts_for(place: Location) -> bool:
    """For a point abroad it gives an empty list, which would look like an all-clear."""
    return country_code_of(place) in ALERT_COUNTRIES


FORECAST_SOURCE = Source(PROVIDER, CREDIT, fetch_forecast)
ALERTS_SOURCE = Source(PROVIDER, CREDIT, fetch_alerts, covers=has_alerts_for)
NORWEGIAN_ALERTS_SOURCE = replace(ALERTS_SOURCE, fetch=partial(fetch_alerts, language="no"))


def _point(place: Location) -> dict[str, str]:
    return {"lat": format_degrees(place.latitude), "lon": format_degrees(place.longitude)}


def _if_modified(earlier: Expiring | None) -> dict[str, str]:
    return {"If-Modified-Since": earlier.last_modified} if earlier and earlier.last_modified else {}


def _read_if_modified(reply: Reply, earlier: E | None, parse: Callable[[Json], E]) -> E:
    readings = earlier if earlier and reply.status == 304 else parse(_document(reply))
    validators = {
        "expires": _expiry(reply.headers),
        "last_modified": reply.headers.get("last-modified", readings.last_modified),
    }
    return readings.model_copy(update=validators)


def _document(reply: Reply) -> Json:
    ensure_success(reply)
    if reply.status == 203:
        log.warning("MET Norway has marked this version of its API as beta or deprecated")
    document: Json = reply.json()
    return document


def _expiry(headers: Mapping[str, str]) -> float:
    try:
        return parsedate_to_datetime(headers["expires"]).timestamp()
    except (KeyError, ValueError):
        return 0
