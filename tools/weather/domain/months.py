"""Sums hours up into months, and the same month of several years into a typical one."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from statistics import fmean
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.dates import DateRange
from tools.weather.domain.readings import Day, Month
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.totals import combined
from tools.weather.domain.variables import Combine

WET_DAY_MM = 1.0
FREEZING = 0.0
# The variables that a month is summed from.
VARIABLES = ("temperature", "precipitation", "snowfall")


def summed(hours: Timeline, dates: DateRange, zone: ZoneInfo) -> list[Month]:
    """Each month that the dates touch, from the same local days as a daily answer has."""
    hours = hours.with_columns({name: hours.column(name) for name in VARIABLES})
    days = (_day(hours, day, zone) for day in dates.days)
    return [_month(list(own)) for _, own in groupby(days, lambda day: day.date.month)]


def _day(hours: Timeline, day: date, zone: ZoneInfo) -> Day:
    stretch = clock.whole_day(day, zone)
    own = hours.within([stretch])
    temperatures, amounts, snow = map(own.column, VARIABLES)
    values = {
        "low": combined(min, temperatures),
        "high": combined(max, temperatures),
        "precipitation": combined(sum, amounts),
        "snowfall": combined(sum, snow),
        "is_whole": len(own) == len(stretch.hours) and None not in (*temperatures, *amounts),
    }
    known = {name: round(value, 2) for name, value in values.items() if value is not None}
    return Day(date=day, values=known)


def _month(days: Sequence[Day]) -> Month:
    def of(combine: Combine, name: str) -> float | None:
        return combined(combine, (day.values.get(name) for day in days))

    wet_days = of(lambda amounts: sum(amount >= WET_DAY_MM for amount in amounts), "precipitation")
    lows = {day.date.day: day.values["low"] for day in days if "low" in day.values}
    frosty = [day for day, low in lows.items() if low <= FREEZING]
    return Month(
        year=days[0].date.year,
        month=days[0].date.month,
        days=sum(bool(day.values["is_whole"]) for day in days),
        temperature_min=of(min, "low"),
        temperature_max=of(max, "high"),
        typical_low=of(fmean, "low"),
        typical_high=of(fmean, "high"),
        precipitation=of(sum, "precipitation"),
        snowfall=of(sum, "snowfall"),
        wet_days=wet_days,
        frost_days=len(frosty) if lows else None,
        first_frost_day=min(frosty, default=None),
        last_frost_day=max(frosty, default=None),
    )


def typical(months: Sequence[Month]) -> Month:
    """The extremes of them all, and the means of the rest."""

    def of(combine: Combine, name: str) -> float | None:
        return combined(combine, (getattr(month, name) for month in months))

    means = ("typical_low", "typical_high", "precipitation", "snowfall", "wet_days", "frost_days")
    extremes = {
        "temperature_min": of(min, "temperature_min"),
        "temperature_max": of(max, "temperature_max"),
    }
    return months[-1].model_copy(update=extremes | {name: of(fmean, name) for name in means})


def typical_year(months: Sequence[Month]) -> dict[int, Month]:
    """By number, each month that some year has whole."""
    whole = [month for month in months if month.is_whole]
    numbers = sorted({month.month for month in whole})
    return {number: typical([each for each in whole if each.month == number]) for number in numbers}
