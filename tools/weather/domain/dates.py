"""Reads `start`, `end` and `month` by the place's own calendar."""

import calendar
import re
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from tools.weather.domain.clock import plain
from tools.weather.domain.problems import Code, Problem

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
def parse(
    text: str, today: date, *, argument: str = "start", past: bool = False, near: date | None = None
) -> Dates:
    """`past` makes a weekday, or a date with no year, the latest one and not the coming one.

    With `near`, a date with no year is the one around or after that day.
    """
    words = plain(text)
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
    word = plain(text)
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
