"""Reads one `start` or `end`: dates, with or without a time, or a count of hours."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain import clock, dates
from tools.weather.domain.clock import HOUR, Hours, Stretch
from tools.weather.domain.dates import Dates
from tools.weather.domain.problems import Problem

YEARS = range(1900, 2200)

_NIGHTS = {"tonight": "today night", "last night": "yesterday night"}
_TIME = r"[0-9]{1,2}(?:[:h][0-9]{2}(?::00)?)? ?[ap]m|[0-9]{1,2}[:h][0-9]{2}(?::00)?|noon|midnight"
_HOURS = rf"(?:(?:{_TIME}|[0-9]{{1,2}}) ?- ?)?(?:{_TIME})|{'|'.join(clock.PARTS_OF_DAY)}"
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
    exact: Stretch | None = None  # For a time, the hour that holds it.
    closes_at: int | None = None  # For a time, where a stretch that runs up to it ends.

    @property
    def is_timed(self) -> bool:
        return bool(self.hours or self.exact)


class Reader(NamedTuple):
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
        words = clock.plain(text)
        words = _NIGHTS.get(words, words)
        if self.takes_instants or words != "now":
            found = self._counted_hours(words) or self._iso_time(words, argument)
            if found := found or self._dates_and_hours(words, argument, after):
                return found
        return Phrase(self._dates(words, argument, after))

    def _dates(self, words: str, argument: str, after: date | None) -> Dates:
        found = dates.parse(words, self.today, argument=argument, past=self.past, near=after)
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
        return Phrase(self._from_now(offset).dates, exact=Stretch(start, start + seconds))

    def _from_now(self, seconds: int) -> Phrase:
        """A stretch that runs up to it leaves out the hour that is then under way."""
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
        raise Problem(dates.invalid_date(self.past), argument=argument)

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
            raise Problem(dates.invalid_date(self.past), argument=argument)
        try:
            hours = clock.TONIGHT if time == "night" else clock.parse_hours(time)
        except Problem:
            raise Problem(dates.invalid_date(self.past), argument=argument) from None
        if time == "midnight" or (day == "tonight" and hours.first < 12):  # They end that date.
            named = Dates(named.first + timedelta(days=1))
        if time in clock.PARTS_OF_DAY or "-" in time or named.own_length:
            return Phrase(named, hours)
        minutes = re.search("[:h]([0-9]{2})", time)
        wall_clock = datetime(*named.first.timetuple()[:3], hours.first, tzinfo=self.zone)
        return self._at_time(wall_clock.replace(minute=int(minutes[1]) if minutes else 0))

    def _at_time(self, when: datetime) -> Phrase:
        instant = int(when.timestamp())
        found = self._at(instant)
        # A time that the clocks skip still serves to begin or end a stretch, but holds no hour.
        if when.tzinfo is self.zone and clock.local(instant, self.zone).hour != when.hour:
            return found._replace(exact=Stretch(*[clock.hour_of(instant)] * 2))
        return found

    def _at(self, instant: int) -> Phrase:
        start = clock.hour_of(instant)
        return Phrase(
            Dates(clock.local(instant, self.zone).date()),
            exact=Stretch(start, start + HOUR),
            closes_at=start if start == instant else start + HOUR,
        )
