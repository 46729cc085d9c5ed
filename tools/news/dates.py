"""Reads an article's date. A text that could mean two moments gives none."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

# Hours ahead of UTC. The American names are those of RFC 822, which RSS follows.
OFFSETS = {"UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7}
OFFSETS |= {"MDT": -6, "PST": -8, "PDT": -7, "ADT": -3, "BRT": -3, "WET": 0, "WEST": 1, "BST": 1}
OFFSETS |= {"CET": 1, "MET": 1, "MEZ": 1, "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2, "EEST": 3}
OFFSETS |= {"MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9}
OFFSETS |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
# These names do not say whether it is summer time.
ZONES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}

MAX_DATE = 100
EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # An earlier date is a Unix time that was never set.
MOST_AHEAD = timedelta(days=1)  # An article with a later date would stay on top.

# dateutil reads GMT+1 as POSIX does, an hour behind, and refuses a zone's name after an offset.
_UTC_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC?) *(?=[-+]\d)")
_NAME_AFTER_OFFSET = re.compile(
    r"(:\d\d(?:\.\d+)?(?: ?[AP]M)? *[-+][\d:]{1,5}) +(?:[A-Z]{1,5}|\(.*\))$", re.IGNORECASE
)
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_SHORT_NUMBERS = re.compile(r"(?<!\d)\d\d?([-/.])\d\d?\1\d\d(?!\d)")
_ONE_DEFAULT, _OTHER_DEFAULT = map(datetime.fromisoformat, ("2000-01-01", "2004-03-15"))


class _English(parser.parserinfo):
    JUMP = [*parser.parserinfo.JUMP, "Tues", "Thur", "Thurs"]  # Weekdays that dateutil lacks.


def published(text: str) -> datetime | None:
    """In UTC, which a text with no zone is taken to be in."""
    if len(text) > MAX_DATE:
        return None
    text = _NAME_AFTER_OFFSET.sub(r"\1", _UTC_BEFORE_OFFSET.sub(" ", text.strip()))
    text = re.sub("[a-z]+$", lambda zone: zone[0].upper(), text)
    try:
        # dateutil guesses the order of the numbers, and fills a missing one in from a default.
        # So the text is read twice, with other guesses and another default.
        one = parser.parse(text, _English(), default=_ONE_DEFAULT, tzinfos=_zone)
        other = parser.parse(
            text,
            _English(),
            default=_OTHER_DEFAULT,
            tzinfos=_zone,
            dayfirst=not _YEAR_FIRST.match(text),
            yearfirst=bool(_SHORT_NUMBERS.search(text)),
        )
        is_credible = one == other and EARLIEST < one < datetime.now(UTC) + MOST_AHEAD
    except (ValueError, ArithmeticError, LookupError):
        return None
    return one.astimezone(UTC) if is_credible else None


def _zone(name: str | None, offset_seconds: int | None) -> tzinfo:
    """Raises KeyError for a name that is unknown or has several meanings, such as IST."""
    if name is None:
        return timezone(timedelta(seconds=offset_seconds or 0))
    if name in ZONES:
        return ZoneInfo(f"America/{ZONES[name]}")
    return timezone(timedelta(hours=OFFSETS[name]))
