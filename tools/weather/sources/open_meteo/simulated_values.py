"""What the simulator gives for each of Open-Meteo's variables."""

import math
import time
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from tools.weather.domain.aggregates import combined
from tools.weather.domain.clock import DAY, HOUR
from tools.weather.domain.location import zone_at
from tools.weather.domain.variables import Combine
from tools.weather.sources import made_up_weather
from weathermcp.family.simulation import Incoming

OFFSHORE_DEGREES = 0.6
TIDE_SECONDS = 12.42 * HOUR


class Point:
    def __init__(
        self, call: Incoming, zone: str, latitude: float, longitude: float, height: float
    ) -> None:
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise ValueError(f"Latitude must be in range of -90 to 90°. Given: {latitude}.")
        self.latitude, self.longitude, self.height = latitude, longitude, height
        self.hour = made_up_weather.hours_at(call, latitude, longitude, height)
        self.zone = ZoneInfo(zone_at(latitude, longitude) if zone == "auto" else zone)
        # One offset for the whole reply: the zone's at this moment.
        self.offset = int((datetime.now(self.zone).utcoffset() or timedelta()).total_seconds())
        # Hours and days are read with that offset cut to whole hours, but labelled as if not.
        self.whole_offset = int(self.offset / HOUR) * HOUR
        self.model = call.query.get("models", "best_match")
        self.overrides: Mapping[str, float | None] = call.state.get("values", {})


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


def _of_its_hours(combine: Combine, reader: Reader) -> Reader:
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
    return max(0, round(point.height + temperature / made_up_weather.COOLING_PER_METRE, -1))


def _days_of_freezing_level(point: Point) -> float:
    """How far ahead the model has it. Of those in the default blend, only some do."""
    if point.model == "icon_seamless":
        return 7.5
    if point.model == "best_match":
        if point.latitude >= 54.9 and 2 < point.longitude < 32:  # The Nordic countries.
            return -math.inf
        if 49.9 < point.latitude < 61 and -11 < point.longitude < 2:  # The British Isles.
            return 2
    return math.inf


def _spread(point: Point, instant: int) -> float:
    """The members drift apart by a quarter of a degree a day."""
    return round(0.5 + max(0, instant - time.time()) / DAY / 4, 1)


def _sea_level(point: Point, instant: int) -> float:
    return round(1.5 * math.cos(math.tau * instant / TIDE_SECONDS + point.longitude), 2)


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


@lru_cache(256)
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
    "temperature_2m_min": _of_its_hours(min, _at("temperature")),
    "temperature_2m_max": _of_its_hours(max, _at("temperature")),
    "precipitation_sum": _of_its_hours(sum, _hour_before("precipitation")),
    "snowfall_sum": _of_its_hours(sum, _hour_before("snowfall")),
}
ARCHIVE = _PAST_AND_AHEAD | {"soil_temperature_0_to_7cm": _SOIL}
FORECAST: dict[str, Reader] = _PAST_AND_AHEAD | {
    "precipitation_probability": _hour_before("probability"),
    "uv_index": _hour_before("uv_index"),
    "visibility": _at("visibility"),
    "freezing_level_height": _freezing_level,
    "soil_temperature_6cm": _SOIL,
    "is_day": lambda point, instant: int(6 <= (instant / HOUR + point.longitude / 15) % 24 < 18),
}
ENSEMBLE: dict[str, Reader] = {"temperature_2m_spread": _spread}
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
    "sea_level_height_msl": _at_sea(_sea_level),
    "wave_height_max": _of_its_hours(max, _from_wind(0.3, 0.08)),
    "wave_direction_dominant": _at_sea(_at("wind_direction")),
    "wave_period_max": _of_its_hours(max, _from_wind(5, 0.2)),
    "swell_wave_height_max": _of_its_hours(max, _from_wind(0.2, 0.05)),
}
