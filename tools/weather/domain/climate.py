"""Monthly totals, typical months, what is normal for a date, and the frost season."""

import calendar
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from statistics import fmean, median
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.aggregates import Aggregate, ByDay, combined, makes_a_wet_day
from tools.weather.domain.clock import DAY
from tools.weather.domain.dates import DateRange
from tools.weather.domain.readings import Day, Month
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import Combine

FREEZING = 0.0
# The variables that a month is summed from.
MONTHLY_VARIABLES = ("temperature", "precipitation", "snowfall")
ALL_MONTHS = frozenset(range(1, 13))


class ClimatePeriod(NamedTuple):
    """The same months, by their numbers, in each of some whole years."""

    years: DateRange
    months: frozenset[int]

    def __str__(self) -> str:
        """A climate is stored under this text, so it must never change."""
        some = () if self.months == ALL_MONTHS else sorted(self.months)
        return " ".join(map(str, [self.years, *some]))

    @classmethod
    def parse(cls, text: str) -> Self:
        first, last, *months = text.split()
        years = DateRange(date.fromisoformat(first), date.fromisoformat(last))
        return cls(years, frozenset(map(int, months)) or ALL_MONTHS)

    @property
    def ranges(self) -> list[DateRange]:
        """Each unbroken run of its dates."""
        runs = groupby(self.years.days, lambda day: day.month in self.months)
        return [DateRange(days[0], days[-1]) for is_in, run in runs if is_in and (days := [*run])]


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
        "mean": combined(fmean, temperatures),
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
    highs = {day.date.day: day.values["high"] for day in days if "high" in day.values}
    frosty = [day for day, low in lows.items() if low <= FREEZING]
    means = [day.values["mean"] for day in days if day.values["is_whole"]]
    return Month(
        year=days[0].date.year,
        month=days[0].date.month,
        days=len(means),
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
        temperature_mean=combined(fmean, means),
        coldest_day=min(lows, key=lows.__getitem__, default=None),
        warmest_day=max(highs, key=highs.__getitem__, default=None),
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


TypicalYear = Mapping[int, Month]  # Keyed by the month's number. It may have only some months.


class Normal(NamedTuple):
    """What is normal for a date, or for several."""

    low: float
    high: float
    precipitation: float
    snowfall: float
    wet_share: float  # The fraction of days that are wet.

    @property
    def mean(self) -> float:
        return (self.low + self.high) / 2


def _share_of_month(day: date, month: Month) -> Normal:
    """A typical month, spread evenly over its days."""
    length = calendar.monthrange(day.year, day.month)[1]
    amounts = (month.precipitation, month.snowfall, month.wet_days)
    return Normal(
        month.typical_low or 0, month.typical_high or 0, *((each or 0) / length for each in amounts)
    )


def _nearest_other_month(day: date) -> tuple[int, float]:
    """The nearer neighbouring month, and its weight: 0 in mid-month, and a half at either end."""
    from_middle = (day.day - 0.5) / calendar.monthrange(day.year, day.month)[1] - 0.5
    neighbour = day.replace(day=15) + timedelta(days=30 if from_middle > 0 else -30)
    return neighbour.month, abs(from_middle)


def _in_whole_months(days: Sequence[date]) -> set[date]:
    """The dates of each calendar month that `days` covers completely."""
    months = (list(own) for _, own in groupby(days, lambda day: day.month))
    return {
        day
        for own in months
        if len(own) == calendar.monthrange(own[0].year, own[0].month)[1]
        for day in own
    }


def months_for_each(days: Sequence[date]) -> set[int]:
    """The numbers of the months that `normal_on` needs for those dates."""
    return {number for day in days for number in (day.month, _nearest_other_month(day)[0])}


def months_for_totals(days: Sequence[date]) -> set[int]:
    """The numbers of the months that `normal_over` needs."""
    whole = _in_whole_months(days)
    return {day.month for day in whole} | months_for_each([*set(days) - whole])


def normal_on(day: date, year: TypicalYear) -> Normal:
    """The normal for a date. Temperatures are interpolated between the middles of two months."""
    neighbour, share = _nearest_other_month(day)
    own, other = _share_of_month(day, year[day.month]), _share_of_month(day, year[neighbour])
    return own._replace(
        low=(1 - share) * own.low + share * other.low,
        high=(1 - share) * own.high + share * other.high,
    )


def normal_over(days: Sequence[date], year: TypicalYear) -> Normal:
    """The normal for several dates: the sums of the amounts, and the means of the rest.

    A whole month has its own normal. Interpolating would make the warmest month seem cooler.
    """
    whole = _in_whole_months(days)
    each = [
        _share_of_month(day, year[day.month]) if day in whole else normal_on(day, year)
        for day in days
    ]
    lows, highs, amounts, snow, shares = zip(*each, strict=True)
    return Normal(fmean(lows), fmean(highs), sum(amounts), sum(snow), fmean(shares))


def with_normals(days: ByDay, summed: Aggregate, year: TypicalYear) -> tuple[ByDay, Aggregate]:
    """Add the normal precipitation, and how much warmer than normal it is, to days and totals.

    Both a day's temperature and the normal are taken as halfway between the low and the high. Part
    of a day gets its share of the normal rain, but the whole day's temperature anomaly.
    """
    normals = {day: normal_on(day, year) for day in days}
    means = {day: fmean(each.extremes) for day, each in days.items() if not each.incomplete}
    compared = {}
    for day, normal in normals.items():
        added = {"precipitation_normal": normal.precipitation}
        if day in means:
            added["temperature_vs_normal"] = means[day] - normal.mean
        compared[day] = days[day].with_figures(added)

    asked = summed.asked
    amounts = (
        normals[day].precipitation * (1 if asked.is_whole_days else min(1, interval.seconds / DAY))
        for day, interval in zip(asked.days, asked.intervals, strict=True)
    )
    summed = summed.with_figures(precipitation_normal=sum(amounts))
    if known := [day for day in asked.days if day in means]:
        anomaly = fmean(means[day] for day in known) - normal_over(known, year).mean
        summed = summed.with_figures(temperature_vs_normal=anomaly)
    return compared, summed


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
