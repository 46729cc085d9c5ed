"""Reads `start`, `end` and `month` by the place's own calendar."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

from tools.weather.domain.problems import Problem

_OFFSETS = {"yesterday": -1, "today": 0, "now": 0, "tonight": 0, "tomorrow": 1}
_WEEKS = {"last week": -1, "next week": 1}
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_MONTHS = [name.lower() for name in calendar.month_name]

_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:[t ]00:00(?::00)?)?")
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
JUST_PAST = timedelta(days=31)


class Dates(NamedTuple):
    first: date
    own_length: int | None = None  # In days, for words such as "weekend".
    is_tonight: bool = False

    @property
    def last(self) -> date:
        return self.first + timedelta(days=(self.own_length or 1) - 1)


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


def parse(
    text: str, today: date, *, argument: str = "start", past: bool = False, near: date | None = None
) -> Dates:
    """`past` makes a weekday, or a date with no year, the latest one and not the coming one.

    With `near`, a date with no year is the one around or after that day.
    """
    words = " ".join(text.lower().replace(",", " ").replace("_", " ").split())
    if past and (running := _still_running(words, today)):
        return running
    words = words.removeprefix("this ")
    if words in _OFFSETS:
        is_tonight = words == "tonight"
        return Dates(today + timedelta(days=_OFFSETS[words]), 1 if is_tonight else None, is_tonight)
    if words in _WEEKS:
        return Dates(today + timedelta(days=7 * _WEEKS[words] - today.weekday()), 7)
    if words.startswith("last "):
        words, past = words.removeprefix("last "), True
    if words == "weekend":
        sunday = _weekday(calendar.SUNDAY, today, past)
        return Dates(today, 1) if sunday == today else Dates(sunday - timedelta(days=1), 2)
    if (weekday := _named(words, _WEEKDAYS)) is not None:
        return Dates(_weekday(weekday, today, past))
    try:
        if found := _whole_month(words, today, past) or _one_date(
            words, near or today, argument, past and not near
        ):
            return found
    except ValueError:
        raise Problem("no_such_day", argument=argument) from None
    raise Problem("date_invalid", argument=argument)


def parse_month(text: str) -> int:
    word = text.strip().lower()
    month = int(word) if re.fullmatch("[0-9]{1,2}", word) else _named(word, _MONTHS)
    if not month or month > 12:
        raise Problem("month_invalid")
    return month


def _still_running(words: str, today: date) -> Dates | None:
    """Even in a question about the past, "this month" is the one that holds today."""
    if words == "this month":
        return Dates(today.replace(day=1), today.day)
    if words == "this weekend" and today.weekday() >= calendar.SATURDAY:
        return Dates(today - timedelta(days=today.weekday() - calendar.SATURDAY), 2)
    if words.startswith("this ") and _named(words[5:], _WEEKDAYS) == today.weekday():
        return Dates(today)
    return None


def _weekday(weekday: int, today: date, past: bool) -> date:
    if past:
        return today - timedelta(days=(today.weekday() - weekday - 1) % 7 + 1)
    return today + timedelta(days=(weekday - today.weekday()) % 7)


def _named(word: str, names: list[str]) -> int | None:
    """The position of the name that the word spells, whole or cut to three letters or more."""
    if len(word) < 3:
        return None
    return next((index for index, name in enumerate(names) if name.startswith(word)), None)


def _whole_month(words: str, today: date, past: bool) -> Dates | None:
    found = _WHOLE_MONTH.fullmatch(words)
    if words == "month" and past:
        first = (today.replace(day=1) - timedelta(days=1)).replace(day=1)
    elif found and (month := int(found["number"] or 0) or _named(found["name"] or "", _MONTHS)):
        first = date(int(found["year"] or found["of"]), month, 1)
    else:
        return None
    return Dates(first, calendar.monthrange(first.year, first.month)[1])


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
