"""Simulates MET Norway's Locationforecast, Nowcast and MetAlerts."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import formatdate
from typing import Any

from tools.weather.domain.aggregates import combined
from tools.weather.domain.clock import HOUR
from tools.weather.sources import simulated_weather
from weathermcp.family.simulation import Incoming, Response

HOURLY_STEPS = 57
DAYS = 9
EXPIRES_SECONDS = 32 * 60
ALERTS_EXPIRE_SECONDS = 5 * 60  # A guess: no recorded reply has an Expires header.
RADAR_STEPS, RADAR_SECONDS = 23, 5 * 60
MAX_PER_SECOND = 20
SYMBOLS = {
    **{0: "clearsky_day", 1: "fair_day", 2: "partlycloudy_day", 3: "cloudy", 45: "fog"},
    **{61: "lightrain", 63: "rain", 65: "heavyrain", 71: "lightsnow", 73: "snow", 75: "heavysnow"},
    **{80: "lightrainshowers_day", 95: "rainandthunder"},
}


def respond(call: Incoming) -> Response:
    texts = call.query.get("lat", "62"), call.query.get("lon", "10")  # Warnings need no point.
    is_too_precise = any(len(text.partition(".")[2]) > 4 for text in texts)
    if is_too_precise or call.headers.get("User-Agent", "python").startswith("python"):
        return Response(b"<html><h1>403 Forbidden</h1></html>", 403)
    if call.enforce_limits:
        seen = call.state.setdefault("met-norway", Counter())
        seen[second := int(time.time())] += 1
        if seen[second] > MAX_PER_SECOND:
            return Response(b"<html><h1>429 Too Many Requests</h1></html>", 429)

    if call.path == "/nowcast/2.0/complete":
        return _nowcast(call, *map(float, texts))
    hour = simulated_weather.hours_at(
        call, float(texts[0]), float(texts[1]), float(call.query.get("altitude", 0))
    )
    this_hour = simulated_weather.this_hour()
    is_for_alerts = call.path == "/metalerts/2.0/current.json"
    if not (is_for_alerts or call.path.startswith("/locationforecast/2.0/")):
        return Response(b"<html><h1>404 Not Found</h1></html>", 404)
    lasts = ALERTS_EXPIRE_SECONDS if is_for_alerts else EXPIRES_SECONDS
    headers = {
        "Last-Modified": formatdate(this_hour, usegmt=True),
        "Expires": formatdate(time.time() + lasts, usegmt=True),
    }
    if call.headers.get("If-Modified-Since") == headers["Last-Modified"]:
        return Response(b"", 304, headers)
    if is_for_alerts:
        is_windy = simulated_weather.wind_level(call, float(texts[0]), float(texts[1]))
        features = [_wind_warning(this_hour)] if is_windy else []
        return Response({"type": "FeatureCollection", "features": features}, 200, headers)
    geometry = {"type": "Point", "coordinates": [float(texts[1]), float(texts[0]), 0]}
    properties = {"meta": {"updated_at": _iso(this_hour)}, "timeseries": _steps(hour, this_hour)}
    return Response(
        {"type": "Feature", "geometry": geometry, "properties": properties}, 200, headers
    )


def _nowcast(call: Incoming, latitude: float, longitude: float) -> Response:
    """A test can set `state["radar_coverage"]`, and the image's age in `state["radar_delay"]`."""
    if not (52 < latitude < 73 and 1 < longitude < 42):
        return Response(b"The location is outside the area of this product.", 422)
    now = int(time.time())
    image = (now - call.state.get("radar_delay", 0)) // RADAR_SECONDS * RADAR_SECONDS
    headers = {
        "Last-Modified": formatdate(image, usegmt=True),
        "Expires": formatdate(now - now % RADAR_SECONDS + RADAR_SECONDS, usegmt=True),  # A guess.
    }
    if call.headers.get("If-Modified-Since") == headers["Last-Modified"]:
        return Response(b"", 304, headers)
    coverage = call.state.get("radar_coverage", "ok")
    rate = simulated_weather.rates_at(call, latitude, longitude)
    steps = []
    for instant in range(image, image + RADAR_STEPS * RADAR_SECONDS, RADAR_SECONDS):
        details = _known({"precipitation_rate": rate(instant) if coverage == "ok" else None})
        steps.append({"time": _iso(instant), "data": {"instant": {"details": details}}})
    meta = {"updated_at": _iso(image), "radar_coverage": coverage}
    properties = {"meta": meta, "timeseries": steps}
    return Response({"type": "Feature", "properties": properties}, 200, headers)


def _steps(hour: Callable[[int], simulated_weather.Hour], first: int) -> list[dict[str, Any]]:
    six_hourly_from = -(-(first + HOURLY_STEPS * HOUR) // (6 * HOUR)) * 6 * HOUR
    instants = [
        *range(first, six_hourly_from, HOUR),
        *range(six_hourly_from, first + DAYS * 24 * HOUR, 6 * HOUR),
    ]
    steps = []
    for instant in instants:
        now = hour(instant)
        details = {
            "air_temperature": now.temperature,
            "air_pressure_at_sea_level": now.pressure,
            "cloud_area_fraction": now.cloud_cover,
            "dew_point_temperature": now.dew_point,
            "relative_humidity": now.humidity,
            "wind_from_direction": now.wind_direction,
            "wind_speed": now.wind_speed and round(now.wind_speed / 3.6, 1),
        }
        data = {"instant": {"details": _known(details)}}
        if instant < six_hourly_from:
            data["next_1_hours"] = _period([now])
        if instant != instants[-1]:
            data["next_6_hours"] = _period([hour(instant + HOUR * ahead) for ahead in range(6)])
        steps.append({"time": _iso(instant), "data": data})
    return steps


def _period(hours: list[simulated_weather.Hour]) -> dict[str, Any]:
    amount = combined(sum, (hour.precipitation for hour in hours))
    details = {"precipitation_amount": amount and round(amount, 1)}
    if len(hours) > 1:
        details["air_temperature_min"] = combined(min, (hour.temperature for hour in hours))
        details["air_temperature_max"] = combined(max, (hour.temperature for hour in hours))
    symbol = SYMBOLS.get(max(hour.code or 0 for hour in hours), "cloudy")
    return {"summary": {"symbol_code": symbol}, "details": _known(details)}


def _wind_warning(this_hour: int) -> dict[str, Any]:
    properties = {
        "id": f"2.49.0.1.578.0.{this_hour}",
        "event": "wind",
        "eventAwarenessName": "Strong wind gusts",
        "description": "Simulated: strong gusts are expected.",
        "instruction": "Secure loose objects.",
        "severity": "Moderate",
        "awareness_level": "2; yellow; Moderate",
        "status": "Actual",
        "type": "Alert",
    }
    interval = [_iso(this_hour), _iso(this_hour + simulated_weather.WARNING_HOURS * HOUR)]
    return {"type": "Feature", "properties": properties, "when": {"interval": interval}}


def _known(details: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in details.items() if value is not None}


def _iso(instant: int) -> str:
    return f"{datetime.fromtimestamp(instant, UTC):%Y-%m-%dT%H:%M:%SZ}"
