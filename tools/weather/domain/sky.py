"""Sunrise and sunset, worked out here: they are then the same whichever provider answered."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from astral import Observer, sun

from tools.weather.domain.location import Location

HORIZON_DEGREES = -0.833  # The sun's centre, when its upper edge is seen to touch the horizon.


class Daylight(NamedTuple):
    sunrise: float | None = None
    sunset: float | None = None
    polar: Literal["polar_night", "midnight_sun"] | None = None


def daylight(place: Location, day: date) -> Daylight:
    return _daylight(place.latitude, place.longitude, place.zone, day)


@lru_cache(12_000)  # It takes 4 MB, and saves a seventh of the time that an answer takes.
def _daylight(latitude: float, longitude: float, zone: ZoneInfo, day: date) -> Daylight:
    observer = Observer(latitude, longitude)
    # By the sun's own clock, a sunset just after midnight still belongs to the day that it ends.
    solar_zone = timezone(timedelta(hours=longitude / 15))
    solar_day = datetime.combine(day, time(12), zone).astimezone(solar_zone).date()
    times: list[float | None] = []
    for event in (sun.sunrise, sun.sunset):
        try:
            times.append(event(observer, solar_day, solar_zone).timestamp() + 30)  # To round it.
        except ValueError:
            times.append(None)
    if times != [None, None]:
        return Daylight(times[0], times[1])
    noon = datetime.combine(solar_day, time(12), solar_zone).timestamp()
    return Daylight(polar="midnight_sun" if _elevation(observer, noon) > 0 else "polar_night")


def is_up(place: Location, instant: float) -> bool:
    return _elevation(Observer(place.latitude, place.longitude), instant) > HORIZON_DEGREES


def _elevation(observer: Observer, instant: float) -> float:
    return sun.elevation(observer, datetime.fromtimestamp(instant, UTC), with_refraction=False)
