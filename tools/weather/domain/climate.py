"""Monthly totals, typical months, what is normal for a date, and the frost season."""

import calendar
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from statistics import fmean, median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.aggregates import Aggregate, ByDay, Totals, combined, makes_a_wet_day
from tools.weather.domain.clock import DAY
from tools.weather.domain.dates import DateRange
from tools.weather.domain.readings import Day, Month
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import Combine

FREEZING = 0.0
# The variables that a month is summed from.
MONTHLY_VARIABLES = ("temperature", "precipitation", "snowfall")


def monthly_totals(hours: Timeline, dates: DateRange, zone: ZoneInfo) -> list[Month]:
    """Sum hours into each month that the dates touch, by way of local days."""
    hours = hours.with_columns({name: hours.column(name) for name in MONTHLY_VARIABLES})
    days = (_day(hours, day, zone) for day in dates.days)
    return [_month(list(own)) for _, own in groupby(days, lambda day: day.date.month)]


def _day(hours: Timeline, day: date, zone: ZoneInfo) -> Day:
    interval = clock.whole_day(day, zone)
    own = hours.within([interval])
    temperatures, amounts, snow = map(own.column, MONTHLY_VARIABLES)
    values = {
        "low": combined(min, temperatures),
        "high": combined(max, temperatures),
        "precipitation": combined(sum, amounts),
        "snowfall": combined(sum, snow),
        "is_whole": len(own) == len(interval.hours) and None not in (*temperatures, *amounts),
    }
    known = {name: round(value, 2) for name, value in values.items() if value is not None}
    return Day(date=day, values=known)


def _month(days: Sequence[Day]) -> Month:
    def of(combine: Combine, name: str) -> float | None:
        return combined(combine, (day.values.get(name) for day in days))

    wet_days = of(lambda amounts: sum(map(makes_a_wet_day, amounts)), "precipitation")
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


def typical_month(months: Sequence[Month]) -> Month:
    """Combine one month of several years: the extremes of them all, and the means of the rest."""

    def of(combine: Combine, name: str) -> float | None:
        return combined(combine, (getattr(month, name) for month in months))

    means = ("typical_low", "typical_high", "precipitation", "snowfall", "wet_days", "frost_days")
    extremes = {
        "temperature_min": of(min, "temperature_min"),
        "temperature_max": of(max, "temperature_max"),
    }
    return months[-1].model_copy(update=extremes | {name: of(fmean, name) for name in means})


def typical_year(months: Sequence[Month]) -> dict[int, Month]:
    """The typical month for each month's number, from the complete months only."""
    whole = [month for month in months if month.is_whole]
    numbers = sorted({month.month for month in whole})
    return {
        number: typical_month([each for each in whole if each.month == number])
        for number in numbers
    }


TypicalYear = Mapping[int, Month]  # Keyed by the month's number, with all twelve months.


class Normal(NamedTuple):
    """What is normal for a date, or for several."""

    low: float
    high: float
    precipitation: float
    wet_share: float  # The fraction of days that are wet.


def normal_on(day: date, year: TypicalYear) -> Normal:
    """The normal for a date.

    Temperatures are interpolated between the middles of two months. Rain is spread evenly.
    """
    length = calendar.monthrange(day.year, day.month)[1]
    from_middle = (day.day - 0.5) / length - 0.5
    neighbour = day.replace(day=15) + timedelta(days=30 if from_middle > 0 else -30)
    own, other, share = year[day.month], year[neighbour.month], abs(from_middle)
    return Normal(
        low=(1 - share) * (own.typical_low or 0) + share * (other.typical_low or 0),
        high=(1 - share) * (own.typical_high or 0) + share * (other.typical_high or 0),
        precipitation=(own.precipitation or 0) / length,
        wet_share=(own.wet_days or 0) / length,
    )


def normal_over(days: list[date], year: TypicalYear) -> Normal:
    """The normal for several dates: the sum of the precipitation, and the means of the rest."""
    lows, highs, amounts, shares = zip(*(normal_on(day, year) for day in days), strict=True)
    return Normal(fmean(lows), fmean(highs), sum(amounts), fmean(shares))


def days_with_normals(days: ByDay, year: TypicalYear) -> ByDay:
    """Add to each day its normal precipitation, and how much warmer than normal it is.

    Both the day's temperature and the normal are taken as halfway between the low and the high.
    """
    compared = {}
    for day, summed in days.items():
        normal, figure = normal_on(day, year), summed.figures
        added = {"precipitation_normal": normal.precipitation}
        if not summed.incomplete:
            both = figure["temperature_min"] + figure["temperature_max"]
            added["temperature_vs_normal"] = (both - normal.low - normal.high) / 2
        compared[day] = _with(summed, added)
    return compared


def aggregate_with_normals(summed: Aggregate, compared: ByDay) -> Aggregate:
    """Add the normals to an aggregate's totals, from the result of `days_with_normals`.

    Part of a day gets its share of the normal rain, but the whole day's temperature anomaly.
    """
    days = [compared[day].figures for day in summed.asked.days]
    shares = (min(1, interval.seconds / DAY) for interval in summed.asked.intervals)
    amounts = (day["precipitation_normal"] * share for day, share in zip(days, shares, strict=True))
    added = {"precipitation_normal": sum(amounts)}
    if known := [day["temperature_vs_normal"] for day in days if "temperature_vs_normal" in day]:
        added["temperature_vs_normal"] = fmean(known)
    return summed._replace(totals=_with(summed.totals, added))


def _with(summed: Totals, figures: dict[str, float]) -> Totals:
    return summed._replace(figures=summed.figures | figures)


_COMMON_YEAR = 2001  # Neither it nor the next has a 29 February.
SHORTEST_SUMMER_DAYS = 31


class FrostSeason(NamedTuple):
    """The median dates of the first and the last frost. Their year means nothing."""

    winters: int
    frosty_winters: int
    first: date | None = None
    last: date | None = None


def frost_season(months: Sequence[Month], latitude: float) -> FrostSeason:
    """Find when frosts usually begin and end.

    There are no dates where most winters have no frost, or where summer has it too. A winter runs
    from one midsummer to the next, so the months can begin or end in the middle of one. Such a
    winter gives only the date that it holds.
    """
    opening_month = 7 if latitude >= 0 else 1
    opens = date(_COMMON_YEAR, opening_month, 1)
    frosts: dict[int, list[int]] = defaultdict(list)  # Days into each winter, by its first year.
    months_seen: dict[int, set[int]] = defaultdict(set)
    for month in months:
        is_in_second_year = month.month < opening_month
        winter = month.year - is_in_second_year
        months_seen[winter].add(month.month)
        first_of_month = date(_COMMON_YEAR + is_in_second_year, month.month, 1)
        days = filter(None, (month.first_frost_day, month.last_frost_day))
        frosts[winter] += [(first_of_month - opens).days + day - 1 for day in days]

    whole = [winter for winter in frosts if len(months_seen[winter]) == 12]
    counts = len(whole), sum(bool(frosts[winter]) for winter in whole)
    if 2 * counts[1] <= counts[0]:
        return FrostSeason(*counts)
    closing_month = (opening_month - 2) % 12 + 1
    frosty = {winter: days for winter, days in frosts.items() if days}
    first = median(min(frosty[each]) for each in frosty if opening_month in months_seen[each])
    last = median(max(frosty[each]) for each in frosty if closing_month in months_seen[each])
    if 365 - last + first < SHORTEST_SUMMER_DAYS:
        return FrostSeason(*counts)
    return FrostSeason(*counts, opens + timedelta(int(first)), opens + timedelta(int(last)))
