"""The time that a question is about, by the place's own clock."""

import calendar
from datetime import date, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain import clock, dates
from tools.weather.domain.clock import Hours, Stretch
from tools.weather.domain.dates import DateRange
from tools.weather.domain.problems import Problem

DEFAULT_DAYS = 3
FORECAST_DAYS = 16
HISTORY_BEGINS = date(1940, 1, 1)

Caveat = Literal["cut_short", "already_passed", "coming_night"]


class AskedTime(NamedTuple):
    days: list[date]
    hours: Hours | None
    stretches: list[Stretch]  # One for each day.
    caveat: Caveat | None

    @property
    def is_whole_days(self) -> bool:
        return self.hours in (None, clock.ALL_DAY)


def ahead(
    now: float, zone: ZoneInfo, start: str | None, days: int | None, time_of_day: str | None
) -> AskedTime:
    """The part of a forecast that these arguments ask about."""
    local_now = clock.local(now, zone)
    today = local_now.date()
    last_possible = today + timedelta(days=FORECAST_DAYS - 1)
    asked = dates.parse(start or "today", today)
    hours = clock.parse_hours(time_of_day) if time_of_day else None
    if asked.is_tonight:
        hours = clock.NIGHT if hours in (None, clock.ALL_DAY) else hours
        if hours and hours.first < 12:  # Tonight at 2 is on tomorrow's date.
            asked = asked._replace(first=today + timedelta(days=1))
    if asked.first < today:
        raise Problem("before_forecast", today=today)
    if asked.first > last_possible:
        raise Problem("after_forecast", last=last_possible)
    length = asked.own_length or days or (1 if start else DEFAULT_DAYS)
    last = asked.first + timedelta(days=length - 1)
    covered = DateRange(asked.first, min(last, last_possible)).days
    stretches = [clock.stretch(day, hours or clock.ALL_DAY, zone) for day in covered]
    if all(stretch.start >= stretch.end for stretch in stretches):
        raise Problem("hour_skipped")
    caveat: Caveat | None = None
    if last > last_possible:
        caveat = "cut_short"
    elif stretches[-1].end <= now:
        caveat = "already_passed"
    elif asked.is_tonight and local_now.hour < clock.NIGHT.end % 24:
        caveat = "coming_night"
    return AskedTime(covered, hours, stretches, caveat)


def in_the_past(today: date, start: str, end: str | None, *, by_month: bool) -> DateRange:
    """The dates that these arguments ask about, up to yesterday."""
    opening = closing = dates.parse(start, today, past=True)
    if end and HISTORY_BEGINS <= opening.first < today:
        closing = dates.parse(end, today, argument="end", past=True, near=opening.first)
        if closing.last < opening.first:  # Monday to Friday, asked on Friday.
            closing = dates.parse(end, today, argument="end", near=opening.first)
    if opening.first >= today or closing.first > today:
        raise Problem("after_history", today=today)
    if opening.first < HISTORY_BEGINS:
        raise Problem("before_history", first=HISTORY_BEGINS)
    if closing.last < opening.first:
        raise Problem("end_before_start")
    last = closing.last
    if by_month and not (end or opening.own_length):
        last = last.replace(day=calendar.monthrange(last.year, last.month)[1])
    return DateRange(opening.first, min(last, today - timedelta(days=1)))
