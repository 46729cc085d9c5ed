"""The weather that all the simulators share: plausible, smooth, and fixed for a place and hour."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple

from tools.weather.domain.alerts import Level
from tools.weather.domain.clock import DAY, HOUR
from weathermcp.family.simulation import Incoming

YEAR = 365.2425 * DAY
COARSE_SECONDS = 6 * HOUR
COOLING_PER_METRE = 0.0065
YELLOW_KMH, ORANGE_KMH = 38, 42
WARNING_HOURS = 6  # How long a simulated warning lasts.


class Hour(NamedTuple):
    """The weather of one hour. Amounts and gusts cover the whole hour, and the rest its start."""

    temperature: float | None = 10.0
    apparent_temperature: float | None = 8.0
    code: int | None = 0
    precipitation: float | None = 0.0
    probability: float | None = 0
    snowfall: float | None = 0.0
    wind_speed: float | None = 18.0
    gusts: float | None = 36.0
    uv_index: float | None = 0.0
    humidity: float | None = 70
    cloud_cover: float | None = 0
    pressure: float | None = 1013.0
    wind_direction: float | None = 270
    sunshine: float | None = 0.0  # In seconds.
    radiation: float | None = 0.0
    visibility: float | None = 24_000.0
    snow_depth: float | None = 0.0

    @property
    def dew_point(self) -> float | None:
        if self.temperature is None or self.humidity is None:
            return None
        return round(self.temperature - (100 - self.humidity) / 5, 1)

    def at_height(self, metres: float) -> "Hour":
        """The same hour above the simulated ground, which is at sea level. Only the air cools."""
        temperature, apparent = (
            each if each is None else round(each - COOLING_PER_METRE * metres, 1)
            for each in (self.temperature, self.apparent_temperature)
        )
        return self._replace(temperature=temperature, apparent_temperature=apparent)


def hours_at(
    call: Incoming, latitude: float, longitude: float, height: float = 0
) -> Callable[[int], Hour]:
    """Return a function that gives the weather at a point for any instant.

    A test can replace the weather by putting a function of latitude, longitude and instant in
    `state["sky"]`.
    """
    low_down = partial(call.state.get("sky", hour), latitude, longitude)
    hours = cache((lambda instant: low_down(instant).at_height(height)) if height else low_down)
    first_year = int(call.query.get("start_date", "0")[:4])
    last_year = int(call.query.get("end_date", "0").split(",")[-1][:4])
    if "sky" in call.state or last_year - first_year < 2:
        return hours
    # Computing every hour of ten years would take seconds, so long ranges use six-hour steps.
    return cache(lambda instant: hours(instant - instant % COARSE_SECONDS))


def rates_at(call: Incoming, latitude: float, longitude: float) -> Callable[[int], float | None]:
    """Return a function that gives a point's precipitation at any instant, in mm an hour.

    An hour's amount falls evenly. A test can put a function of the instant in `state["rates"]`.
    """
    hours = hours_at(call, latitude, longitude)
    return call.state.get("rates") or (lambda at: hours(at - at % HOUR).precipitation)


def hour(latitude: float, longitude: float, instant: int) -> Hour:
    """Compute the weather from sine waves for the season, the time of day and passing fronts."""
    days = instant / DAY
    here = round(latitude, 1) * 1.7 + round(longitude, 1) * 0.9
    summer = -math.cos(math.tau * (instant / YEAR - 0.05)) * math.copysign(1, latitude)
    noon = -math.cos(math.tau * (days + longitude / 360))
    front = 0.6 * math.sin(days * 1.9 + here) + 0.4 * math.sin(days * 5.3 + 2 * here)

    away = abs(latitude)
    temperature = (
        28 - away**2 / 150 + summer * away / 6 + 3.5 * noon + 3 * math.sin(days * 0.7 + here)
    )
    precipitation = round(max(0, front - 0.55) * 5, 1)
    cloud_cover = round(min(100, max(0, 50 + 90 * front)))
    wind_speed = 14 + 10 * front
    is_snow = temperature < 0.5
    code = min(3, cloud_cover // 25)
    if precipitation:
        code = (71 if is_snow else 61) + 2 * (precipitation > 1.5)
    return Hour(
        temperature=round(temperature, 1),
        apparent_temperature=round(temperature - wind_speed / 7 + max(0, temperature - 20) / 3, 1),
        code=code,
        precipitation=precipitation,
        probability=round(min(100, max(0, 130 * front - 15))),
        snowfall=round(0.7 * precipitation * is_snow, 2),
        wind_speed=round(wind_speed, 1),
        gusts=round(1.8 * wind_speed, 1),
        uv_index=round(
            max(0, noon) ** 2 * max(0, 11 - away / 8 + 3 * summer) * (1 - cloud_cover / 200), 1
        ),
        humidity=round(68 + 22 * front - 8 * noon),
        cloud_cover=cloud_cover,
        pressure=round(1013 - 14 * front, 1),
        wind_direction=round(240 + 80 * math.sin(days + here)) % 360,
        sunshine=HOUR * (noon > 0) * (100 - cloud_cover) / 100,
        radiation=round(
            max(0, noon) * max(0, 950 - 9 * away + 250 * summer) * (1 - cloud_cover / 140)
        ),
        visibility=round(24_000 / (1 + 3 * precipitation), -1),
        snow_depth=round(max(0, away**2 / 150 - summer * away / 6 - 28) / 25, 2),
    )


def wind_level(call: Incoming, latitude: float, longitude: float) -> Level | None:
    """The level of the warning that every simulated service issues, from this hour's gusts."""
    gusts = hours_at(call, latitude, longitude)(this_hour()).gusts or 0
    return "orange" if gusts >= ORANGE_KMH else "yellow" if gusts >= YELLOW_KMH else None


def this_hour() -> int:
    return int(time.time()) // HOUR * HOUR


def hours_from_now(hours: int) -> str:
    """An ISO time, counted from the start of this hour."""
    return datetime.fromtimestamp(this_hour() + hours * HOUR, UTC).isoformat()
