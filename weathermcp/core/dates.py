"""The grammar of a typed date, for filters, flags, forms and the arguments of every tool.

`calendar_date` reads the date itself. The other functions add a time in UTC, or a word such as
"tomorrow". The weather tools add phrases in a place's local time, such as "Friday evening".
"""

import calendar
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

WEEKDAYS = [name.lower() for name in calendar.day_name]
MONTHS = [name.lower() for name in calendar.month_name]
DAYS_FROM_TODAY = {
    "day before yesterday": -2,
    "yesterday": -1,
    "today": 0,
    "now": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
}

_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})")
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]+)\.?"
_YEAR = r"(?: (?P<year>[0-9]{4}))?"
_WEEKDAY = r"(?:(?P<weekday>[a-z]+) )?"
_SPELT_OUT = [
    re.compile(_WEEKDAY + each + _YEAR) for each in (f"{_DAY} {_MONTH}", f"{_MONTH} {_DAY}")
]

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DATE_BEFORE_A_TIME = re.compile(f"{_YEAR_FIRST.pattern}|.*?[0-9]{{4}}")
_SHORT_HOUR = re.compile(r"^,? ?[T ](?=[0-9]:)")
# A + that was not encoded reaches us from a URL as a space.
_LOST_PLUS = re.compile(r"(?<=:[0-9]{2})(\.[0-9]+)? ([0-9]{2}:?[0-9]{2})$")


class AmbiguousDate(ValueError):
    """A date such as 01/02/2026, whose day and month could be either way round."""

    def __init__(self) -> None:
        super().__init__(
            "The day and month could be either way round. Put the year first, as in 2026-12-28."
        )


class WrongWeekday(ValueError):
    """A date that was written with a weekday on which it does not fall."""

    def __init__(self, day: date) -> None:
        self.day = day


@lru_cache(256)
def normalize(text: str) -> str:
    """Put text in lower case with single spaces, without punctuation or filler words."""
    text = unicodedata.normalize("NFKC", text).lower().replace(".m.", "m")
    words = text.replace(",", " ").replace("_", " ").rstrip(" .?!").split()
    return " ".join(word for word in words if word not in ("the", "on", "at", "of", "from"))


def calendar_date(
    words: str, year_of: Callable[[tuple[int, int]], int] | None = None
) -> date | None:
    """Read normalised text such as "2026-12-28", "28/12/2026" or "mon dec 28th 2026".

    A date with no year is read only if `year_of` can give one for its month and day. Returns None
    for text that is no date, and raises ValueError for a date that is impossible or ambiguous.
    """
    if found := _YEAR_FIRST.fullmatch(words):
        return date(*map(int, found.groups()))
    if found := _YEAR_LAST.fullmatch(words):
        month, day = sorted((int(found[1]), int(found[2])))
        if month != day and day <= 12:
            raise AmbiguousDate
        return date(int(found[3]), month, day)
    for found in (pattern.fullmatch(words) for pattern in _SPELT_OUT):
        if found and (named_month := index_of_name(found["month"], MONTHS)):
            month_and_day = named_month, int(found["day"])
            if found["year"]:
                when = date(int(found["year"]), *month_and_day)
            elif year_of:
                when = date(year_of(month_and_day), *month_and_day)
            else:
                return None
            if found["weekday"] and index_of_name(found["weekday"], WEEKDAYS) != when.weekday():
                raise WrongWeekday(when)
            return when
    return None


def index_of_name(word: str, names: list[str]) -> int | None:
    """The index of the name that the word spells, in full or cut to three letters or more."""
    if len(word) < 3:
        return None
    return next((index for index, name in enumerate(names) if name.startswith(word)), None)


def start_of(text: str) -> datetime:
    """Return the instant at which a date or a time begins, or raise ValueError.

    A date begins at midnight. The text is in UTC unless it has an offset.
    """
    text = _in_iso_form(text)
    with suppress(ValueError, OverflowError):
        if _ISO_DATE.match(text):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    raise ValueError("Give a date as 2026-12-28, or a date and a time in UTC as 2026-12-28 14:00.")


def end_of(text: str) -> datetime:
    """Return the end of a range: the midnight after a date, or a time itself."""
    start = start_of(text)
    return start + timedelta(days=is_a_date(text) and start.date() < date.max)


def day_of(text: str, today: date) -> date:
    """Read a date, the date of a time, or today, yesterday or tomorrow. Raises ValueError."""
    if (word := normalize(text)) in DAYS_FROM_TODAY:
        return today + timedelta(days=DAYS_FROM_TODAY[word])
    text = _in_iso_form(text)
    with suppress(ValueError):
        if _ISO_DATE.match(text):
            return datetime.fromisoformat(text).date()
    raise ValueError("Give a real date with the year first, as in 2026-12-28, or today.")


def is_a_date(text: str) -> bool:
    return bool(_ISO_DATE.fullmatch(_in_iso_form(text)))


def as_text(moment: datetime) -> str:
    """Return the shortest text that `start_of` and `end_of` both read as that instant."""
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec=precision)


def _in_iso_form(text: str) -> str:
    """Rewrite the date that begins the text, if it has one. Raises AmbiguousDate."""
    text = " ".join(text.upper().split()).removesuffix(" UTC")
    if typed := _DATE_BEFORE_A_TIME.match(text):
        time = _LOST_PLUS.sub(r"\1+\2", _SHORT_HOUR.sub("T0", text[typed.end() :]))
        try:
            day = calendar_date(normalize(typed[0]))
        except AmbiguousDate:
            raise
        except ValueError:
            return text
        if day:
            return day.isoformat() + time.removeprefix(",")
    return text
