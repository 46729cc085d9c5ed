"""Reads `start`, `end` and `month` by the place's own calendar."""

import calendar
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.clock import ALL_DAY, HOUR, Hours, Interval
from tools.weather.domain.problems import Code, Problem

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


@lru_cache(256)
def normalize(text: str) -> str:
    """In lower case, with single spaces, and without what only a sentence needs."""
    text = unicodedata.normalize("NFKC", text).lower().replace(".m.", "m")
    words = text.replace(",", " ").replace("_", " ").rstrip(" .?!").split()
    return " ".join(word for word in words if word not in ("the", "on", "at", "of", "from"))


@lru_cache(256)
def parse_hours(text: str) -> Hours:
    words = normalize(text).removeprefix("in ").removeprefix("this ")
    if named := _NAMED_HOURS.get(words.removesuffix("s")):
        return named
    if found := _HOUR_RANGE.fullmatch(words.replace("noon", "12pm").replace("midnight", "12am")):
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


def _on_the_dial(hour: str, minutes: str | None) -> tuple[int, int]:
    return int(hour) % 12, int(minutes or 0)


def _hour(digits: str, half: str | None) -> int | None:
    hour = int(digits)
    if half is None:
        return hour if hour <= 24 else None
    return hour % 12 + 12 * (half == "pm") if 1 <= hour <= 12 else None


_OFFSETS = {
    "day before yesterday": -2,
    "yesterday": -1,
    "today": 0,
    "now": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
}
_WEEKS = {"last week": -1, "next week": 1}
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_MONTHS = [name.lower() for name in calendar.month_name]

_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})")
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]+)\.?"
_YEAR = r"(?: (?P<year>[0-9]{4}))?"
_WEEKDAY = r"(?:(?P<weekday>[a-z]+) )?"
_SPELT_OUT = [
    re.compile(_WEEKDAY + each + _YEAR) for each in (f"{_DAY} {_MONTH}", f"{_MONTH} {_DAY}")
]
_WHOLE_MONTH = re.compile(
    r"(?P<year>[0-9]{4})-(?P<number>[0-9]{2})|(?P<name>[a-z]+) (?P<of>[0-9]{4})"
)
_COUNTED = re.compile(
    r"(?:(?P<side>last|past|next|in) )?(?P<count>[1-9][0-9]{0,2}) "
    r"(?P<unit>day|week)s?(?P<ago> ago)?"
)
JUST_PAST = timedelta(days=31)


class Dates(NamedTuple):
    first: date
    own_length: int | None = None  # In days, for words such as "weekend".
    is_weekly: bool = False  # A weekday or the weekend, with nothing to say which week's.
    passes_over: date | None = None  # For "next Friday", an earlier one that is still to come.

    @property
    def last(self) -> date:
        return self.first + timedelta(days=(self.own_length or 1) - 1)

    def not_before(self, day: date) -> "Dates":
        """A weekday moves on to the first one that is not before that day."""
        weeks = max(0, -((self.last - day).days // 7)) if self.is_weekly else 0
        return self._replace(first=self.first + timedelta(weeks=weeks))


class DateRange(NamedTuple):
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


@lru_cache(256)
def parse_dates(
    text: str, today: date, *, argument: str = "start", past: bool = False, near: date | None = None
) -> Dates:
    """`past` makes a weekday, or a date with no year, the latest one and not the coming one.

    With `near`, a date with no year is the one around or after that day.
    """
    words = normalize(text)
    if holding_today := _holding_today(words.removeprefix("rest "), today, past):
        return holding_today
    words = words.removeprefix("this ").removeprefix("coming ")
    if words in _OFFSETS:
        return Dates(today + timedelta(days=_OFFSETS[words]))
    if words in _WEEKS:
        return Dates(today + timedelta(days=7 * _WEEKS[words] - today.weekday()), 7)
    if relative := _counted(words, today) or _next(words, today):
        return relative
    if words.startswith("last "):
        words, past = words.removeprefix("last "), True
    if words == "weekend":
        sunday = _weekday(calendar.SUNDAY, today, past)
        first = sunday if sunday == today else sunday - timedelta(days=1)
        return Dates(first, (sunday - first).days + 1, is_weekly=not past)
    if (weekday := _named(words, _WEEKDAYS)) is not None:
        return Dates(_weekday(weekday, today, past), is_weekly=not past)
    try:
        if found := _month_or_year(words, today, past) or _one_date(
            words, near or today, argument, past and not near
        ):
            return found
    except ValueError:
        raise Problem("no_such_day", argument=argument) from None
    raise Problem(invalid_date(past), argument=argument)


def invalid_date(past: bool) -> Code:
    return "past_date_invalid" if past else "date_invalid"


def parse_month(text: str) -> int:
    word = normalize(text)
    if dated := re.fullmatch("[0-9]{4}-([0-9]{2})(?:-[0-9]{2})?", word):
        word = dated[1]
    month = int(word) if re.fullmatch("[0-9]{1,2}", word) else _named(word, _MONTHS)
    if not month or month > 12:
        raise Problem("month_invalid")
    return month


def _holding_today(words: str, today: date, past: bool) -> Dates | None:
    """ "This month" is what remains of it, or in a question about the past what has gone by."""
    monday = today - timedelta(days=today.weekday())
    first, last = {
        "this week": (monday, monday + timedelta(days=6)),
        "week": (monday, monday + timedelta(days=6)),
        "this month": (today.replace(day=1), _month_of(today).last),
        "this year": (date(today.year, 1, 1), date(today.year, 12, 31)),
    }.get(words, (None, today))
    if first:
        first, last = (first, today) if past else (today, last)
        return Dates(first, (last - first).days + 1)
    if past and words == "this weekend" and today.weekday() >= calendar.SATURDAY:
        return Dates(monday + timedelta(days=calendar.SATURDAY), 2)
    if past and words.startswith("this ") and _named(words[5:], _WEEKDAYS) == today.weekday():
        return Dates(today)
    return None


def _counted(words: str, today: date) -> Dates | None:
    """Such as "last 7 days", which end yesterday, "next 2 weeks", "in 3 days" or "3 days ago"."""
    found = _COUNTED.fullmatch("past 1 week" if words == "past week" else words)
    if not found or bool(found["side"]) == bool(found["ago"]):
        return None
    count = int(found["count"]) * (7 if found["unit"] == "week" else 1)
    if found["side"] == "next":
        return Dates(today, count)
    if found["side"] == "in":
        return Dates(today + timedelta(days=count))
    return Dates(today - timedelta(days=count), None if found["ago"] else count)


def _next(words: str, today: date) -> Dates | None:
    """ "Next Friday" and "next weekend" are those of next week, which begins on Monday."""
    if not words.startswith("next "):
        return None
    name = words.removeprefix("next ")
    if name == "month":
        return _month_of(_month_of(today).last + timedelta(days=1))
    weekday = calendar.SATURDAY if name == "weekend" else _named(name, _WEEKDAYS)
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


def _named(word: str, names: list[str]) -> int | None:
    """The position of the name that the word spells, whole or cut to three letters or more."""
    if len(word) < 3:
        return None
    return next((index for index, name in enumerate(names) if name.startswith(word)), None)


def _month_or_year(words: str, today: date, past: bool) -> Dates | None:
    found = _WHOLE_MONTH.fullmatch(words)
    if words == "year" and past:
        return Dates(date(today.year - 1, 1, 1), 365 + calendar.isleap(today.year - 1))
    if past and re.fullmatch("[12][0-9]{3}", words):
        return Dates(date(int(words), 1, 1), 365 + calendar.isleap(int(words)))
    if past and (month := _named(words, _MONTHS)):
        return _month_of(date(today.year - (month > today.month), month, 1))
    if words == "month" and past:
        return _month_of(today.replace(day=1) - timedelta(days=1))
    if found and (month := int(found["number"] or 0) or _named(found["name"] or "", _MONTHS)):
        return _month_of(date(int(found["year"] or found["of"]), month, 1))
    return None


def _month_of(day: date) -> Dates:
    return Dates(day.replace(day=1), calendar.monthrange(day.year, day.month)[1])


def _one_date(words: str, today: date, argument: str, past: bool) -> Dates | None:
    if found := _YEAR_FIRST.fullmatch(words):
        return Dates(date(*map(int, found.groups())))
    if found := _YEAR_LAST.fullmatch(words):
        month, day = sorted((int(found[1]), int(found[2])))
        if month != day and day <= 12:
            raise Problem("date_ambiguous", argument=argument)
        return Dates(date(int(found[3]), month, day))
    for found in (pattern.fullmatch(words) for pattern in _SPELT_OUT):
        if found and (named_month := _named(found["month"], _MONTHS)):
            month_and_day = named_month, int(found["day"])
            year = int(found["year"]) if found["year"] else _year_of(month_and_day, today, past)
            when = date(year, *month_and_day)
            if found["weekday"] and _named(found["weekday"], _WEEKDAYS) != when.weekday():
                raise Problem("wrong_weekday", argument=argument, day=when)
            return Dates(when)
    return None


def _year_of(month_and_day: tuple[int, int], today: date, past: bool) -> int:
    if past:
        return today.year - (month_and_day >= (today.month, today.day))
    # A date just gone is that one, and not next year's.
    earliest = today - JUST_PAST
    return earliest.year + (month_and_day < (earliest.month, earliest.day))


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


class Phrase(NamedTuple):
    dates: Dates
    hours: Hours | None = None  # Of each of the dates, as in "Friday evening".
    exact: Interval | None = None  # For a time, the hour that holds it.
    closes_at: int | None = None  # For a time, where an interval that runs up to it ends.

    @property
    def is_timed(self) -> bool:
        return bool(self.hours or self.exact)


class Parser(NamedTuple):
    """Knows all that a phrase's meaning depends on."""

    now: float
    zone: ZoneInfo
    past: bool = False
    takes_instants: bool = False  # Whether "now" is an instant, or the whole of today.

    @property
    def today(self) -> date:
        return clock.local(self.now, self.zone).date()

    def read(self, text: str, argument: str = "start", after: date | None = None) -> Phrase:
        """`after` settles a weekday, a date with no year, and a time with no date."""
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
        """An interval that runs up to it leaves out the hour that is then under way."""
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
        if time == "midnight" or (day == "tonight" and hours.first < 12):  # They end that date.
            named = Dates(named.first + timedelta(days=1))
        if time in PARTS_OF_DAY or "-" in time or named.own_length:
            return Phrase(named, hours)
        minutes = re.search("[:h]([0-9]{2})", time)
        wall_clock = datetime(*named.first.timetuple()[:3], hours.first, tzinfo=self.zone)
        return self._at_time(wall_clock.replace(minute=int(minutes[1]) if minutes else 0))

    def _at_time(self, when: datetime) -> Phrase:
        instant = int(when.timestamp())
        found = self._at(instant)
        # A time that the clocks skip still serves to begin or end an interval, but holds no hour.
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
