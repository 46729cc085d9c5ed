"""The times of the sun, the moon and the tides.

The sun and the moon are computed here, so they are the same whichever provider answered.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

from astral import Observer, SunDirection, julian, moon, refraction_at_zenith, sun

from tools.weather.domain import clock
from tools.weather.domain.clock import DAY, HALF_MINUTE, HOUR
from tools.weather.domain.location import Location

HORIZON_DEGREES = -0.833  # The sun's centre, when its upper edge is seen to touch the horizon.
GOLDEN_DEGREES, TWILIGHT_DEGREES, DARK_DEGREES = 6, -6, -18
_EDGE_DEGREES = sun.SUN_APPARENT_RADIUS
_HORIZON_SINE = -math.sin(math.radians(_EDGE_DEGREES + refraction_at_zenith(90 + _EDGE_DEGREES)))
_JULIAN_DAY_OF_1970 = 2_440_587.5


class Daylight(NamedTuple):
    sunrise: float | None = None
    sunset: float | None = None
    polar: Literal["polar_night", "midnight_sun"] | None = None


class Crossings(NamedTuple):
    rising: float | None
    setting: float | None
    is_above_at_noon: bool


def daylight(place: Location, day: date) -> Daylight:
    return daylight_at(place.latitude, place.longitude, place.zone, day)


def daylight_at(latitude: float, longitude: float, zone: ZoneInfo, day: date) -> Daylight:
    """A day's sunrise and sunset, or which polar condition it has if there is neither.

    astral's `sunrise` works the sun's position out afresh for each place, which would take a fifth
    of a forecast's time. Here all places share each date's position.
    """
    mean_noon = _mean_noon(longitude, zone, day)
    latitude = math.radians(max(-89.8, min(89.8, latitude)))
    rises, sets = _horizon_time(latitude, mean_noon, -1), _horizon_time(latitude, mean_noon, 1)
    if rises is not None or sets is not None:
        return Daylight(rises, sets)
    declination, _ = _sun_at(mean_noon)
    return Daylight(polar="midnight_sun" if declination * latitude > 0 else "polar_night")


def _horizon_time(latitude: float, mean_noon: float, side: int) -> float | None:
    """When the sun meets the horizon, before noon if `side` is -1 and after it if 1."""
    instant = mean_noon
    for _ in range(2):  # The second pass has the sun where it is at the first one's result.
        declination, ahead_seconds = _sun_at(instant)
        cosine = (_HORIZON_SINE - math.sin(latitude) * math.sin(declination)) / (
            math.cos(latitude) * math.cos(declination)
        )
        hour_angle = math.acos(max(-1, min(1, cosine)))
        instant = mean_noon - ahead_seconds + side * hour_angle / math.tau * DAY
    return instant + HALF_MINUTE if abs(cosine) <= 1 else None


def _sun_at(instant: float) -> tuple[float, float]:
    """The sun's declination in radians, and how many seconds a sundial is ahead of mean time."""
    days, seconds = divmod(instant, DAY)
    declination, ahead, declination_change, ahead_change = _sun_on(days)
    share = seconds / DAY
    return declination + share * declination_change, ahead + share * ahead_change


@lru_cache(512)
def _sun_on(days_since_1970: float) -> tuple[float, float, float, float]:
    """The figures of `_sun_at` for a midnight in UTC, and how much each changes by the next."""
    first, last = (
        julian.julianday_to_juliancentury(_JULIAN_DAY_OF_1970 + days_since_1970 + n) for n in (0, 1)
    )
    declination, ahead = sun.sun_declination(first), sun.eq_of_time(first)
    changes = sun.sun_declination(last) - declination, sun.eq_of_time(last) - ahead
    return math.radians(declination), 60 * ahead, math.radians(changes[0]), 60 * changes[1]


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


def _mean_noon(longitude: float, zone: ZoneInfo, day: date) -> float:
    """The noon in mean solar time that is nearest to a date's noon on the clock."""
    start, end = clock.whole_day(day, zone)
    solar_offset = longitude / 360 * DAY
    return ((start + end) / 2 + solar_offset) // DAY * DAY + DAY / 2 - solar_offset


def _solar_noon(longitude: float, zone: ZoneInfo, day: date) -> datetime:
    """`_mean_noon` in solar time, in which a sunset just after midnight is on the same date."""
    return clock.local(_mean_noon(longitude, zone, day), timezone(timedelta(hours=longitude / 15)))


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
