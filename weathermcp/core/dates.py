"""The grammar of a typed date, for filters, flags, forms and the arguments of every tool.

`calendar_date` reads the date itself, and `read_dates` adds phrases such as "last month".
`start_of` adds a time in UTC, and `interval_of` reads all of these for a filter. The weather tools
build on the same parts, in a place's local time.
"""

import calendar
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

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

CLOCK_TIME = r"([0-9]{1,2})(?:[:.h]([0-5][0-9])?(?::00)?)? ?(am|pm)?"
TIME = r"[0-9]{1,2}(?:[:h][0-9]{2}(?::00)?)? ?[ap]m|[0-9]{1,2}[:h][0-9]{2}(?::00)?|noon|midnight"
COUNTED_HOURS = re.compile(
    r"(?:(?P<side>last|past|next|in) )?(?P<count>[1-9][0-9]{0,3})? ?(?:hours?|hrs?|h)(?P<ago> ago)?"
)
_NAMED_TIMES = {"noon": "12:00", "midnight": "24:00"}
_PART_OF_DAY = re.compile(r"\b(morning|afternoon|evening|(to|over)?night)\b")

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


# Phrases for dates


def read_dates(words: str, today: date, *, past: bool, near: date | None = None) -> Dates | None:
    """Read normalised text such as "tomorrow", "next week" or "28 dec", as `calendar_date` does.

    With `past`, a weekday or a date with no year is the latest one, not the coming one. With
    `near`, a date with no year is the one around or after that day.
    """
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
    found = _month_or_year(words, today, past) or _named_month(words, today, past, near, is_last)
    return found or (Dates(day) if (day := calendar_date(words, year_of)) else None)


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
        return [whole.first.replace(day=day) for day in range(1, whole.last.day + 1)][part]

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


# Times


def beside_a_date(hours: str) -> list[re.Pattern[str]]:
    """Return the patterns that find these hours alone, after a date or before one."""
    return [
        re.compile(rf"(?:(?P<date>.+?) )??(?P<hours>{hours})"),
        re.compile(rf"(?P<hours>{hours}) (?P<date>.+)"),
    ]


def to_24_hour(digits: str, half: str | None) -> int | None:
    hour = int(digits)
    if half is None:
        return hour if hour <= 24 else None
    return hour % 12 + 12 * (half == "pm") if 1 <= hour <= 12 else None


def interval_of(text: str, now: datetime, after: date | None = None) -> tuple[datetime, datetime]:
    """Read one end of a filter's range, in UTC, and return where it starts and where it ends.

    For a time, both are the same instant. A time with no date is on the day `after`, or else today.
    Raises ValueError.
    """
    try:
        return start_of(text), end_of(text)
    except AmbiguousDate:
        raise
    except ValueError:
        words = normalize(text).removesuffix(" utc")
    part = _PART_OF_DAY.search(words)
    cause = f'"{part[0].capitalize()}" is not an exact time. ' if part else ""
    try:
        found = _hours_ago(words, now) or _past_phrase(words, now.date(), after)
        if found and found[0].year >= 1970:  # "1140" is more likely a time than a year.
            return found
    except WrongWeekday as error:
        if any(index_of_name(word, WEEKDAYS) is not None for word in words.split()):
            cause = f"{error.day} is a {error.day:%A}. "
    except AmbiguousDate:
        raise
    except (ValueError, OverflowError):
        cause = "There is no such date. "
    raise ValueError(
        f"{cause}Give a date or a time in UTC, such as 2026-12-28, 2026-12-28 14:00, yesterday or "
        "11:40."
    )


def _hours_ago(words: str, now: datetime) -> tuple[datetime, datetime] | None:
    """Read "now", "2 hours ago" or "last 2 hours"."""
    if words == "now":
        return now, now
    found = COUNTED_HOURS.fullmatch(words)
    if not found or found["side"] not in ((None,) if found["ago"] else ("last", "past")):
        return None
    start = now - timedelta(hours=int(found["count"] or 1))
    return start, start if found["ago"] else now


def _past_phrase(words: str, today: date, after: date | None) -> tuple[datetime, datetime] | None:
    """Read "last month", "11:40" or "monday 3pm"."""
    timed = next(filter(None, (each.fullmatch(words) for each in beside_a_date(TIME))), None)
    if timed and not timed["date"]:
        days: Dates | None = Dates(after or today)
    else:
        words = timed["date"] if timed else words
        # Unlike past weather, the records include today, so today's own date is not last year's.
        day = calendar_date(words, partial(_year_of, today=today + timedelta(days=1), past=True))
        days = Dates(day) if day else read_dates(words, today, past=True)
    if days is None:
        return None
    start = datetime(days.first.year, days.first.month, days.first.day, tzinfo=UTC)
    if not timed:
        return start, start + timedelta(days=days.own_length or 1)
    clock = re.fullmatch(CLOCK_TIME, _NAMED_TIMES.get(timed["hours"], timed["hours"]))
    if days.own_length or not clock or (hour := to_24_hour(clock[1], clock[3])) is None:
        return None
    moment = start + timedelta(hours=hour, minutes=int(clock[2] or 0))
    return (moment, moment) if moment <= start + timedelta(days=1) else None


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
