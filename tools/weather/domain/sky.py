"""Sunrise and sunset, worked out here: they are then the same whichever provider answered."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Literal, NamedTuple

from astral import Observer, sun

from tools.weather.domain.location import Location

HORIZON_DEGREES = -0.833  # The sun's centre, when its upper edge is seen to touch the horizon.


class Daylight(NamedTuple):
    sunrise: float | None = None
    sunset: float | None = None
    polar: Literal["polar_night", "midnight_sun"] | None = None


def daylight(place: Location, day: date) -> Daylight:
    observer = Observer(place.latitude, place.longitude)
    # By the sun's own clock, a sunset just after midnight still belongs to the day that it ends.
    solar_zone = timezone(timedelta(hours=place.longitude / 15))
    solar_day = datetime.combine(day, time(12), place.zone).astimezone(solar_zone).date()
    times: list[float | None] = []
    for event in (sun.sunrise, sun.sunset):
        try:
            times.append(event(observer, solar_day, solar_zone).timestamp() + 30)  # To round it.
        except ValueError:
            times.append(None)
    if times != [None, None]:
        return Daylight(times[0], times[1])
    noon = datetime.combine(solar_day, time(12), solar_zone).timestamp()
    return Daylight(polar="midnight_sun" if _elevation(place, noon) > 0 else "polar_night")


def is_up(place: Location, instant: float) -> bool:
    return _elevation(place, instant) > HORIZON_DEGREES


def _elevation(place: Location, instant: float) -> float:
    observer = Observer(place.latitude, place.longitude)
    return sun.elevation(observer, datetime.fromtimestamp(instant, UTC), with_refraction=False)
