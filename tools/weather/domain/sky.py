"""The sun's times, worked out here: they are then the same whichever provider answered."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from astral import Observer, SunDirection, sun

from tools.weather.domain.clock import HALF_MINUTE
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
    return _daylight(place.latitude, place.longitude, place.zone, day)


@lru_cache(12_000)  # It takes 4 MB, and saves a seventh of the time that an answer takes.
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


def crossings(place: Location, day: date, degrees: float) -> Crossings:
    """When the sun passes that elevation on its way up and down, if it does on that day."""
    observer = Observer(place.latitude, place.longitude)
    noon = _solar_noon(place.longitude, place.zone, day)
    times: list[float | None] = []
    for direction, side in ((SunDirection.RISING, -1), (SunDirection.SETTING, 1)):
        found = None
        # astral counts the day in UTC, so the crossing on this side of noon may be a neighbour's.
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
    """By the sun's own clock, a sunset just after midnight belongs to the day that it ends."""
    solar_zone = timezone(timedelta(hours=longitude / 15))
    solar_day = datetime.combine(day, time(12), zone).astimezone(solar_zone).date()
    return datetime.combine(solar_day, time(12), solar_zone)


def is_up(place: Location, instant: float) -> bool:
    return _elevation(Observer(place.latitude, place.longitude), instant) > HORIZON_DEGREES


def _elevation(observer: Observer, instant: float) -> float:
    return sun.elevation(observer, datetime.fromtimestamp(instant, UTC), with_refraction=False)
