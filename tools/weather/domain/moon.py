"""The moon's phase, and when it rises and sets."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

from astral import Observer, moon

from tools.weather.domain import clock
from tools.weather.domain.location import Location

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
    rises: float | None  # About once a month a date has no moonrise, and once no moonset.
    sets: float | None


def on(place: Location, day: date) -> MoonDay:
    start, end = clock.whole_day(day, place.zone)
    # astral's own `moonrise` misses one that falls on another date in UTC.
    utc_days = {datetime.fromtimestamp(instant, UTC).date() for instant in (start, end - 1)}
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
        # astral fails on one that it rounds to 24:00. A little further east it is a minute earlier.
        found = moon.riseset(utc_day, Observer(place.latitude, place.longitude + 0.25))
    return list(found)


def phase_on(day: date, zone: ZoneInfo) -> Phase:
    """New, full and the quarters name only the date on which they happen."""
    before, after = (int(_degrees_from_sun(at) // 90) for at in clock.whole_day(day, zone))
    return _PHASES[2 * after + (before == after)]


def next_date(phase: Phase, day: date, zone: ZoneInfo) -> date:
    """That day itself, if it has the phase."""
    while phase_on(day, zone) != phase:
        day += timedelta(days=1)
    return day


def _degrees_from_sun(instant: float) -> float:
    return (moon.phase(datetime.fromtimestamp(instant, UTC)) / 28 * 360 - _ASTRAL_OFFSET) % 360
