"""MET Norway: the second source of forecasts, and the source of Norway's warnings."""

import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

import structlog

from tools.weather.domain.coordinates import degrees
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Alert, Alerts, Forecast, Moment, Period
from tools.weather.sources.open_meteo.forecast import reaching_now
from weathermcp.upstream import client
from weathermcp.upstream.errors import Busy, UpstreamError
from weathermcp.upstream.services import Quota, Service, declare
from weathermcp.upstream.transport import Reply, Request

Json = dict[str, Any]

KMH_PER_MS = 3.6
# They allow fewer than 20 in any one second, and that second can straddle two of ours.
QUOTA = Quota("met-norway", "MET Norway", {"second": 9, "day": 0})

_SKIES = {
    "clearsky": "clear",
    "fair": "mainly_clear",
    "partlycloudy": "partly_cloudy",
    "cloudy": "overcast",
    "fog": "fog",
}
# Two of their symbols are spelt with a doubled s: "lightssleet…" and "lightssnow…".
_FALLING = re.compile(r"(light|heavy)?s?(rain|sleet|snow)(showers)?(andthunder)?")
_INSTANT_NAMES = {
    "air_temperature": ("temperature", 1),
    "relative_humidity": ("humidity", 1),
    "cloud_area_fraction": ("cloud_cover", 1),
    "air_pressure_at_sea_level": ("pressure", 1),
    "wind_from_direction": ("wind_direction", 1),
    "wind_speed": ("wind_speed", KMH_PER_MS),
    "wind_speed_of_gust": ("wind_gusts", KMH_PER_MS),
    "ultraviolet_index_clear_sky": ("uv_index", 1),
}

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
            lambda reply: parse_forecast(_document(reply)),
        ),
        probe_every=35,  # By default, just after the last reply has expired.
        quota=lambda: QUOTA,
    )
)


def fetch_forecast(place: Location, stored: Forecast | None) -> Forecast:
    earlier = stored if stored and stored.provider == "met-norway" else None
    if earlier and time.time() < earlier.expires:
        raise Busy("it has nothing newer yet")
    headers = (
        {"If-Modified-Since": earlier.last_modified} if earlier and earlier.last_modified else {}
    )

    def read(reply: Reply) -> Forecast:
        if reply.status == 422:
            raise UpstreamError("it does not cover the place")
        forecast = earlier if earlier and reply.status == 304 else parse_forecast(_document(reply))
        validators = {
            "expires": _expiry(reply.headers),
            "last_modified": reply.headers.get("last-modified", forecast.last_modified),
        }
        return reaching_now(forecast.model_copy(update=validators))

    return client.call(
        SERVICE, Request("/locationforecast/2.0/complete", _point(place), headers), read
    )


def fetch_alerts(place: Location) -> Alerts:
    request = Request("/metalerts/2.0/current.json", _point(place) | {"lang": "en"})
    return client.call(SERVICE, request, lambda reply: parse_alerts(_document(reply)))


def parse_forecast(document: Json) -> Forecast:
    steps = document["properties"]["timeseries"]
    periods = list(_periods(steps))
    begun = [step for step in steps if _instant(step) <= time.time()]
    now = begun[-1] if begun else steps[0]
    period = next((period for period in periods if period.start == _instant(now)), Period(0))
    current = Moment(time=_instant(now), values=_readings(now), condition=period.condition)
    return Forecast(provider="met-norway", periods=periods, current=current)


def parse_alerts(document: Json) -> Alerts:
    alerts = [
        Alert(
            id=properties["id"],
            event=properties.get("eventAwarenessName") or properties["event"],
            severity=properties.get("severity") or "Unknown",
            headline=properties.get("title"),
            area=properties.get("area"),
            description=properties.get("description"),
            instruction=properties.get("instruction"),
            starts=feature["when"]["interval"][0],
            ends=feature["when"]["interval"][1],
        )
        for feature in document["features"]
        if (properties := feature["properties"]).get("status", "Actual") == "Actual"
        and properties.get("type") != "Cancel"
    ]
    return Alerts(provider="met-norway", alerts=alerts)


def condition_of(symbol: str) -> str | None:
    base = symbol.partition("_")[0]
    falling = _FALLING.fullmatch(base)
    if falling is None:
        return _SKIES.get(base)
    strength, kind, showers, thunder = falling.groups()
    if thunder:
        return "heavy_thunderstorm" if strength == "heavy" else "thunderstorm"
    return f"{strength or 'moderate'}_{kind}{'_showers' if showers else ''}"


def _periods(steps: list[Json]) -> Iterator[Period]:
    """Their periods overlap. Take the shortest at each step, and none that has been counted."""
    counted_until = 0
    for step in steps:
        hours = 1 if "next_1_hours" in step["data"] else 6
        block = step["data"].get(f"next_{hours}_hours")
        if block is None or _instant(step) < counted_until:
            continue
        readings, details = _readings(step), block.get("details", {})
        period = Period(
            start=_instant(step),
            hours=hours,
            condition=condition_of(block.get("summary", {}).get("symbol_code", "")),
            temperature=readings.get("temperature"),
            precipitation=details.get("precipitation_amount"),
            precipitation_probability=details.get("probability_of_precipitation"),
            wind_speed=readings.get("wind_speed"),
            wind_gusts=readings.get("wind_gusts"),
            uv_index=readings.get("uv_index"),
            temperature_min=details.get("air_temperature_min"),
            temperature_max=details.get("air_temperature_max"),
        )
        counted_until = period.end
        yield period


def _readings(step: Json) -> dict[str, float]:
    details = step["data"]["instant"]["details"]
    return {
        ours: round(details[theirs] * factor, 2)
        for theirs, (ours, factor) in _INSTANT_NAMES.items()
        if details.get(theirs) is not None
    }


def _instant(step: Json) -> int:
    return int(datetime.fromisoformat(step["time"]).timestamp())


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
