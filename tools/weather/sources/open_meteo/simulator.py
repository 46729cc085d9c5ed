"""Simulates Open-Meteo's five weather services, with the quirks of the real ones."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tools.weather.domain.aggregates import combined
from tools.weather.domain.clock import DAY, HOUR, local
from tools.weather.domain.location import zone_at
from tools.weather.domain.variables import ALWAYS, EXTRA, PAST, Combine
from tools.weather.sources import simulated_weather
from tools.weather.sources.open_meteo import parser
from tools.weather.sources.open_meteo.archive import VARIABLE_NAMES as ARCHIVE_NAMES
from tools.weather.sources.open_meteo.client import PROBED_POINT
from weathermcp.family.simulation import Incoming, Limiter, Response

LIMITS = {"Minutely": (60, 600), "Hourly": (HOUR, 5000), "Daily": (DAY, 10_000)}
MAX_IN_FLIGHT = 5

QUARTER_HOUR = 900
PLACEHOLDER = 10.0
OFFSHORE_DEGREES = 0.6
TIDE_SECONDS = 12.42 * HOUR

_HOURS = [f"T{hour:02}:00" for hour in range(24)]


class Point:
    """One requested location, with its simulated weather and its UTC offset."""

    def __init__(
        self, call: Incoming, zone: str, latitude: float, longitude: float, height: float
    ) -> None:
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise ValueError(f"Latitude must be in range of -90 to 90°. Given: {latitude}.")
        self.latitude, self.longitude, self.height = latitude, longitude, height
        self.hour = simulated_weather.hours_at(call, latitude, longitude, height)
        self.rate = simulated_weather.rates_at(call, latitude, longitude)
        self.quarter_hours = int(call.query.get("forecast_minutely_15", 0))
        self.zone = ZoneInfo(zone_at(latitude, longitude) if zone == "auto" else zone)
        # Open-Meteo uses the zone's present offset for the whole reply.
        self.offset = int((datetime.now(self.zone).utcoffset() or timedelta()).total_seconds())
        # It picks hours and days with the offset cut to whole hours, but reports the full offset.
        self.whole_offset = int(self.offset / HOUR) * HOUR
        self.model = call.query.get("models", "best_match")
        self.overrides: Mapping[str, float | None] = call.state.get("values", {})


Reader = Callable[[Point, int], float | None]


def _at(name: str) -> Reader:
    return lambda point, instant: getattr(point.hour(instant), name)


def _hour_before(name: str) -> Reader:
    return lambda point, instant: getattr(point.hour(instant - HOUR), name)


def _code(point: Point, instant: int) -> float | None:
    """The weather code. One for rain or snow goes with the amount of the hour before."""
    before, now = point.hour(instant - HOUR), point.hour(instant)
    if before.precipitation:
        return before.code
    return 3 if now.precipitation else now.code


def _quarter_hour_before(point: Point, instant: int) -> float | None:
    rate = point.rate(instant - QUARTER_HOUR)
    return rate and round(rate / 4, 2)


def _daily(combine: Combine, reader: Reader) -> Reader:
    """Make a daily value by combining a day's 24 hourly values."""

    def of_day(point: Point, midnight: int) -> float | None:
        hours = range(midnight, midnight + DAY, HOUR)
        value = combined(combine, (reader(point, instant) for instant in hours))
        return None if value is None else round(value, 2)

    return of_day


def _derived(reader: Reader, formula: Callable[[float], float]) -> Reader:
    def value(point: Point, instant: int) -> float | None:
        base = reader(point, instant)
        return None if base is None else round(formula(base), 2)

    return value


def _freezing_level(point: Point, instant: int) -> float | None:
    temperature = point.hour(instant).temperature
    if temperature is None or instant > time.time() + _days_of_freezing_level(point) * DAY:
        return None
    return max(0, round(point.height + temperature / simulated_weather.COOLING_PER_METRE, -1))


def _days_of_freezing_level(point: Point) -> float:
    """How many days ahead the model has the freezing level. Some regional models lack it."""
    if point.model == "icon_seamless":
        return 7.5
    if point.model == "best_match":
        if point.latitude >= 54.9 and 2 < point.longitude < 32:  # The Nordic countries.
            return -math.inf
        if 49.9 < point.latitude < 61 and -11 < point.longitude < 2:  # The British Isles.
            return 2
    return math.inf


def _spread(point: Point, instant: int) -> float:
    """The ensemble's spread, which grows by a quarter of a degree a day."""
    return round(0.5 + max(0, instant - time.time()) / DAY / 4, 1)


def _sea_level(point: Point, instant: int) -> float:
    return round(1.5 * math.cos(math.tau * instant / TIDE_SECONDS + point.longitude), 2)


def _pollutant(calm: float) -> Reader:
    """Make a pollutant whose level rises as the wind drops."""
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


@lru_cache(256)
def _is_by_the_sea(latitude: float, longitude: float) -> bool:
    """Whether a point nearby is on the high seas, where the time zones are named Etc."""
    if (latitude, longitude) == PROBED_POINT:  # Spares an idle demo the 30 MB of the zones' map.
        return True
    steps = (-OFFSHORE_DEGREES, 0, OFFSHORE_DEGREES)
    return any(
        zone_at(
            max(-90, min(90, latitude + north)), (longitude + east + 180) % 360 - 180
        ).startswith("Etc/")
        for north in steps
        for east in steps
    )


def _placeholders(names: parser.Names) -> dict[str, Reader]:
    """Give every variable a constant, so that a new one works before it has a formula here."""
    return dict.fromkeys(names, lambda point, instant: PLACEHOLDER)


_SOIL = _derived(_at("temperature"), lambda air: round(4 + 0.7 * air, 1))
_PAST_AND_AHEAD: dict[str, Reader] = {
    "temperature_2m": _at("temperature"),
    "apparent_temperature": _at("apparent_temperature"),
    "weather_code": _code,
    "precipitation": _hour_before("precipitation"),
    "snowfall": _hour_before("snowfall"),
    "wind_speed_10m": _at("wind_speed"),
    "wind_gusts_10m": _hour_before("gusts"),
    "wind_direction_10m": _at("wind_direction"),
    "relative_humidity_2m": _at("humidity"),
    "dew_point_2m": _at("dew_point"),
    "cloud_cover": _at("cloud_cover"),
    "pressure_msl": _at("pressure"),
    "snow_depth": _at("snow_depth"),
    "sunshine_duration": _hour_before("sunshine"),
    "shortwave_radiation": _hour_before("radiation"),
    "et0_fao_evapotranspiration": _derived(_hour_before("radiation"), lambda watts: watts / 1500),
    # Only earlier releases ask for these, when tests/releases pins their data.
    "temperature_2m_min": _daily(min, _at("temperature")),
    "temperature_2m_max": _daily(max, _at("temperature")),
    "precipitation_sum": _daily(sum, _hour_before("precipitation")),
    "snowfall_sum": _daily(sum, _hour_before("snowfall")),
}
ARCHIVE = {
    **_placeholders(parser.names(PAST | EXTRA, ARCHIVE_NAMES)),
    **_PAST_AND_AHEAD,
    "soil_temperature_0_to_7cm": _SOIL,
}
FORECAST: dict[str, Reader] = {
    **_placeholders(parser.names(ALWAYS | EXTRA)),
    **_PAST_AND_AHEAD,
    "precipitation_probability": _hour_before("probability"),
    "uv_index": _hour_before("uv_index"),
    "visibility": _at("visibility"),
    "freezing_level_height": _freezing_level,
    "soil_temperature_6cm": _SOIL,
    "is_day": lambda point, instant: int(6 <= (instant / HOUR + point.longitude / 15) % 24 < 18),
}
MINUTELY_15: dict[str, Reader] = {"precipitation": _quarter_hour_before}
ENSEMBLE: dict[str, Reader] = {"temperature_2m_spread": _spread}
AIR_QUALITY: dict[str, Reader] = {
    "us_aqi": _pollutant(55),
    "european_aqi": _pollutant(32),
    "pm2_5": _pollutant(12),
    "pm10": _pollutant(20),
    "ozone": _pollutant(60),
    "nitrogen_dioxide": _pollutant(18),
    "sulphur_dioxide": _pollutant(3),
    "carbon_monoxide": _pollutant(210),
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
    "sea_level_height_msl": _at_sea(_sea_level),
    "wave_height_max": _daily(max, _from_wind(0.3, 0.08)),
    "wave_direction_dominant": _at_sea(_at("wind_direction")),
    "wave_period_max": _daily(max, _from_wind(5, 0.2)),
    "swell_wave_height_max": _daily(max, _from_wind(0.2, 0.05)),
}


def forecast(call: Incoming) -> Response:
    return _respond(call, "/forecast", FORECAST)


def ensemble(call: Incoming) -> Response:
    return _respond(call, "/ensemble", ENSEMBLE)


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
        if "minutely_15" in call.query:
            blocks["minutely_15"] = {
                name: MINUTELY_15[name] for name in call.query["minutely_15"].split(",")
            }
        days = [_days(call.query, point, number) for number, point in enumerate(points)]
    except ZoneInfoNotFoundError:
        return error("Invalid timezone")
    except (ValueError, KeyError) as problem:
        return error(f"Cannot initialize from invalid value {problem}")

    weight = sum(
        max(1, sum(map(len, blocks.values())) / 10 * max(1, len(own) / 14)) for own in days
    )
    if call.enforce_limits and (refusal := _enforce_limits(call, weight)):
        return refusal
    interval = HOUR if path == "/air-quality" else QUARTER_HOUR
    documents = [
        _document(point, blocks, midnights, interval)
        for point, midnights in zip(points, days, strict=True)
    ]
    for number, document in enumerate(documents[1:], 1):
        document["location_id"] = number
    return Response(documents if len(documents) > 1 else documents[0])


def _days(query: Mapping[str, str], point: Point, number: int) -> range:
    """The instant at which each requested day begins. Each point can have dates of its own."""
    if "start_date" in query:
        listed = (query[name].split(",") for name in ("start_date", "end_date"))
        first, last = (date.fromisoformat(each[number % len(each)]) for each in listed)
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


def _quarter_hours(point: Point, first: int) -> range:
    return range(first, first + point.quarter_hours * QUARTER_HOUR, QUARTER_HOUR)


def _labels(block: str, point: Point, days: range, latest: int) -> list[str]:
    """The local time of each of a block's values. `latest` is the instant of the current one."""
    if block in ("current", "minutely_15"):
        instants = [latest] if block == "current" else _quarter_hours(point, latest)
        return [f"{local(each + point.offset, UTC):%Y-%m-%dT%H:%M}" for each in instants]
    dates = [local(day + point.whole_offset, UTC).date().isoformat() for day in days]
    return dates if block == "daily" else [day + hour for day in dates for hour in _HOURS]


def _document(
    point: Point, blocks: Mapping[str, Mapping[str, Reader]], days: range, interval: int
) -> dict[str, Any]:
    now = int(time.time())
    instants = {
        "current": [now - now % HOUR],
        "minutely_15": _quarter_hours(point, now - now % interval),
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
        columns: dict[str, Any] = {"time": _labels(block, point, days, now - now % interval)}
        for name, variable in variables.items():
            columns[name] = (
                [point.overrides[name]] * len(instants[block])
                if name in point.overrides
                else [variable(point, at) for at in instants[block]]
            )
        if block == "current":
            columns = {name: column[0] for name, column in columns.items()}
            columns["interval"] = interval
            if columns.get("precipitation") and "precipitation" not in point.overrides:
                columns["precipitation"] = round(columns["precipitation"] / 4, 2)
        document[block] = columns
    return document


class _FreeTier:
    def __init__(self) -> None:
        self.used: defaultdict[tuple[str, float], float] = defaultdict(float)
        self.in_flight = Limiter(MAX_IN_FLIGHT)
        self.running = threading.Lock()
        self.refusals = 0


def _enforce_limits(call: Incoming, weight: float) -> Response | None:
    """Apply the free tier's limits, and return the 429 reply if one is exceeded.

    One request runs at a time, five may be in flight, and each period has a limit on calls.
    """
    tier: _FreeTier = call.state.setdefault("open-meteo", _FreeTier())
    if not tier.in_flight.acquire():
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
