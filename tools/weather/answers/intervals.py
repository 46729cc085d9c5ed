"""Selects and sums up the hours that a caller asked for, for the tools that cover an interval."""

import time
from collections.abc import Sequence
from datetime import date
from zoneinfo import ZoneInfo

from tools.weather.answers import rows, wording
from tools.weather.datasets.extras import Extended, Version
from tools.weather.datasets.past import LATEST_HOURS
from tools.weather.domain import aggregates, climate, clock, seasons
from tools.weather.domain.aggregates import Aggregate, ByDay, Totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from weathermcp.family import ToolError, Unavailable
from weathermcp.family.datasets import spare_megabytes
from weathermcp.family.storage import MemoryTier

_day_totals: MemoryTier[tuple[Version, date], Totals] = MemoryTier(
    "day totals", megabytes=lambda: min(10, max(1, spare_megabytes())), size_of=lambda _: 800
)


def whole_day(timeline: Timeline, day: date, zone: ZoneInfo, version: Version | None) -> Totals:
    """A day's totals. They are summed once for each version of a forecast, and then shared."""
    if version and (known := _day_totals.get((version, day))):
        return known
    summed = aggregates.totals_over(timeline, clock.whole_day(day, zone))
    if version:
        _day_totals.put((version, day), summed)
    return summed


def sum_up(extended: Extended, asked: AskedTime, counted: AskedTime) -> tuple[ByDay, Aggregate]:
    """The totals of each whole day in `asked`, and the aggregate of the hours in `counted`."""
    timeline, version = extended.timeline, extended.version
    days = {day: whole_day(timeline, day, asked.zone, version) for day in asked.days}
    found = aggregates.aggregate(timeline, counted, days)
    if extended.typical_year and "normal" in extended.include:
        days, found = climate.with_normals(days, found, extended.typical_year)
    if extended.thresholds:
        days, found = seasons.with_degree_days(days, found, extended.thresholds)
    return days, found


def sum_up_past(extended: Extended, asked: AskedTime) -> tuple[ByDay, Aggregate]:
    """The totals of each whole day, and the aggregate of an asked time that has passed."""
    days, past = sum_up(extended, asked, asked)
    if not past.steps:
        raise Unavailable(
            extended.failures.get(LATEST_HOURS)
            or "The archive has no data for those dates yet. It can lag by a few days."
        )
    return days, seasons.looking_back(past)


def day_rows(days: ByDay, place: Location, system: System) -> list[rows.DayRow]:
    with_sun = len(days) <= 31
    return [rows.day(day, days[day], place, system, with_sun=with_sun) for day in days]


def hour_rows(
    extended: Extended, asked: AskedTime, place: Location, system: System
) -> list[rows.HourRow]:
    return rows.hours(aggregates.steps_of(extended.timeline, asked), place, system)


def hours_within(hours: Sequence[Moment], asked: AskedTime) -> list[Moment]:
    return [
        hour
        for start, end in asked.intervals
        for hour in hours
        if hour.values and start <= hour.time < end
    ]


def covered_time(asked: AskedTime, hours: Sequence[Moment], what: str) -> tuple[AskedTime, str]:
    """Cut the asked time where the data ends, and word a note on that and on any caveats."""
    end = max((hour.time + HOUR for hour in hours), default=0)
    reach = f"The {what} reaches only to {wording.moment(end, asked.zone)}."
    if not hours:
        raise ToolError(
            f"The {what} at hand has no hours. Leave start and time_of_day out, or try later."
        )
    if end <= asked.span.start:
        raise ToolError(f"{reach} Ask for an earlier time.")
    reached = asked.inside(clock.Interval(asked.span.start, end))
    is_cut = reached is not asked or asked.beyond
    return reached, wording.sentences(wording.caveats(asked), reach if is_cut else "")


def peak_hour(hours: Sequence[Moment], name: str, *, lowest: bool = False) -> Moment | None:
    """The first hour in which the named value is at its highest, or its lowest."""
    known = (hour for hour in hours if name in hour.values)
    return (min if lowest else max)(known, key=lambda hour: hour.values[name], default=None)


def sum_up_remaining(extended: Extended, asked: AskedTime) -> tuple[ByDay, Aggregate]:
    """The totals of each whole day, and the aggregate of the asked hours that have not passed."""
    days, ahead = sum_up(extended, asked, asked.remaining(time.time()))
    if not ahead.steps:
        raise Unavailable(
            "The forecast at hand does not cover that time, as the main source is unavailable "
            "or has no data for it. Ask for another time, or try again in a few minutes."
        )
    return days, ahead


def remaining_totals(ahead: Aggregate, system: System) -> rows.TotalsRow | None:
    """The totals row, or None if all of the asked time has passed."""
    return None if "already_passed" in ahead.asked.caveats else rows.totals(ahead, system)
