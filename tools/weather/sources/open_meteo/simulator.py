"""Open-Meteo's forecast, archive, air quality and marine services, oddities included."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

from tools.weather.domain.coordinates import zone_at
from tools.weather.domain.totals import combined
from tools.weather.domain.variables import Combine
from tools.weather.sources import made_up_weather
from weathermcp.simulation.host import Incoming, Response

HOUR, DAY = 3600, 86_400
LIMITS = {"Minutely": (60, 600), "Hourly": (HOUR, 5000), "Daily": (DAY, 10_000)}
MAX_IN_FLIGHT = 5
OFFSHORE_DEGREES = 0.6


class Point:
    def __init__(self, call: Incoming, latitude: float, longitude: float) -> None:
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise ValueError(f"Latitude must be in range of -90 to 90°. Given: {latitude}.")
        self.latitude, self.longitude = latitude, longitude
        self.hour = made_up_weather.hours_at(call, latitude, longitude)
        asked = call.query.get("timezone", "GMT")
        self.zone = ZoneInfo(zone_at(latitude, longitude) if asked == "auto" else asked)
        # One offset for the whole reply: the zone's at this moment.
        self.offset = int((datetime.now(self.zone).utcoffset() or timedelta()).total_seconds())
        self.overrides: Mapping[str, float | None] = call.state.get("values", {})

    def label(self, instant: int) -> str:
        return time.strftime("%Y-%m-%dT%H:%M", time.gmtime(instant + self.offset))


Reader = Callable[[Point, int], float | None]


def _at(name: str) -> Reader:
    return lambda point, instant: getattr(point.hour(instant), name)


def _hour_before(name: str) -> Reader:
    return lambda point, instant: getattr(point.hour(instant - HOUR), name)


def _code(point: Point, instant: int) -> float | None:
    """A code for rain or snow is stamped with the amount that it comes from."""
    before, now = point.hour(instant - HOUR), point.hour(instant)
    if before.precipitation:
        return before.code
    return 3 if now.precipitation else now.code


def _of_its_hours(combine: Combine, name: str, shift: int = 0) -> Reader:
    def of_day(point: Point, midnight: int) -> float | None:
        hours = map(point.hour, range(midnight + shift, midnight + shift + DAY, HOUR))
        value = combined(combine, map(attrgetter(name), hours))
        return None if value is None else round(value, 2)

    return of_day


def _haze(calm: float) -> Reader:
    """Worse in still air."""
    return lambda point, instant: round(calm * 20 / (6 + (point.hour(instant).wind_speed or 0)))


def _pollen(point: Point, instant: int) -> float | None:
    is_europe = point.zone.key.startswith("Europe/")
    return round(max(0, (point.hour(instant).temperature or 0) - 10), 1) if is_europe else None


def _at_sea(variable: Reader) -> Reader:
    def value(point: Point, instant: int) -> float | None:
        return variable(point, instant) if _is_by_the_sea(point.latitude, point.longitude) else None

    return value


def _from_wind(base: float, per_kmh: float) -> Reader:
    return _at_sea(lambda point, at: round(base + per_kmh * (point.hour(at).wind_speed or 0), 2))


def _at_its_windiest(reader: Reader) -> Reader:
    """The sea is made up from the wind, so a day's highest waves come in its windiest hour."""

    def of_day(point: Point, midnight: int) -> float | None:
        return combined(max, (reader(point, at) for at in range(midnight, midnight + DAY, HOUR)))

    return of_day


def _is_by_the_sea(latitude: float, longitude: float) -> bool:
    """The time zone map is the only map at hand. On the high seas its zones are Etc ones."""
    steps = (-OFFSHORE_DEGREES, 0, OFFSHORE_DEGREES)
    return any(
        zone_at(
            max(-90, min(90, latitude + north)), (longitude + east + 180) % 360 - 180
        ).startswith("Etc/")
        for north in steps
        for east in steps
    )


ARCHIVE: dict[str, Reader] = {
    "temperature_2m": _at("temperature"),
    "apparent_temperature": _at("apparent_temperature"),
    "weather_code": _code,
    "precipitation": _hour_before("precipitation"),
    "snowfall": _hour_before("snowfall"),
    "wind_speed_10m": _at("wind_speed"),
    "wind_gusts_10m": _hour_before("gusts"),
    "temperature_2m_min": _of_its_hours(min, "temperature"),
    "temperature_2m_max": _of_its_hours(max, "temperature"),
    "precipitation_sum": _of_its_hours(sum, "precipitation", -HOUR),
    "snowfall_sum": _of_its_hours(sum, "snowfall", -HOUR),
}
FORECAST: dict[str, Reader] = ARCHIVE | {
    "precipitation_probability": _hour_before("probability"),
    "uv_index": _at("uv_index"),
    "relative_humidity_2m": _at("humidity"),
    "cloud_cover": _at("cloud_cover"),
    "pressure_msl": _at("pressure"),
    "wind_direction_10m": _at("wind_direction"),
    "is_day": lambda point, instant: int(6 <= (instant / HOUR + point.longitude / 15) % 24 < 18),
}
AIR_QUALITY: dict[str, Reader] = {
    "us_aqi": _haze(55),
    "european_aqi": _haze(32),
    "pm2_5": _haze(12),
    "pm10": _haze(20),
    "ozone": _haze(60),
    "nitrogen_dioxide": _haze(18),
    "sulphur_dioxide": _haze(3),
    "carbon_monoxide": _haze(210),
    **{
        f"{plant}_pollen": _pollen
        for plant in ("alder", "birch", "grass", "mugwort", "olive", "ragweed")
    },
}
MARINE: dict[str, Reader] = {
    "wave_height": _from_wind(0.3, 0.08),
    "wave_direction": _at_sea(_at("wind_direction")),
    "wave_period": _from_wind(5, 0.2),
    "swell_wave_height": _from_wind(0.2, 0.05),
    "swell_wave_direction": _at_sea(_at("wind_direction")),
    "swell_wave_period": _from_wind(8, 0.2),
    "sea_surface_temperature": _at_sea(lambda point, _: round(29 - point.latitude**2 / 165, 1)),
    "wave_height_max": _at_its_windiest(_from_wind(0.3, 0.08)),
    "wave_direction_dominant": _at_sea(_at("wind_direction")),
    "wave_period_max": _at_its_windiest(_from_wind(5, 0.2)),
    "swell_wave_height_max": _at_its_windiest(_from_wind(0.2, 0.05)),
}


def forecast(call: Incoming) -> Response:
    return _respond(call, "/forecast", FORECAST)


def archive(call: Incoming) -> Response:
    return _respond(call, "/archive", ARCHIVE)


def air_quality(call: Incoming) -> Response:
    return _respond(call, "/air-quality", AIR_QUALITY)


def marine(call: Incoming) -> Response:
    return _respond(call, "/marine", MARINE)


def error(reason: str, status: int = 400) -> Response:
    return Response({"error": True, "reason": reason}, status)


def _respond(call: Incoming, path: str, variables: Mapping[str, Reader]) -> Response:
    if call.path != path:
        return error("Not Found", 404)
    try:
        pairs = zip(
            *(call.query[name].split(",") for name in ("latitude", "longitude")), strict=True
        )
        points = [Point(call, float(latitude), float(longitude)) for latitude, longitude in pairs]
        blocks: dict[str, dict[str, Reader]] = {
            block: {name: variables[name] for name in call.query[block].split(",")}
            for block in ("current", "hourly", "daily")
            if block in call.query
        }
        days = [_days(call.query, point) for point in points]
    except (ValueError, KeyError) as problem:
        return error(f"Cannot initialize from invalid value {problem}")

    weight = len(points) * max(1, sum(map(len, blocks.values())) / 10 * max(1, len(days[0]) / 14))
    if call.enforce_limits and (refusal := _queue_up(call, weight)):
        return refusal
    documents = [
        _document(point, blocks, midnights) for point, midnights in zip(points, days, strict=True)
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
        start, count = int(time.time() + point.offset) // DAY - past, past + ahead
    return range(start * DAY - point.offset, (start + count) * DAY - point.offset, DAY)


def _document(
    point: Point, blocks: Mapping[str, Mapping[str, Reader]], days: range
) -> dict[str, Any]:
    now = int(time.time())
    instants = {
        "current": [now - (now + point.offset) % HOUR],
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
    for block, variables in blocks.items():
        width = len("2026-01-01") if block == "daily" else None
        columns: dict[str, Any] = {"time": [point.label(at)[:width] for at in instants[block]]}
        for name, variable in variables.items():
            columns[name] = (
                [point.overrides[name]] * len(instants[block])
                if name in point.overrides
                else [variable(point, at) for at in instants[block]]
            )
        if block == "current":
            columns = {name: values[0] for name, values in columns.items()}
            columns |= {"time": point.label(now - now % 900), "interval": 900}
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
