"""Sums days up into months, and the same month of several years into a typical one."""

from collections.abc import Sequence
from statistics import fmean

from tools.weather.domain.readings import Day, Month
from tools.weather.domain.totals import combined
from tools.weather.domain.variables import Combine

WET_DAY_MM = 1.0
FREEZING = 0.0


def month_of(days: Sequence[Day]) -> Month:
    def of(combine: Combine, name: str) -> float | None:
        return combined(combine, (day.values.get(name) for day in days))

    wet_days = of(lambda amounts: sum(amount >= WET_DAY_MM for amount in amounts), "precipitation")
    lows = {day.date.day: day.values["low"] for day in days if "low" in day.values}
    frosty = [day for day, low in lows.items() if low <= FREEZING]
    return Month(
        year=days[0].date.year,
        month=days[0].date.month,
        days=sum({"low", "high", "precipitation"} <= day.values.keys() for day in days),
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
