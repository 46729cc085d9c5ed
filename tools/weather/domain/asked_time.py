"""Turns a tool's `start`, `end`, `days` and `time_of_day` into intervals in local time.

`dates` parses each argument. This module combines them, and applies each kind of tool's limits.
"""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

from tools.weather.domain import clock, dates
from tools.weather.domain.clock import DAY, Hours, Interval
from tools.weather.domain.dates import TONIGHT, YEARS, DateRange, Parser, Phrase
from tools.weather.domain.problems import Problem
from weathermcp.core.dates import Dates, normalize

DEFAULT_DAYS = 3
FORECAST_DAYS = 16
HISTORY_BEGINS = date(1940, 1, 1)
MAX_DAYS = 400  # The most days that one call sums from hours, or from normals.
# A comparison uses the forecast if at most this many asked days lie beyond it for each within it.
MOST_BEYOND_FOR_EACH_DAY = 2

_A_DAY = timedelta(days=1)
_RANGE = re.compile(r"(.+?) (?:to|until|till|through|-|\N{EN DASH}) (.+)", re.IGNORECASE)
_YEAR = re.compile(r"\b(?:19|2[01])[0-9]{2}\b")
_RELATIVE = re.compile(r"\s*(?:last|this|next)\b", re.IGNORECASE)
_SINCE = re.compile("^since (.+)", re.IGNORECASE)
_NO_DATE = re.compile("[0-9]+(?::[0-9]{2})? ?(?:[ap]m)?|early|mid|late", re.IGNORECASE)

# What an answer about a time is made from: typical weather is for dates beyond the forecast.
Basis = Literal["forecast", "typical", "history"]
Caveat = Literal[
    "already_passed",
    "coming_night",
    "days_unused",
    "forecast_begins",
    "hours_unused",
    "part_of_day_unused",
    "today_left_out",
    "not_over",
    "opening_midnight",
    "week_ends_today",
]


class TimeArguments(NamedTuple):
    """The time arguments of a call, as the caller sent them."""

    start: str | None = None
    end: str | None = None
    days: int | None = None
    time_of_day: str | None = None


class AskedTime(NamedTuple):
    """The time that a question is about: some local days, and an interval for each."""

    zone: ZoneInfo
    days: list[date]
    intervals: list[Interval]  # One for each day. A night belongs to the day on which it begins.
    hours: Hours | None = None  # The hours of each day, if the question named some.
    is_timed: bool = False  # Whether it begins or ends at a time, and not with a date.
    caveats: tuple[Caveat, ...] = ()
    beyond: DateRange | None = None  # The dates that were asked for past the forecast's end.
    passes_over: date | None = None  # The earlier date that "next Friday" could also have meant.
    basis: Basis = "forecast"

    @classmethod
    def of_past_days(cls, days: list[date], zone: ZoneInfo) -> Self:
        return cls(zone, days, [clock.whole_day(day, zone) for day in days], basis="history")

    @property
    def days_beyond(self) -> list[date]:
        """The dates of `beyond`, up to as many as typical weather is given for."""
        if self.beyond is None:
            return []
        first, last = self.beyond
        return DateRange(first, min(last, first + timedelta(days=MAX_DAYS - 1))).days

    @property
    def is_whole_days(self) -> bool:
        return self.hours in (None, clock.ALL_DAY) and not self.is_timed

    @property
    def names_hours(self) -> bool:
        """Whether the question gave a time or some hours, and so asks for hourly rows."""
        return self.hours is not None or self.is_timed

    @property
    def is_overnight(self) -> bool:
        """Whether the hours asked of each day run past midnight."""
        return self.hours is not None and self.hours.is_overnight

    @property
    def takes_long_steps(self) -> bool:
        """Whether every overlapping six-hour step counts, as a short time may miss its middle."""
        return self.hours not in (None, clock.ALL_DAY) or (self.is_timed and self.hour_count < 24)

    @property
    def span(self) -> Interval:
        return Interval(self.intervals[0].start, self.intervals[-1].end)

    @property
    def hour_count(self) -> int:
        return sum(len(interval.hours) for interval in self.intervals)

    def is_clipped(self, index: int) -> bool:
        """Whether a start or end time cuts that day's hours short."""
        whole = clock.interval_of(self.days[index], self.hours or clock.ALL_DAY, self.zone)
        return self.intervals[index] != whole

    def inside(self, bounds: Interval) -> "AskedTime":
        """Keep only the days and hours within the bounds. There may be none."""
        if bounds.start <= self.intervals[0].start and self.intervals[-1].end <= bounds.end:
            return self
        cut = (interval.inside(bounds) for interval in self.intervals)
        kept = {day: each for day, each in zip(self.days, cut, strict=True) if each.seconds}
        return self._replace(days=list(kept), intervals=list(kept.values()), is_timed=True)

    def remaining(self, now: float) -> "AskedTime":
        """Drop the hours that have passed, unless they all have."""
        if "already_passed" in self.caveats or self.intervals[0].start > now:
            return self
        return self.inside(Interval(clock.hour_of(now), self.span.end))


class _Bounds(NamedTuple):
    """What the arguments say, before it is limited to what a tool can answer."""

    first: date
    last: date
    hours: Hours | None
    start: int | None  # `start` and `end` are set only where a time was given.
    end: int | None
    caveats: tuple[Caveat, ...]


def ahead(
    now: float,
    zone: ZoneInfo,
    arguments: TimeArguments,
    *,
    default_days: int = DEFAULT_DAYS,
    least_days: int = 0,
    takes_instants: bool = False,
    in_full: bool = False,
    after: date | None = None,
) -> AskedTime:
    """The asked time within the forecast's range. Raises Problem if it has none.

    `after` is the earliest date that a weekday can mean. `least_days` is for a search, which looks
    on for that long from a start that has no length of its own. `in_full` is for a check, which
    must not leave out the last half hour of `time_of_day`.
    """
    arguments = _split_range(arguments)
    parser = Parser(now, zone, takes_instants=takes_instants or bool(arguments.end))
    today = parser.today
    opening = parser.read(arguments.start or "today", after=after and max(after, today))
    last_possible = today + timedelta(days=FORECAST_DAYS - 1)
    opening = opening._replace(dates=opening.dates.remaining(today))
    if opening.dates.first < today:
        raise Problem("before_forecast", today=today)
    if opening.dates.first > last_possible:
        raise Problem("after_forecast", last=last_possible)
    closing = _parse_end(parser, opening, arguments.end)
    length = max(least_days, 1 if arguments.start else default_days)
    if least_days and opening.closes_at and not (closing or arguments.days):
        is_from_now = opening.closes_at <= now
        arguments = arguments._replace(days=max(length, default_days) if is_from_now else length)
    bounds = _bounds(opening, closing, arguments, length, zone)
    if bounds.first > last_possible:
        raise Problem("after_forecast", last=last_possible)

    if in_full and bounds.hours:
        bounds = bounds._replace(hours=bounds.hours.in_full)
    beyond = DateRange(last_possible + _A_DAY, bounds.last) if bounds.last > last_possible else None
    asked = _to_asked_time(
        bounds._replace(last=min(bounds.last, last_possible)), zone, earliest=today
    )
    # In India, hours of weather begin at half past, so at 00:10 the one under way began yesterday.
    if clock.hour_of(now) < asked.span.start <= now:
        under_way = asked.intervals[0]._replace(start=clock.hour_of(now))
        asked = asked._replace(intervals=[under_way, *asked.intervals[1:]])
    caveats = asked.caveats
    if asked.span.end <= now:
        caveats += ("already_passed",)
    elif asked.days == [today] and asked.hours and now < asked.span.end - DAY:
        caveats += ("coming_night",)
    if opening.dates.own_length == 1 and "week" in normalize(arguments.start or "").split():
        caveats += ("week_ends_today",)
    return asked._replace(caveats=caveats, beyond=beyond, passes_over=opening.dates.passes_over)


def ahead_or_typical(
    now: float, zone: ZoneInfo, arguments: TimeArguments, after: date | None = None
) -> AskedTime:
    """As `ahead`, but a time wholly beyond the forecast gives its whole days, as typical."""
    try:
        return ahead(now, zone, arguments, after=after)
    except Problem as problem:
        if problem.code != "after_forecast":
            raise
    return _typical(now, zone, arguments, after)


def _typical(now: float, zone: ZoneInfo, arguments: TimeArguments, after: date | None) -> AskedTime:
    asked = any_dates(now, zone, arguments, MAX_DAYS, after)._replace(basis="typical")
    start, end, _, time_of_day = _split_range(arguments)
    ends = (Parser(now, zone).read(text, after=asked.days[0]) for text in (start, end) if text)
    if dates.parse_hours(time_of_day or "all") != clock.ALL_DAY or any(
        each.is_timed for each in ends
    ):
        return asked._replace(caveats=(*asked.caveats, "hours_unused"))
    return asked


def at_any_time(
    now: float, zone: ZoneInfo, arguments: TimeArguments, after: date | None = None
) -> AskedTime:
    """The time of a comparison, whose basis is that of most of it.

    Otherwise a month that has just begun, or that the forecast just reaches, would be ranked by its
    first day.
    """
    today = clock.local(now, zone).date()
    try:
        days = any_dates(now, zone, arguments, MAX_DAYS, after).days
        if today - days[0] > max(days[-1] - today, timedelta(0)):
            return in_the_past(now, zone, arguments, by_hour=False)
        asked = ahead_or_typical(now, zone, arguments, after)
    except Problem as problem:
        if problem.code == "before_forecast":
            raise Problem("past_and_future", today=today) from None
        if problem.code == "end_before_start":  # As "1 October" to "yesterday" is, looking ahead.
            with suppress(Problem):
                past = in_the_past(now, zone, arguments, by_hour=False)
                if "not_over" not in past.caveats:
                    return past
        raise
    if len(asked.days_beyond) > MOST_BEYOND_FOR_EACH_DAY * len(asked.days):
        asked = _typical(now, zone, arguments, after)
        asked = asked.inside(Interval(clock.whole_day(today, zone).start, asked.span.end))
        return asked._replace(is_timed=False, caveats=(*asked.caveats, "forecast_begins"))
    return asked


def leg(now: float, zone: ZoneInfo, entries: Sequence[str], time_of_day: str | None) -> AskedTime:
    """The time of the last of a trip's entries. A weekday follows the entry before it."""
    *earlier, arguments = (
        _split_trip_entry(text)._replace(time_of_day=time_of_day) for text in entries
    )
    after = None
    for each in earlier:
        with suppress(Problem):  # An invalid entry is reported when its own leg is read.
            for text in filter(None, (each.start, each.end)):
                if (read := Parser(now, zone).read(text, after=after).dates).first.year in YEARS:
                    after = read.last
    if not arguments.start:
        raise Problem("date_invalid", argument="dates")
    try:
        return at_any_time(now, zone, arguments, after)
    except Problem as problem:
        raise Problem(problem.code, **problem.facts | {"argument": "dates"}) from None


def any_dates(
    now: float, zone: ZoneInfo, arguments: TimeArguments, most_days: int, after: date | None = None
) -> AskedTime:
    """The asked time as whole days, in the past or the future."""
    arguments, parser = _split_range(arguments), Parser(now, zone)
    opening = parser.read(arguments.start or "today", after=after and max(after, parser.today))
    if opening.dates.first.year not in YEARS:
        raise Problem("year_out_of_range", first=YEARS[0], last=YEARS[-1])
    closing = _parse_end(parser, opening, arguments.end)
    whole_days = arguments._replace(time_of_day=None)
    bounds = _bounds(Phrase(opening.dates), closing and Phrase(closing.dates), whole_days, 1, zone)
    if bounds.last.year not in YEARS:
        raise Problem("year_out_of_range", first=YEARS[0], last=YEARS[-1])
    if (bounds.last - bounds.first).days >= most_days:
        raise Problem("too_many_dates", most=most_days)
    return _to_asked_time(bounds, zone)._replace(passes_over=opening.dates.passes_over)


def in_the_past(
    now: float, zone: ZoneInfo, arguments: TimeArguments, *, by_hour: bool
) -> AskedTime:
    """The asked time in the past. Days end with yesterday, and hours with the last full hour."""
    opening, bounds = _past_bounds(Parser(now, zone, True, by_hour), arguments)
    today = clock.local(now, zone).date()
    is_timed = opening.is_timed or bounds.end is not None
    is_open_ended = not arguments.end and opening.dates.own_length and bounds.last == today - _A_DAY
    if is_open_ended and not is_timed:
        # "The last 90 days" are meant to run up to now, so the answer notes that today is left out.
        bounds = _up_to_yesterday(bounds._replace(last=today), today)
    elif not (by_hour or is_timed):
        bounds = _up_to_yesterday(bounds, today)
    bounds = bounds._replace(last=min(bounds.last, today))
    if (bounds.last - bounds.first).days >= MAX_DAYS:
        raise Problem("too_many_days", most=MAX_DAYS)
    asked = _to_asked_time(bounds, zone, earliest=HISTORY_BEGINS)
    asked = asked.inside(Interval(asked.span.start, clock.hour_of(now)))
    if not asked.hour_count:
        raise Problem("not_yet_past")
    return asked._replace(basis="history")


def past_months(now: float, zone: ZoneInfo, arguments: TimeArguments) -> DateRange:
    """The dates that are to be summed by month, up to yesterday."""
    parser, arguments = Parser(now, zone, past=True), _split_range(arguments)
    opening, bounds = _past_bounds(parser, arguments._replace(time_of_day=None))
    if opening.is_timed or bounds.end is not None:
        raise Problem("time_by_month")
    if not (arguments.end or opening.dates.own_length):
        length = calendar.monthrange(bounds.first.year, bounds.first.month)[1]
        bounds = bounds._replace(last=bounds.first.replace(day=length))
    return DateRange(bounds.first, _up_to_yesterday(bounds, parser.today).last)


def _past_bounds(parser: Parser, arguments: TimeArguments) -> tuple[Phrase, _Bounds]:
    arguments, today = _split_range(arguments), parser.today
    opening = parser.read(arguments.start or "yesterday")
    if opening.dates.first > today:
        raise Problem("after_history", today=today)
    if opening.dates.first < HISTORY_BEGINS:
        raise Problem("before_history", first=HISTORY_BEGINS)
    parser = parser._replace(takes_instants=parser.takes_instants or opening.is_timed)
    closing = _parse_end(parser, opening, arguments.end)
    if closing and closing.dates.last < opening.dates.first:  # Monday to Friday, asked on Friday.
        closing = _parse_end(parser._replace(past=False), opening, arguments.end)
    bounds = _bounds(opening, closing, arguments, 1, parser.zone)
    if bounds.last > today:
        bounds = bounds._replace(caveats=(*bounds.caveats, "not_over"))
    return opening, bounds


def _up_to_yesterday(bounds: _Bounds, today: date) -> _Bounds:
    if bounds.first >= today:
        raise Problem("after_history", today=today)
    if bounds.last < today:
        return bounds
    return bounds._replace(last=today - _A_DAY, caveats=(*bounds.caveats, "today_left_out"))


def _split_range(arguments: TimeArguments) -> TimeArguments:
    """Split a `start` such as "Friday 18:00 to Sunday" or "since 1 May" into `start` and `end`."""
    text = "" if arguments.end else " ".join((arguments.start or "").split())
    found = _RANGE.fullmatch(_SINCE.sub(r"\1 to today", text))
    if found:
        arguments = arguments._replace(start=found[1], end=found[2])
    return arguments._replace(start=_with_year_of(arguments.end, arguments.start))


def _with_year_of(end: str | None, start: str | None) -> str | None:
    """Give a start such as "November" the year that an end such as "February 2026" implies."""
    year = _YEAR.search(end or "")
    if not (year and end and start) or _YEAR.search(start) or _RELATIVE.match(start):
        return start
    with suppress(Problem):  # The start is a weekday, say, or the end has a time.
        read = partial(dates.parse_dates, today=date(int(year[0]), 1, 1))
        is_a_year_before = read(f"{start} {year[0]}").first > read(end).last
        return f"{start} {int(year[0]) - is_a_year_before}"
    return start


def _split_trip_entry(text: str) -> TimeArguments:
    """Split "2026-12-28/2026-12-29" or "Mon-Tue", but not a single date with a separator."""
    for halves in (text.split("/"), text.split("-")):
        if len(halves) == 2 and not any(_NO_DATE.fullmatch(half.strip()) for half in halves):
            return TimeArguments(halves[0].strip(), halves[1].strip())
    return _split_range(TimeArguments(text.strip()))


def _parse_end(parser: Parser, opening: Phrase, end: str | None) -> Phrase | None:
    """Parse `end` so that it comes after the start."""
    if not end:
        return None
    closing = parser.read(end, "end", after=opening.dates.first)
    # "22:00" to "06:00" ends on the next date, and Friday 18:00 to Friday 09:00 in the next week.
    start = _begins(opening, parser.zone)
    if start and closing.closes_at and closing.closes_at <= start:
        return parser.read(end, "end", after=opening.dates.first + _A_DAY)
    return closing


def _begins(phrase: Phrase, zone: ZoneInfo) -> int | None:
    if phrase.hours:
        return clock.interval_of(phrase.dates.first, phrase.hours, zone).start
    return phrase.exact.start if phrase.exact else None


def _ends(phrase: Phrase, zone: ZoneInfo) -> int | None:
    if phrase.hours:
        return clock.interval_of(phrase.dates.last, phrase.hours, zone).end
    return phrase.exact.end if phrase.exact and phrase.closes_at is None else phrase.closes_at


def _bounds(
    opening: Phrase,
    closing: Phrase | None,
    arguments: TimeArguments,
    default_days: int,
    zone: ZoneInfo,
) -> _Bounds:
    """Combine the parsed start and end with `days` and `time_of_day`."""
    hours = dates.parse_hours(arguments.time_of_day) if arguments.time_of_day else None
    caveats: list[Caveat] = []
    if not opening.hours and normalize(arguments.time_of_day or "") == "midnight":
        caveats.append("opening_midnight")
    if opening.hours and not closing:
        opening, hours, is_within = _within_part_of_day(opening, opening.hours, hours)
        caveats += [] if is_within else ["part_of_day_unused"]
    first, start, end = opening.dates.first, _begins(opening, zone), None

    if closing:
        last, end = closing.dates.last, _ends(closing, zone)
    elif opening.exact and not (opening.closes_at and (arguments.days or arguments.time_of_day)):
        last, end = first, opening.exact.end
    else:
        last = first + timedelta(
            days=(opening.dates.own_length or arguments.days or default_days) - 1
        )
    if closing and (last < first or (end and end <= (start or clock.whole_day(first, zone).start))):
        raise Problem("end_before_start")
    if end is not None:
        last = max(first, clock.local(end - clock.HOUR, zone).date())
    if arguments.days and arguments.days != (last - first).days + 1:
        caveats.append("days_unused")
    return _Bounds(first, last, hours, start, end, tuple(caveats))


def _within_part_of_day(
    opening: Phrase, part: Hours, hours: Hours | None
) -> tuple[Phrase, Hours, bool]:
    """The dates and hours of "tonight" or "Friday morning", which `time_of_day` may narrow."""
    dates = opening.dates
    if part == TONIGHT:
        dates = dates._replace(own_length=dates.own_length or 1)
    if hours is None or hours == clock.ALL_DAY:
        return Phrase(dates), part, True
    if part.is_overnight and hours.first < 12:  # Tonight at 2 is on tomorrow's date.
        return Phrase(Dates(dates.first + _A_DAY, dates.own_length)), hours, True
    return Phrase(dates), hours, hours.first < part.end and part.first < hours.end


def _to_asked_time(bounds: _Bounds, zone: ZoneInfo, earliest: date = date.min) -> AskedTime:
    """Make each day's interval, and cut the first and the last to any start and end times."""
    first, hours = bounds.first, bounds.hours
    if bounds.start is not None and hours and hours.is_overnight and first > earliest:
        first -= _A_DAY  # The night before may still be under way.
    days = DateRange(first, bounds.last).days
    intervals = [clock.interval_of(day, hours or clock.ALL_DAY, zone) for day in days]
    asked = AskedTime(zone, days, intervals, hours, caveats=bounds.caveats)
    if not asked.hour_count or (bounds.start and bounds.start == bounds.end):
        raise Problem("hour_skipped")
    if bounds.start is None and bounds.end is None:
        return asked
    span = Interval(bounds.start or asked.span.start, bounds.end or asked.span.end)
    if hours in (None, clock.ALL_DAY):
        # Where the first or the last hour lies across midnight, as in India, it is taken whole.
        intervals[0] = intervals[0]._replace(start=min(span.start, intervals[0].start))
        intervals[-1] = intervals[-1]._replace(end=max(span.end, intervals[-1].end))
    asked = asked._replace(intervals=intervals).inside(span)
    if not asked.days:
        raise Problem("no_such_hours")
    return asked._replace(is_timed=True)
