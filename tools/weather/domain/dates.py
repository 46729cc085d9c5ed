"""The phrases for dates and times that the weather tools accept, in a place's local time.

`Parser.read` parses a whole `start` or `end`, such as "Friday evening" or "last 48 hours". It is
built on `parse_dates` for the date and `parse_hours` for the time of day. All of them raise Problem
for text that is invalid or ambiguous. A calendar date is read by the service's `core.dates`.
"""

import calendar
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.clock import ALL_DAY, HOUR, Hours, Interval
from tools.weather.domain.problems import Code, Problem
from weathermcp.core.dates import (
    DAYS_FROM_TODAY,
    MONTHS,
    WEEKDAYS,
    AmbiguousDate,
    WrongWeekday,
    calendar_date,
    index_of_name,
    normalize,
)

_CLOCK_TIME = r"([0-9]{1,2})(?:[:.h]([0-5][0-9])?(?::00)?)? ?(am|pm)?"
_HOUR_RANGE = re.compile(f"{_CLOCK_TIME}(?: ?(?:-|\N{EN DASH}|to) ?{_CLOCK_TIME})?")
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

_WEEKS = {"last week": -1, "next week": 1}

_ISO_MONTH = re.compile("([0-9]{4})-([0-9]{2})")
_NAMED_MONTH = re.compile(
    r"(?:in |(?P<next>next) )?(?:(?P<part>early|mid|late)[ -])?"
    r"(?P<name>[a-z]+)(?: (?P<year>[0-9]{4}))?"
)
_PARTS_OF_MONTH = {"early": slice(10), "mid": slice(10, 20), "late": slice(20, None)}
_COUNTED = re.compile(
    r"(?:(?P<side>last|past|next|in) )?(?P<count>[1-9][0-9]{0,2}) "
    r"(?P<unit>day|week)s?(?P<ago> ago)?"
)
JUST_PAST = timedelta(days=31)

YEARS = range(1900, 2200)

_NIGHTS = {"tonight": "today night", "last night": "yesterday night"}
_TIME = r"[0-9]{1,2}(?:[:h][0-9]{2}(?::00)?)? ?[ap]m|[0-9]{1,2}[:h][0-9]{2}(?::00)?|noon|midnight"
_HOURS = rf"(?:(?:{_TIME}|[0-9]{{1,2}}) ?- ?)?(?:{_TIME})|{'|'.join(PARTS_OF_DAY)}"
_DATE_AND_HOURS = [
    re.compile(rf"(?:(?P<date>.+?) )??(?P<hours>{_HOURS})"),
    re.compile(rf"(?P<hours>{_HOURS}) (?P<date>.+)"),
]
_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[t ][0-9]{2}(?::[0-9:.]+)?(?:z|[-+][0-9:]+)?")
_COUNTED_HOURS = re.compile(
    r"(?:(?P<side>last|past|next|in) )?(?P<count>[1-9][0-9]{0,3})? ?(?:hours?|hrs?|h)(?P<ago> ago)?"
)


class Dates(NamedTuple):
    """A date, or a run of dates that one phrase names."""

    first: date
    own_length: int | None = None  # The number of days, for a phrase such as "weekend".
    is_weekly: bool = False  # True for a weekday or a weekend with no week given.
    passes_over: date | None = None  # For "next Friday", an earlier one that is still to come.

    @property
    def last(self) -> date:
        return self.first + timedelta(days=(self.own_length or 1) - 1)

    def remaining(self, today: date) -> "Dates":
        """What is left of a period that is under way. Any other is returned as it is."""
        is_under_way = self.first < today <= self.last
        return Dates(today, (self.last - today).days + 1) if is_under_way else self

    def not_before(self, day: date) -> "Dates":
        """Move a weekday or a weekend on to the first one that is not before that day."""
        weeks = max(0, -((self.last - day).days // 7)) if self.is_weekly else 0
        return self._replace(first=self.first + timedelta(weeks=weeks))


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
        found = _COUNTED_HOURS.fullmatch(words)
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

    With `past`, a weekday or a date with no year is the latest one, not the coming one. With
    `near`, a date with no year is the one around or after that day. `argument` names the text in
    errors.
    """
    words = normalize(text)
    if holding_today := _current_period(words.removeprefix("rest "), today, past):
        return holding_today
    words = words.removeprefix("this ").removeprefix("coming ")
    if words in DAYS_FROM_TODAY:
        return Dates(today + timedelta(days=DAYS_FROM_TODAY[words]))
    if words in _WEEKS:
        return Dates(today + timedelta(days=7 * _WEEKS[words] - today.weekday()), 7)
    if relative := _counted_days(words, today) or _next_period(words, today):
        return relative
    if is_last := words.startswith("last "):
        words, past, near = words.removeprefix("last "), True, None
    if words == "weekend":
        sunday = _weekday(calendar.SUNDAY, today, past)
        first = sunday if sunday == today else sunday - timedelta(days=1)
        return Dates(first, (sunday - first).days + 1, is_weekly=not past)
    if (weekday := index_of_name(words, WEEKDAYS)) is not None:
        return Dates(_weekday(weekday, today, past), is_weekly=not past)
    year_of = partial(_year_of, today=near or today, past=past and not near)
    try:
        if found := _month_or_year(words, today, past) or _named_month(
            words, today, past, near, is_last
        ):
            return found
        if day := calendar_date(words, year_of):
            return Dates(day)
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
        first = _to_24_hour(first_hour, first_half)
        end = _to_24_hour(end_hour, end_half) if end_hour else first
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


def _to_24_hour(digits: str, half: str | None) -> int | None:
    hour = int(digits)
    if half is None:
        return hour if hour <= 24 else None
    return hour % 12 + 12 * (half == "pm") if 1 <= hour <= 12 else None


def _current_period(words: str, today: date, past: bool) -> Dates | None:
    """Parse "this month" and the like: what remains of it, or with `past` what has gone by."""
    monday = today - timedelta(days=today.weekday())
    first, last = {
        "this week": (monday, monday + timedelta(days=6)),
        "week": (monday, monday + timedelta(days=6)),
        "this month": (today.replace(day=1), _month_of(today).last),
        "this year": (date(today.year, 1, 1), date(today.year, 12, 31)),
    }.get(words, (None, today))
    if first:
        period = Dates(first, ((today if past else last) - first).days + 1)
        return period if past else period.remaining(today)
    if past and words == "this weekend" and today.weekday() >= calendar.SATURDAY:
        return Dates(monday + timedelta(days=calendar.SATURDAY), 2)
    if past and words.startswith("this ") and index_of_name(words[5:], WEEKDAYS) == today.weekday():
        return Dates(today)
    return None


def _counted_days(words: str, today: date) -> Dates | None:
    """Parse "next 2 weeks", "in 3 days", "3 days ago", or "last 7 days", which end yesterday."""
    found = _COUNTED.fullmatch("past 1 week" if words == "past week" else words)
    if not found or bool(found["side"]) == bool(found["ago"]):
        return None
    count = int(found["count"]) * (7 if found["unit"] == "week" else 1)
    if found["side"] == "next":
        return Dates(today, count)
    if found["side"] == "in":
        return Dates(today + timedelta(days=count))
    return Dates(today - timedelta(days=count), None if found["ago"] else count)


def _next_period(words: str, today: date) -> Dates | None:
    """Parse "next month", or "next Friday" and "next weekend", which are in the next week."""
    if not words.startswith("next "):
        return None
    name = words.removeprefix("next ")
    if name == "month":
        return _month_of(_month_of(today).last + timedelta(days=1))
    weekday = calendar.SATURDAY if name == "weekend" else index_of_name(name, WEEKDAYS)
    if weekday is None:
        return None
    this_weeks = today + timedelta(days=weekday - today.weekday())
    return Dates(
        this_weeks + timedelta(weeks=1),
        2 if name == "weekend" else None,
        passes_over=this_weeks if this_weeks > today else None,
    )


def _weekday(weekday: int, today: date, past: bool) -> date:
    if past:
        return today - timedelta(days=(today.weekday() - weekday - 1) % 7 + 1)
    return today + timedelta(days=(weekday - today.weekday()) % 7)


def _month_or_year(words: str, today: date, past: bool) -> Dates | None:
    if words == "year" and past:
        words = str(today.year - 1)
    # Further ahead, "2100" is more likely to be a time of day.
    if re.fullmatch("[12][0-9]{3}", words) and (past or int(words) <= today.year + 1):
        return Dates(date(int(words), 1, 1), 365 + calendar.isleap(int(words)))
    if words == "month" and past:
        return _month_of(today.replace(day=1) - timedelta(days=1))
    if found := _ISO_MONTH.fullmatch(words):
        return _month_of(date(int(found[1]), int(found[2]), 1))
    return None


def _named_month(
    words: str, today: date, past: bool, near: date | None, is_last: bool
) -> Dates | None:
    """Parse "April", "late April 2027" or "next April". With `is_last`, it must have ended."""
    found = _NAMED_MONTH.fullmatch(words)
    if not (found and (month := index_of_name(found["name"], MONTHS))):
        return None
    part = _PARTS_OF_MONTH.get(found["part"], slice(None))

    def days_in(year: int) -> list[date]:
        whole = _month_of(date(year, month, 1))
        return DateRange(whole.first, whole.last).days[part]

    if found["year"]:
        days = days_in(int(found["year"]))
    elif past and not near:
        first, *_, last = days_in(today.year)
        days = days_in(today.year - (last >= today if is_last else first > today))
    else:
        since = _month_of(today).last + timedelta(days=1) if found["next"] else near or today
        days = days_in(since.year + (days_in(since.year)[-1] < since))
    return Dates(days[0], len(days))


def _month_of(day: date) -> Dates:
    return Dates(day.replace(day=1), calendar.monthrange(day.year, day.month)[1])


def _year_of(month_and_day: tuple[int, int], today: date, past: bool) -> int:
    if past:
        return today.year - (month_and_day >= (today.month, today.day))
    # A date in the last month is taken as past, not as next year's.
    earliest = today - JUST_PAST
    return earliest.year + (month_and_day < (earliest.month, earliest.day))
