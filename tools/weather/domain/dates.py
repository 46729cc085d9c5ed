"""The phrases for dates and times that the weather tools accept, in a place's local time.

`Parser.read` parses a whole `start` or `end`, such as "Friday evening" or "last 48 hours". It is
built on `parse_dates` for the date and `parse_hours` for the time of day. All of them raise Problem
for text that is invalid or ambiguous. The dates are read by the service's `core.dates`.
"""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.clock import ALL_DAY, HOUR, Hours, Interval
from tools.weather.domain.problems import Code, Problem
from weathermcp.core.dates import (
    CLOCK_TIME,
    COUNTED_HOURS,
    MONTHS,
    TIME,
    AmbiguousDate,
    Dates,
    WrongWeekday,
    beside_a_date,
    index_of_name,
    normalize,
    read_dates,
    to_24_hour,
)

_HOUR_RANGE = re.compile(f"{CLOCK_TIME}(?: ?(?:-|\N{EN DASH}|to) ?{CLOCK_TIME})?")
_OTHER_HALF = {"am": "pm", "pm": "am"}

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

YEARS = range(1900, 2200)

_NIGHTS = {"tonight": "today night", "last night": "yesterday night"}
_HOURS = rf"(?:(?:{TIME}|[0-9]{{1,2}}) ?- ?)?(?:{TIME})|{'|'.join(PARTS_OF_DAY)}"
_DATE_AND_HOURS = beside_a_date(_HOURS)
_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[t ][0-9]{2}(?::[0-9:.]+)?(?:z|[-+][0-9:]+)?")


class DateRange(NamedTuple):
    """The dates from `first` to `last`, with both included."""

    first: date
    last: date

    def __str__(self) -> str:
        """Past weather is stored under this text, so it must never change."""
        return f"{self.first} {self.last}"

    @property
    def month_count(self) -> int:
        return 12 * (self.last.year - self.first.year) + self.last.month - self.first.month + 1

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range((self.last - self.first).days + 1)]


class Phrase(NamedTuple):
    """A parsed `start` or `end`."""

    dates: Dates
    hours: Hours | None = None  # The hours of each date, as in "Friday evening".
    exact: Interval | None = None  # For a time, the hour that contains it.
    closes_at: int | None = None  # For a time, the instant that it means as an `end`.

    @property
    def is_timed(self) -> bool:
        return bool(self.hours or self.exact)


class Parser(NamedTuple):
    """Parses `start` and `end` for one place at one moment."""

    now: float
    zone: ZoneInfo
    past: bool = False
    takes_instants: bool = False  # Whether "now" is an instant, or the whole of today.

    @property
    def today(self) -> date:
        return clock.local(self.now, self.zone).date()

    def read(self, text: str, argument: str = "start", after: date | None = None) -> Phrase:
        """Parse one argument. `after` settles a weekday, a date with no year, or a bare time."""
        words = normalize(text)
        words = _NIGHTS.get(words, words)
        if self.takes_instants or words != "now":
            found = self._counted_hours(words) or self._iso_time(words, argument)
            if found := found or self._dates_and_hours(words, argument, after):
                return found
        return Phrase(self._dates(words, argument, after))

    def _dates(self, words: str, argument: str, after: date | None) -> Dates:
        found = parse_dates(words, self.today, argument=argument, past=self.past, near=after)
        return found.not_before(after) if after else found

    def _counted_hours(self, words: str) -> Phrase | None:
        found = COUNTED_HOURS.fullmatch(words)
        if words != "now" and not (found and bool(found["side"]) != bool(found["ago"])):
            return None
        if not found:
            return self._from_now(0)
        seconds = int(found["count"] or 1) * HOUR
        if found["side"] == "in":
            return self._from_now(seconds)
        if found["ago"]:
            return self._from_now(-seconds)
        offset = 0 if found["side"] == "next" else -seconds
        start = clock.hour_of(self.now + offset)
        return Phrase(self._from_now(offset).dates, exact=Interval(start, start + seconds))

    def _from_now(self, seconds: int) -> Phrase:
        """The time that far from now. As an end, it leaves out the hour that is then under way."""
        instant = int(self.now) + seconds
        return self._at(instant)._replace(closes_at=clock.hour_of(instant))

    def _iso_time(self, words: str, argument: str) -> Phrase | None:
        if not _ISO_TIME.fullmatch(words):
            return None
        with suppress(ValueError):
            is_day_end = words[11:16] == "24:00"
            when = datetime.fromisoformat(words.upper().replace("24:00", "00:00", is_day_end))
            if when.year in YEARS:
                when += timedelta(days=is_day_end)
                return self._at_time(when if when.tzinfo else when.replace(tzinfo=self.zone))
        raise Problem(invalid_date(self.past), argument=argument)

    def _dates_and_hours(self, words: str, argument: str, after: date | None) -> Phrase | None:
        found = next(filter(None, (each.fullmatch(words) for each in _DATE_AND_HOURS)), None)
        if not found:
            return None
        day, time = found["date"] or "this", found["hours"]
        if day == "this":
            named = Dates(after or self.today)
        else:
            named = self._dates("today" if day == "tonight" else day, argument, after)
        if named.first.year not in YEARS:
            raise Problem(invalid_date(self.past), argument=argument)
        try:
            hours = TONIGHT if time == "night" else parse_hours(time)
        except Problem:
            raise Problem(invalid_date(self.past), argument=argument) from None
        # "Friday midnight" and "tonight at 2" fall on the next date.
        if time == "midnight" or (day == "tonight" and hours.first < 12):
            named = Dates(named.first + timedelta(days=1))
        if time in PARTS_OF_DAY or "-" in time or named.own_length:
            return Phrase(named, hours)
        minutes = re.search("[:h]([0-9]{2})", time)
        wall_clock = datetime(*named.first.timetuple()[:3], hours.first, tzinfo=self.zone)
        return self._at_time(wall_clock.replace(minute=int(minutes[1]) if minutes else 0))

    def _at_time(self, when: datetime) -> Phrase:
        instant = int(when.timestamp())
        found = self._at(instant)
        # A time that the clocks skip can still begin or end an interval, but contains no hour.
        if when.tzinfo is self.zone and clock.local(instant, self.zone).hour != when.hour:
            return found._replace(exact=Interval(*[clock.hour_of(instant)] * 2))
        return found

    def _at(self, instant: int) -> Phrase:
        start = clock.hour_of(instant)
        return Phrase(
            Dates(clock.local(instant, self.zone).date()),
            exact=Interval(start, start + HOUR),
            closes_at=start if start == instant else start + HOUR,
        )


@lru_cache(256)
def parse_dates(
    text: str, today: date, *, argument: str = "start", past: bool = False, near: date | None = None
) -> Dates:
    """Parse a date or a run of dates: "tomorrow", "next week", "28 Dec" or "2026-12-28".

    `read_dates` explains `past` and `near`. `argument` names the text in errors.
    """
    try:
        if found := read_dates(normalize(text), today, past=past, near=near):
            return found
    except AmbiguousDate:
        raise Problem("date_ambiguous", argument=argument) from None
    except WrongWeekday as error:
        raise Problem("wrong_weekday", argument=argument, day=error.day) from None
    except ValueError:
        raise Problem("no_such_day", argument=argument) from None
    raise Problem(invalid_date(past), argument=argument)


def parse_month(text: str) -> int:
    """Parse a month's name or number, or take the month of an ISO date."""
    word = normalize(text)
    if dated := re.fullmatch("[0-9]{4}-([0-9]{2})(?:-[0-9]{2})?", word):
        word = dated[1]
    month = int(word) if re.fullmatch("[0-9]{1,2}", word) else index_of_name(word, MONTHS)
    if not month or month > 12:
        raise Problem("month_invalid")
    return month


@lru_cache(256)
def parse_hours(text: str) -> Hours:
    """Parse a time of day: "17", "06-11", "2-5pm", "noon to 5" or "evening"."""
    words = normalize(text).removeprefix("in ").removeprefix("this ")
    if named := _NAMED_HOURS.get(words.removesuffix("s")):
        return named
    if found := _HOUR_RANGE.fullmatch(words.replace("noon", "12pm").replace("midnight", "12am")):
        first_hour, first_minutes, first_half, end_hour, end_minutes, end_half = found.groups()
        is_bare = end_hour and len(end_hour) == 1 and not (first_half or end_half)
        if is_bare and int(end_hour) < int(first_hour) <= 12:
            raise Problem("hours_ambiguous")
        if end_hour:
            # A single am or pm applies to whichever reading makes the range shorter. So "2-5pm"
            # stays in the afternoon, and "9am-5" reaches into it.
            is_one_half = _twelve_hour(first_hour, first_minutes) < _twelve_hour(
                end_hour, end_minutes
            )
            if end_half and not first_half and int(first_hour) <= 12:
                first_half = end_half if is_one_half else _OTHER_HALF[end_half]
            elif first_half and not end_half and int(end_hour) <= 12 and end_hour[0] != "0":
                end_half = first_half if is_one_half else _OTHER_HALF[first_half]
        first = to_24_hour(first_hour, first_half)
        end = to_24_hour(end_hour, end_half) if end_hour else first
        if first is not None and end is not None and first < 24:
            late = int(first_minutes or 0)
            minutes = int(end_minutes or 0) if end_hour else late and late + 1
            end += end_hour is None or minutes > 0
            hours = Hours(first, end if end > first else end + 24)
            return hours if hours == ALL_DAY else hours._replace(late=late, early=-minutes % 60)
    raise Problem("hours_invalid")


def invalid_date(past: bool) -> Code:
    return "past_date_invalid" if past else "date_invalid"


def _twelve_hour(hour: str, minutes: str | None) -> tuple[int, int]:
    return int(hour) % 12, int(minutes or 0)
