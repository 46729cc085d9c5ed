"""Parses dates and times as people type them in a filter, a flag, a form or an argument."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# 01/02/2026 is ambiguous, so a date in numbers is accepted only with the year first.
_TYPED_DATE = re.compile(r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{1,2} [A-Z]{3,9} [0-9]{4}")
_DATE_FORMS = ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y")
_SHORT_HOUR = re.compile(r"^,? ?[T ](?=[0-9]:)")
# A + that was not encoded reaches us from a URL as a space.
_LOST_PLUS = re.compile(r"(?<=:[0-9]{2})(\.[0-9]+)? ([0-9]{2}:?[0-9]{2})$")
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}


def start_of(text: str) -> datetime:
    """Return the instant at which a date or a time begins, or raise ValueError.

    A date begins at midnight. The text is in UTC unless it has an offset.
    """
    with suppress(ValueError, OverflowError):
        if _DATE.match(text := _in_iso_form(text)):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    raise ValueError("Give a date as 2026-12-28, or a date and a time in UTC as 2026-12-28 14:00.")


def end_of(text: str) -> datetime:
    """Return the end of a range: the midnight after a date, or a time itself."""
    start = start_of(text)
    return start + timedelta(days=is_a_date(text) and start.date() < date.max)


def day_of(text: str, today: date) -> date:
    """Read a date, the date of a time, or today, yesterday or tomorrow. Raises ValueError."""
    if (word := text.strip().lower()) in _DAYS_FROM_TODAY:
        return today + timedelta(days=_DAYS_FROM_TODAY[word])
    with suppress(ValueError):
        if _DATE.match(text := _in_iso_form(text)):
            return datetime.fromisoformat(text).date()
    raise ValueError("Give a real date with the year first, as in 2026-12-28, or today.")


def is_a_date(text: str) -> bool:
    return bool(_DATE.fullmatch(_in_iso_form(text)))


def as_text(moment: datetime) -> str:
    """Return the shortest text that `start_of` and `end_of` both read as that instant."""
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec=precision)


def _in_iso_form(text: str) -> str:
    text = " ".join(text.upper().split()).removesuffix(" UTC")
    if typed := _TYPED_DATE.match(text):
        time = _LOST_PLUS.sub(r"\1+\2", _SHORT_HOUR.sub("T0", text[typed.end() :]))
        for form in _DATE_FORMS:
            with suppress(ValueError):
                day = datetime.strptime(typed[0], form).replace(tzinfo=UTC).date()
                return day.isoformat() + time.removeprefix(",")
    return text
