"""What is normal for a date, from the typical months around it."""

import calendar
from collections.abc import Mapping
from datetime import date, timedelta
from statistics import fmean
from typing import NamedTuple

from tools.weather.domain.clock import DAY
from tools.weather.domain.digest import ByDay, Digest
from tools.weather.domain.readings import Month
from tools.weather.domain.totals import Totals

TypicalYear = Mapping[int, Month]  # It has all twelve.


class Normal(NamedTuple):
    low: float
    high: float
    precipitation: float
    wet_share: float  # Of days.


def on(day: date, year: TypicalYear) -> Normal:
    """Temperatures run in a line from one month's middle to the next. Rain is spread evenly."""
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


def over(days: list[date], year: TypicalYear) -> Normal:
    """The sum of the precipitation, and the means of the rest."""
    lows, highs, amounts, shares = zip(*(on(day, year) for day in days), strict=True)
    return Normal(fmean(lows), fmean(highs), sum(amounts), fmean(shares))


def added_to_days(days: ByDay, year: TypicalYear) -> ByDay:
    """A day's temperature is halfway between its low and its high, as the normal is."""
    compared = {}
    for day, summed in days.items():
        normal, figure = on(day, year), summed.figures
        added = {"precipitation_normal": normal.precipitation}
        if not summed.incomplete:
            both = figure["temperature_min"] + figure["temperature_max"]
            added["temperature_vs_normal"] = (both - normal.low - normal.high) / 2
        compared[day] = _with(summed, added)
    return compared


def added_to_digest(digest: Digest, compared: ByDay) -> Digest:
    """Part of a day gets its share of the normal rain, but the whole day's temperature anomaly."""
    days = [compared[day].figures for day in digest.asked.days]
    shares = (min(1, stretch.seconds / DAY) for stretch in digest.asked.stretches)
    amounts = (day["precipitation_normal"] * share for day, share in zip(days, shares, strict=True))
    added = {"precipitation_normal": sum(amounts)}
    if known := [day["temperature_vs_normal"] for day in days if "temperature_vs_normal" in day]:
        added["temperature_vs_normal"] = fmean(known)
    return digest._replace(totals=_with(digest.totals, added))


def _with(summed: Totals, figures: dict[str, float]) -> Totals:
    return summed._replace(figures=summed.figures | figures)
