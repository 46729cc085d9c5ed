"""Open-Meteo's forecast, ensemble, archive, air quality and marine services, oddities included."""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

from tools.weather.domain.clock import DAY, HOUR
from tools.weather.sources.open_meteo import simulated_values as values
from tools.weather.sources.open_meteo.simulated_values import Point, Reader
from weathermcp.family.simulation import Incoming, Response

LIMITS = {"Minutely": (60, 600), "Hourly": (HOUR, 5000), "Daily": (DAY, 10_000)}
MAX_IN_FLIGHT = 5


def forecast(call: Incoming) -> Response:
    return _respond(call, "/forecast", values.FORECAST)


def ensemble(call: Incoming) -> Response:
    return _respond(call, "/ensemble", values.ENSEMBLE)


def archive(call: Incoming) -> Response:
    return _respond(call, "/archive", values.ARCHIVE)


def air_quality(call: Incoming) -> Response:
    return _respond(call, "/air-quality", values.AIR_QUALITY)


def marine(call: Incoming) -> Response:
    return _respond(call, "/marine", values.MARINE)


def error(reason: str, status: int = 400) -> Response:
    return Response({"error": True, "reason": reason}, status)


def _respond(call: Incoming, path: str, variables: Mapping[str, Reader]) -> Response:
    if call.path != path:
        return error("Not Found", 404)
    try:
        latitudes, longitudes = (call.query[name].split(",") for name in ("latitude", "longitude"))
        heights = call.query.get("elevation", ",".join("0" * len(latitudes))).split(",")
        zones = call.query.get("timezone", "GMT").split(",")
        zones *= len(latitudes) if len(zones) == 1 else 1
        points = [
            Point(call, zone, *map(float, position))
            for zone, *position in zip(zones, latitudes, longitudes, heights, strict=True)
        ]
        blocks: dict[str, dict[str, Reader]] = {
            block: {name: variables[name] for name in call.query[block].split(",")}
            for block in ("current", "hourly", "daily")
            if block in call.query
        }
        days = [_days(call.query, point) for point in points]
    except ZoneInfoNotFoundError:
        return error("Invalid timezone")
    except (ValueError, KeyError) as problem:
        return error(f"Cannot initialize from invalid value {problem}")

    weight = len(points) * max(1, sum(map(len, blocks.values())) / 10 * max(1, len(days[0]) / 14))
    if call.enforce_limits and (refusal := _queue_up(call, weight)):
        return refusal
    interval = HOUR if path == "/air-quality" else 900
    documents = [
        _document(point, blocks, midnights, interval)
        for point, midnights in zip(points, days, strict=True)
    ]
    for number, document in enumerate(documents[1:], 1):
        document["location_id"] = number
    return Response(documents if len(documents) > 1 else documents[0])


def _days(query: Mapping[str, str], point: Point) -> range:
    """The instant of each day's first hour."""
    if "start_date" in query:
        first, last = (date.fromisoformat(query[name]) for name in ("start_date", "end_date"))
        if not date(1940, 1, 1) <= first <= last <= datetime.now(UTC).date():
            raise ValueError("start_date or end_date is out of allowed range")
        start = (first - date(1970, 1, 1)).days
        count = (last - first).days + 1
    else:
        past, ahead = int(query.get("past_days", 0)), int(query.get("forecast_days", 7))
        if ahead > 16:
            raise ValueError("forecast_days")
        start, count = int(time.time() + point.whole_offset) // DAY - past, past + ahead
    first_hour = start * DAY - point.whole_offset
    return range(first_hour, first_hour + count * DAY, DAY)


def _label(on_the_clock: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M", time.gmtime(on_the_clock))


def _document(
    point: Point, blocks: Mapping[str, Mapping[str, Reader]], days: range, interval: int
) -> dict[str, Any]:
    now = int(time.time())
    instants = {
        "current": [now - now % HOUR],
        "hourly": range(days.start, days.stop, HOUR),
        "daily": days,
    }
    document: dict[str, Any] = {
        "latitude": point.latitude,
        "longitude": point.longitude,
        "generationtime_ms": 0.5,
        "utc_offset_seconds": point.offset,
        "timezone": point.zone.key,
    }
    if point.height:
        document["elevation"] = point.height
    for block, variables in blocks.items():
        width = len("2026-01-01") if block == "daily" else None
        columns: dict[str, Any] = {
            "time": [_label(at + point.whole_offset)[:width] for at in instants[block]]
        }
        for name, variable in variables.items():
            columns[name] = (
                [point.overrides[name]] * len(instants[block])
                if name in point.overrides
                else [variable(point, at) for at in instants[block]]
            )
        if block == "current":
            columns = {name: column[0] for name, column in columns.items()}
            columns |= {"time": _label(now - now % interval + point.offset), "interval": interval}
            if columns.get("precipitation") and "precipitation" not in point.overrides:
                columns["precipitation"] = round(columns["precipitation"] / 4, 2)
        document[block] = columns
    return document


class _FreeTier:
    def __init__(self) -> None:
        self.used: defaultdict[tuple[str, float], float] = defaultdict(float)
        self.in_flight = threading.Semaphore(MAX_IN_FLIGHT)
        self.running = threading.Lock()
        self.refusals = 0


def _queue_up(call: Incoming, weight: float) -> Response | None:
    """One request runs at a time, five may be in flight, and each period has its limit."""
    tier: _FreeTier = call.state.setdefault("open-meteo", _FreeTier())
    if not tier.in_flight.acquire(blocking=False):
        tier.refusals += 1
        call.delay = 0
        return error("Too many concurrent requests", 429)
    try:
        with tier.running:
            for period, (seconds, limit) in LIMITS.items():
                window = (period, time.time() // seconds)
                if tier.used[window] >= limit:
                    tier.refusals += 1
                    return error(
                        f"{period} API request limit exceeded. Please try again later.", 429
                    )
                tier.used[window] += weight
            call.work()
    finally:
        tier.in_flight.release()
    return None
