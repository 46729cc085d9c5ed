"""The figures that sum up a season: degree days, the mean temperature and the share of normal."""

from datetime import date
from typing import NamedTuple

from tools.weather.domain import aggregates, clock
from tools.weather.domain.aggregates import Aggregate, ByDay, Totals
from tools.weather.domain.timeline import Timeline

DEGREE_DAYS = ("degree_days_above", "degree_days_below")
# A percentage of less precipitation than this, in millimetres, would say nothing.
LEAST_NORMAL_MM = 0.5


class Thresholds(NamedTuple):
    """The temperatures, in °C, between which degree days are counted."""

    base: float
    cap: float | None = None

    def degree_days(self, low: float, high: float) -> tuple[float, float]:
        """How far a day is above the base, and how far below it. At least one of them is 0."""
        if self.cap is not None:
            low, high = (min(max(each, self.base), self.cap) for each in (low, high))
        difference = (low + high) / 2 - self.base
        return max(0, difference), max(0, -difference)


def with_degree_days(
    days: ByDay, summed: Aggregate, thresholds: Thresholds
) -> tuple[ByDay, Aggregate]:
    """Add degree days to whole days, and their sums to the totals of those that were asked for.

    A day that lacks hours has none. The totals also get `degree_days_counted`, which is how many
    days had them.
    """
    found = {
        day: thresholds.degree_days(*totals.extremes)
        for day, totals in days.items()
        if not totals.incomplete
    }
    days = days | {
        day: days[day].with_figures(dict(zip(DEGREE_DAYS, found[day], strict=True)))
        for day in found
    }
    if counted := [found[day] for day in summed.asked.days if day in found]:
        above, below = map(sum, zip(*counted, strict=True))
        summed = summed.with_figures(
            degree_days_above=above, degree_days_below=below, degree_days_counted=len(counted)
        )
    return days, summed


def with_mean_temperature(totals: Totals, steps: Timeline) -> Totals:
    mean = aggregates.mean_over_time(steps.column("temperature"), steps)
    return totals if mean is None else totals.with_figures({"temperature_mean": mean})


def looking_back(summed: Aggregate) -> Aggregate:
    """Add the mean temperature and, if all the hours and the normal are known, its percentage."""
    summed = summed._replace(totals=with_mean_temperature(summed.totals, summed.steps))
    figures = summed.totals.figures
    if summed.totals.incomplete or figures.get("precipitation_normal", 0) < LEAST_NORMAL_MM:
        return summed
    share = figures["precipitation"] / figures["precipitation_normal"]
    return summed.with_figures(precipitation_percent_of_normal=100 * share)


def dates_of_extremes(summed: Aggregate) -> dict[str, date]:
    """The first local dates with the lowest and the highest temperature, by their fields' names."""
    temperatures, figures = summed.steps.column("temperature"), summed.totals.figures
    return {
        f"{name}_date": clock.local(
            summed.steps.starts[temperatures.index(figures[name])], summed.asked.zone
        ).date()
        for name in ("temperature_min", "temperature_max")
        if name in figures and figures[name] in temperatures
    }
