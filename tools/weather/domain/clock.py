"""Converts between a place's local hours and instants, which are seconds since the epoch."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

HOUR = 3600
DAY = 24 * HOUR
HALF_MINUTE = 30  # Times are written without seconds, so adding this rounds to the nearest minute.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Hours(NamedTuple):
    """Local hours of a day, from `first` up to `end`. Overnight, `end` is greater than 24."""

    first: int
    end: int
    # For times such as 09:20-10:45: the minutes after `first`, and the minutes before `end`.
    late: int = 0
    early: int = 0

    @property
    def is_overnight(self) -> bool:
        return self.end > 24

    @property
    def label(self) -> str:
        """The whole hours as clock times, such as "22:00-06:00"."""
        return f"{self.first % 24:02}:00-{self.end % 24 or 24:02}:00"

    @property
    def in_full(self) -> "Hours":
        """Widened to every hour of weather that they touch. In India, 07-17 then ends at 17:30."""
        return self if self == ALL_DAY or self.early else self._replace(early=1)


class Interval(NamedTuple):
    """From one instant up to but not including another."""

    start: int
    end: int

    @property
    def seconds(self) -> int:
        return max(0, self.end - self.start)

    @property
    def hours(self) -> range:
        """The start of each hour of weather that begins in the interval. See `hour_of`."""
        return range(hour_of(self.start + HOUR - 1), self.end, HOUR)

    def inside(self, bounds: "Interval") -> "Interval":
        """The part of the interval that is within the bounds. It may be empty."""
        return Interval(max(self.start, bounds.start), min(self.end, bounds.end))


ALL_DAY = Hours(0, 24)


@lru_cache(4096)  # All the places in a zone share their days.
def interval_of(day: date, hours: Hours, zone: ZoneInfo) -> Interval:
    """The interval of some local hours on a date.

    A whole day runs from midnight to midnight, so it has 23 or 25 hours if the clocks change. Part
    of a day is aligned to the hours of weather that contain its local hours.
    """
    midnight = datetime.combine(day, time(), zone)
    # Adding to an aware datetime moves its wall clock.
    start, end = (int((midnight + timedelta(hours=hour)).timestamp()) for hour in hours[:2])
    if hours == ALL_DAY:
        return Interval(start, end)
    if hours.late or hours.early:  # Include each hour that the named times touch.
        return Interval(
            hour_of(start + 60 * hours.late), hour_of(end - 60 * hours.early + HOUR - 1)
        )
    return Interval(hour_of(start), hour_of(end))


def whole_day(day: date, zone: ZoneInfo) -> Interval:
    return interval_of(day, ALL_DAY, zone)


def local(instant: float, zone: tzinfo) -> datetime:
    # On Windows, `datetime.fromtimestamp` fails before 1970, and the archive begins in 1940.
    return (_EPOCH + timedelta(0, instant)).astimezone(zone)


def hour_of(instant: float) -> int:
    """When the hour of weather that holds the instant began.

    Every source's hours begin on the hour in UTC, which is half past in India.
    """
    return int(instant // HOUR) * HOUR


@lru_cache(6000)  # All the places in a zone share their hours.
def hour_label(start: int, zone: ZoneInfo) -> str:
    """A cached `iso`, for the starts of hours."""
    return iso(start, zone)


def iso(instant: float, zone: ZoneInfo) -> str:
    return local(instant, zone).isoformat(timespec="minutes")
