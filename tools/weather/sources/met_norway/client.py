"""Asks MET Norway, as its terms allow."""

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

import structlog

from tools.weather.domain.coordinates import degrees
from tools.weather.domain.heights import height_of
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Alerts, Forecast
from tools.weather.sources.met_norway import parser
from tools.weather.sources.met_norway.parser import Json
from weathermcp.datasets.declarations import Source, Wanted
from weathermcp.upstream import client
from weathermcp.upstream.errors import Busy, UpstreamError
from weathermcp.upstream.services import Quota, Service, declare
from weathermcp.upstream.transport import Reply, Request

PROVIDER = "met-norway"
CREDIT = "MET Norway, GeoNames, CC BY 4.0, adapted"
ALERT_COUNTRIES = {"NO", "SJ"}
ALERT_AREAS = {"NO"}  # By ISO code, those whose warnings it gives whole.
ALERT_ZONES = {"Europe/Oslo", "Arctic/Longyearbyen"}

# They allow fewer than 20 in any one second, and that second can straddle two of ours.
QUOTA = Quota("met-norway", "MET Norway", {"second": 9, "day": 0})

log = structlog.get_logger()

SERVICE: Service = declare(
    Service(
        name="met_norway",
        title="MET Norway",
        url_setting="MET_NO_URL",
        simulator="tools.weather.sources.met_norway.simulator.respond",
        probe=lambda: client.call(
            SERVICE,
            Request("/locationforecast/2.0/compact", {"lat": 60, "lon": 11}),
            lambda reply: parser.forecast(_document(reply)),
        ),
        probe_every=35,  # By default, just after the last reply has expired.
        quota=lambda: QUOTA,
    )
)


def fetch_forecast(wanted: Wanted[Location, Forecast]) -> Forecast:
    place, earlier = wanted.subject, wanted.earlier
    if earlier and time.time() < earlier.expires:
        raise Busy("it has nothing newer yet")
    headers = (
        {"If-Modified-Since": earlier.last_modified} if earlier and earlier.last_modified else {}
    )

    def read(reply: Reply) -> Forecast:
        if reply.status == 422:
            raise UpstreamError("it does not cover the place")
        forecast = earlier if earlier and reply.status == 304 else parser.forecast(_document(reply))
        validators = {
            "expires": _expiry(reply.headers),
            "last_modified": reply.headers.get("last-modified", forecast.last_modified),
        }
        return forecast.model_copy(update=validators).reaching_now()

    height = height_of(place)
    params = _point(place) | ({} if height is None else {"altitude": str(height)})
    return client.call(SERVICE, Request("/locationforecast/2.0/complete", params, headers), read)


def fetch_alerts(wanted: Wanted[Location, Alerts]) -> Alerts:
    """With a variant, for all of Norway."""
    where = {} if wanted.variant else _point(wanted.subject)
    request = Request("/metalerts/2.0/current.json", where | {"lang": "en"})
    return client.call(SERVICE, request, lambda reply: parser.alerts(_document(reply)))


def has_alerts_for(place: Location) -> bool:
    """For a point abroad it gives an empty list, which would look like an all-clear."""
    if place.country_code:
        return place.country_code in ALERT_COUNTRIES
    return place.timezone in ALERT_ZONES


FORECAST_SOURCE = Source(PROVIDER, CREDIT, fetch_forecast)
ALERTS_SOURCE = Source(PROVIDER, CREDIT, fetch_alerts, covers=has_alerts_for)


def _point(place: Location) -> dict[str, str]:
    return {"lat": degrees(place.latitude), "lon": degrees(place.longitude)}


def _document(reply: Reply) -> Json:
    client.ensure_success(reply)
    if reply.status == 203:
        log.warning("MET Norway has marked this version of its API as beta or deprecated")
    document: Json = reply.json()
    return document


def _expiry(headers: Mapping[str, str]) -> float:
    try:
        return parsedate_to_datetime(headers["expires"]).timestamp()
    except (KeyError, ValueError):
        return 0
