"""Hours on a place's wall clock, and the instants that they stand for."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain.problems import Problem

HOUR = 3600
DAY = 24 * HOUR
HALF_MINUTE = 30  # Times are written without seconds, so adding this rounds to the nearest minute.

_CLOCK_TIME = r"([0-9]{1,2})(?:[:.h]([0-5][0-9])?(?::00)?)? ?(am|pm)?"
_HOURS = re.compile(f"{_CLOCK_TIME}(?: ?(?:-|\N{EN DASH}|to) ?{_CLOCK_TIME})?")
_OTHER_HALF = {"am": "pm", "pm": "am"}


class Hours(NamedTuple):
    """From `first` up to but not including `end`, which is past 24 when they cross midnight."""

    first: int
    end: int
    # The minutes by which the times that were named lie inside those hours, at each end.
    late: int = 0
    early: int = 0

    @property
    def is_overnight(self) -> bool:
        return self.end > 24


class Stretch(NamedTuple):
    """From one instant up to but not including another."""

    start: int
    end: int

    @property
    def seconds(self) -> int:
        return max(0, self.end - self.start)

    @property
    def hours(self) -> range:
        """The start of each hour of weather that begins in it. See `hour_of`."""
        return range(hour_of(self.start + HOUR - 1), self.end, HOUR)

    def inside(self, bounds: "Stretch") -> "Stretch":
        """The part of it that is within the bounds, which may last no time."""
        return Stretch(max(self.start, bounds.start), min(self.end, bounds.end))


ALL_DAY = Hours(0, 24)
TONIGHT = Hours(18, 30)
PARTS_OF_DAY = {
    "morning": Hours(6, 12),
    "afternoon": Hours(12, 18),
    "evening": Hours(18, 22),
    "night": Hours(22, 30),
}
_NAMED_HOURS = PARTS_OF_DAY | {
    "all": ALL_DAY,
    "all day": ALL_DAY,
    "overnight": PARTS_OF_DAY["night"],
    "midday": Hours(12, 13),
}


@lru_cache(256)
def plain(text: str) -> str:
    """In lower case, with single spaces, and without what only a sentence needs."""
    text = unicodedata.normalize("NFKC", text).lower().replace(".m.", "m")
    words = text.replace(",", " ").replace("_", " ").rstrip(" .?!").split()
    return " ".join(word for word in words if word not in ("the", "on", "at", "of", "from"))


@lru_cache(256)
def parse_hours(text: str) -> Hours:
    words = plain(text).removeprefix("in ").removeprefix("this ")
    if named := _NAMED_HOURS.get(words.removesuffix("s")):
        return named
    if found := _HOURS.fullmatch(words.replace("noon", "12pm").replace("midnight", "12am")):
        first_hour, first_minutes, first_half, end_hour, end_minutes, end_half = found.groups()
        is_bare = end_hour and len(end_hour) == 1 and not (first_half or end_half)
        if is_bare and int(end_hour) < int(first_hour) <= 12:
            raise Problem("hours_ambiguous")
        if end_hour:
            # One am or pm settles both ends: the range is the shorter of the two that it could be.
            # "2-5pm" stays in the afternoon, and "9am-5" reaches into it.
            is_one_half = _on_the_dial(first_hour, first_minutes) < _on_the_dial(
                end_hour, end_minutes
            )
            if end_half and not first_half and int(first_hour) <= 12:
                first_half = end_half if is_one_half else _OTHER_HALF[end_half]
            elif first_half and not end_half and int(end_hour) <= 12 and end_hour[0] != "0":
                end_half = first_half if is_one_half else _OTHER_HALF[first_half]
        first = _hour(first_hour, first_half)
        end = _hour(end_hour, end_half) if end_hour else first
        if first is not None and end is not None and first < 24:
            late = int(first_minutes or 0)
            minutes = int(end_minutes or 0) if end_hour else late and late + 1
            end += end_hour is None or minutes > 0
            hours = Hours(first, end if end > first else end + 24)
            return hours if hours == ALL_DAY else hours._replace(late=late, early=-minutes % 60)
    raise Problem("hours_invalid")


@lru_cache(4096)  # All the places in a zone share their days.
def stretch(day: date, hours: Hours, zone: ZoneInfo) -> Stretch:
    """A whole day runs from midnight to midnight, so it has 23 or 25 hours if the clocks change.

    In a part of a day, each hour on the clock stands for the hour of weather that holds it.
    """
    midnight = datetime.combine(day, time(), zone)
    # Adding to an aware datetime moves its wall clock.
    start, end = (int((midnight + timedelta(hours=hour)).timestamp()) for hour in hours[:2])
    if hours == ALL_DAY:
        return Stretch(start, end)
    if hours.late or hours.early:  # Each hour that the named times touch.
        return Stretch(hour_of(start + 60 * hours.late), hour_of(end - 60 * hours.early + HOUR - 1))
    return Stretch(hour_of(start), hour_of(end))


def whole_day(day: date, zone: ZoneInfo) -> Stretch:
    return stretch(day, ALL_DAY, zone)


def local(instant: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(instant, zone)


def hour_of(instant: float) -> int:
    """When the hour of weather that holds the instant began.

    Every source's hours begin on the hour in UTC, which is half past in India.
    """
    return int(instant // HOUR) * HOUR


@lru_cache(6000)  # All the places in a zone share their hours.
def hour_label(start: int, zone: ZoneInfo) -> str:
    return iso(start, zone)


def iso(instant: float, zone: ZoneInfo) -> str:
    return local(instant, zone).isoformat(timespec="minutes")


def _on_the_dial(hour: str, minutes: str | None) -> tuple[int, int]:
    return int(hour) % 12, int(minutes or 0)


def _hour(digits: str, half: str | None) -> int | None:
    hour = int(digits)
    if half is None:
        return hour if hour <= 24 else None
    return hour % 12 + 12 * (half == "pm") if 1 <= hour <= 12 else None
