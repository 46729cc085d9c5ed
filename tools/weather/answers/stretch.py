"""What forecasts, comparisons and history share: an asked time summed up, with its extras."""

from tools.weather.answers import rows
from tools.weather.datasets.extras import Extended
from tools.weather.domain import aggregates
from tools.weather.domain.aggregates import Aggregate, ByDay
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import aggregate_with_normals, days_with_normals
from tools.weather.domain.location import Location
from tools.weather.domain.units import System


def summed_up(extended: Extended, asked: AskedTime, counted: AskedTime) -> tuple[ByDay, Aggregate]:
    """The whole days that were asked about, and a digest of the hours that count."""
    days = aggregates.daily_totals(extended.timeline, asked)
    found = aggregates.aggregate(extended.timeline, counted, days)
    if extended.typical_year and "normal" in extended.include:
        days = days_with_normals(days, extended.typical_year)
        found = aggregate_with_normals(found, days)
    return days, found


def day_rows(days: ByDay, place: Location, system: System) -> list[rows.DeepDayRow]:
    with_sun = len(days) <= 31
    return [rows.day(rows.DeepDayRow, day, days[day], place, system, with_sun) for day in days]


def hour_rows(
    extended: Extended, asked: AskedTime, place: Location, system: System
) -> list[rows.DeepHourRow]:
    return rows.hours(
        rows.DeepHourRow, aggregates.steps_of(extended.timeline, asked), place, system
    )
