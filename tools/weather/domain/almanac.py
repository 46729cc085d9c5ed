"""The times of the sun, the moon and the tides.

The sun and the moon are computed here, so they are the same whichever provider answered.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

from astral import Observer, SunDirection, moon, sun

from tools.weather.domain import clock
from tools.weather.domain.clock import HALF_MINUTE, HOUR
from tools.weather.domain.location import Location

HORIZON_DEGREES = -0.833  # The sun's centre, when its upper edge is seen to touch the horizon.
GOLDEN_DEGREES, TWILIGHT_DEGREES, DARK_DEGREES = 6, -6, -18


class Daylight(NamedTuple):
    sunrise: float | None = None
    sunset: float | None = None
    polar: Literal["polar_night", "midnight_sun"] | None = None


class Crossings(NamedTuple):
    rising: float | None
    setting: float | None
    is_above_at_noon: bool


def daylight(place: Location, day: date) -> Daylight:
    """A day's sunrise and sunset, or which polar condition it has if there is neither."""
    return _daylight(place.latitude, place.longitude, place.zone, day)


@lru_cache(12_000)  # The cache takes 4 MB, and saves a seventh of an answer's time.
def _daylight(latitude: float, longitude: float, zone: ZoneInfo, day: date) -> Daylight:
    observer = Observer(latitude, longitude)
    noon = _solar_noon(longitude, zone, day)
    times: list[float | None] = []
    for event in (sun.sunrise, sun.sunset):
        try:
            times.append(event(observer, noon.date(), noon.tzinfo or UTC).timestamp() + HALF_MINUTE)
        except ValueError:
            times.append(None)
    if times != [None, None]:
        return Daylight(times[0], times[1])
    is_sunny = _elevation(observer, noon.timestamp()) > 0
    return Daylight(polar="midnight_sun" if is_sunny else "polar_night")


def sun_crossings(place: Location, day: date, degrees: float) -> Crossings:
    """When the sun passes that elevation going up and going down, if it does on that day."""
    observer = Observer(place.latitude, place.longitude)
    noon = _solar_noon(place.longitude, place.zone, day)
    times: list[float | None] = []
    for direction, side in ((SunDirection.RISING, -1), (SunDirection.SETTING, 1)):
        found = None
        # astral counts days in UTC, so the crossing that we want may be on a neighbouring date.
        for shift in (0, -1, 1):
            with suppress(ValueError):
                asked = noon.date() + timedelta(days=shift)
                at = sun.time_at_elevation(observer, degrees, asked, direction, UTC, False)
                if abs(at - (noon + side * timedelta(hours=6))) < timedelta(hours=7):
                    found = at.timestamp() + HALF_MINUTE
                    break
        times.append(found)
    return Crossings(times[0], times[1], _elevation(observer, noon.timestamp()) > degrees)


def _solar_noon(longitude: float, zone: ZoneInfo, day: date) -> datetime:
    """Noon in solar time, in which a sunset just after midnight is still on the same date."""
    solar_zone = timezone(timedelta(hours=longitude / 15))
    solar_day = datetime.combine(day, time(12), zone).astimezone(solar_zone).date()
    return datetime.combine(solar_day, time(12), solar_zone)


def is_sun_up(place: Location, instant: float) -> bool:
    return _elevation(Observer(place.latitude, place.longitude), instant) > HORIZON_DEGREES


def _elevation(observer: Observer, instant: float) -> float:
    return sun.elevation(observer, clock.local(instant, UTC), with_refraction=False)


Phase = Literal[
    "new_moon",
    "waxing_crescent",
    "first_quarter",
    "waxing_gibbous",
    "full_moon",
    "waning_gibbous",
    "last_quarter",
    "waning_crescent",
]
_PHASES: tuple[Phase, ...] = get_args(Phase)
# astral adds 6.43° to centre its 28 phases, after dropping the angle's fraction.
_ASTRAL_OFFSET = 6.43 - 0.5


class MoonDay(NamedTuple):
    phase: Phase
    illumination: float  # In percent, at local noon.
    rises: float | None  # About once a month a date has no moonrise, and likewise no moonset.
    sets: float | None


def moon_on(place: Location, day: date) -> MoonDay:
    """The moon's phase, rise and set on a local date."""
    start, end = clock.whole_day(day, place.zone)
    # astral's own `moonrise` misses one that falls on another date in UTC.
    utc_days = {clock.local(instant, UTC).date() for instant in (start, end - 1)}
    events = [_rise_and_set(place, each) for each in sorted(utc_days)]
    rises, sets = (
        next((at.timestamp() for at in times if at and start <= at.timestamp() < end), None)
        for times in zip(*events, strict=True)
    )
    lit = 50 * (1 - math.cos(math.radians(_degrees_from_sun((start + end) / 2))))
    return MoonDay(phase_on(day, place.zone), lit, rises, sets)


def _rise_and_set(place: Location, utc_day: date) -> Sequence[datetime | None]:
    try:
        found = moon.riseset(utc_day, Observer(place.latitude, place.longitude))
    except ValueError:
        # astral fails on a time that it rounds to 24:00. Slightly further east, the event is a
        # minute earlier.
        found = moon.riseset(utc_day, Observer(place.latitude, place.longitude + 0.25))
    return list(found)


def phase_on(day: date, zone: ZoneInfo) -> Phase:
    """The moon's phase. New, full and the quarters apply only to the date on which they occur."""
    before, after = (int(_degrees_from_sun(at) // 90) for at in clock.whole_day(day, zone))
    return _PHASES[2 * after + (before == after)]


def next_moon_phase(phase: Phase, day: date, zone: ZoneInfo) -> date:
    """The first date with that phase, from `day` on."""
    while phase_on(day, zone) != phase:
        day += timedelta(days=1)
    return day


def _degrees_from_sun(instant: float) -> float:
    return (moon.phase(clock.local(instant, UTC)) / 28 * 360 - _ASTRAL_OFFSET) % 360


MIN_TIDAL_RANGE_M = 0.05  # A smaller rise or fall is noise.


class Tide(NamedTuple):
    time: float
    kind: Literal["high", "low"]
    height: float


def find_tides(levels: Sequence[tuple[int, float]]) -> list[Tide]:
    """Find high and low water in hourly (instant, height) pairs, but not next to a gap."""
    runs = groupby(enumerate(levels), lambda each: each[1][0] - each[0] * HOUR)
    return [tide for _, run in runs for tide in _find_in_run([level for _, level in run])]


def _find_in_run(levels: list[tuple[int, float]]) -> list[Tide]:
    """Find the tides in consecutive hours. An extreme counts once the water has clearly turned."""
    heights = [height for _, height in levels]
    found: list[Tide] = []
    highest = lowest = 0
    is_rising: bool | None = None
    for hour, height in enumerate(heights):
        highest = hour if height > heights[highest] else highest
        lowest = hour if height < heights[lowest] else lowest
        if is_rising is not False and heights[highest] - height >= MIN_TIDAL_RANGE_M:
            found += [_interpolate(levels, highest, "high")] if is_rising else []
            is_rising, lowest = False, hour
        elif not is_rising and height - heights[lowest] >= MIN_TIDAL_RANGE_M:
            found += [_interpolate(levels, lowest, "low")] if is_rising is False else []
            is_rising, highest = True, hour
    return found


def _interpolate(levels: list[tuple[int, float]], hour: int, kind: Literal["high", "low"]) -> Tide:
    """Place a tide at the vertex of the parabola through that hour and its two neighbours."""
    (_, before), (time, height), (_, after) = levels[hour - 1 : hour + 2]
    shift = (before - after) / (2 * (before - 2 * height + after))
    return Tide(time + shift * HOUR, kind, height - (before - after) * shift / 4)
