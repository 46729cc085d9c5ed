"""Sums a timeline's steps into totals: for an interval, for each day, and across places.

The table in `variables` says how each variable is summed.
"""

import cmath
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from functools import cache
from itertools import repeat
from statistics import fmean
from typing import Any, NamedTuple, cast

from tools.weather.domain import clock
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.conditions import Prevailing, prevailing
from tools.weather.domain.timeline import Timeline, Values, resample_hourly
from tools.weather.domain.variables import TOTAL, VARIABLES, Combine

WET_DAY_MM = 1.0
LONG_FROM_DAYS = 4
COLD_LINGERS_SECONDS = 12 * HOUR  # The ground can stay frozen this long after the air has thawed.
LATEST_SUNRISE_SECONDS = 14 * HOUR  # After midnight.

_REQUIRED = {"temperature", "precipitation"}
# A provider may lack one of the other variables altogether. Only lacking it in some hours is a gap.
_CHECKED = {
    *_REQUIRED,
    "wind_speed",
    *(name for name in VARIABLES if VARIABLES[name].sums is TOTAL),
}
# The figures that can be merged from those of shorter times, and how.
_MERGED: dict[str, Combine] = {
    variable.name + ending: combine
    for variable in VARIABLES.values()
    for ending, combine in variable.sums.items()
    if combine is not fmean
}


class Totals(NamedTuple):
    """The sums, means and extremes of some steps. `incomplete` says that some data was missing."""

    figures: dict[str, float]  # Keyed as "temperature_max". A figure with no data is left out.
    condition: Prevailing | None
    incomplete: bool
    airflow: complex = 0  # The sum of the wind's vectors, which gives `wind_direction`.

    @property
    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest temperature, which complete totals always have."""
        return self.figures["temperature_min"], self.figures["temperature_max"]

    def with_figures(self, figures: dict[str, float]) -> "Totals":
        return self._replace(figures=self.figures | figures)


def totals_over(timeline: Timeline, interval: Interval, *, with_long_steps: bool = False) -> Totals:
    """The totals of one interval. `with_long_steps` is as in `Timeline.within`."""
    touching = timeline.overlapping(interval)
    fits = touching and (touching.starts[0], touching.ends[-1]) == interval
    steps = touching if fits else touching.within([interval], with_long_steps=with_long_steps)
    return sum_up(steps, incomplete=has_gaps(touching, interval))


def sum_up(steps: Timeline, *, incomplete: bool) -> Totals:
    """The totals of all the steps, ignoring any gaps in them."""
    if not steps:
        return Totals({}, None, incomplete)
    figures: dict[str, float] = {}
    columns: Mapping[str, Sequence[Any]] = steps.columns
    for name, column in columns.items():
        for figure, combine in _figures_of(name):
            try:
                value = mean_over_time(column, steps) if combine is fmean else combine(column)
            except TypeError:  # The column has gaps, which are too rare to check for first.
                value = None if _only_older_hours_have(column, steps) else combined(combine, column)
            if value is not None:
                # Two variables can feed one figure: temperature_min comes from hourly temperatures,
                # and from the stated minimum of a six-hour step.
                figures[figure] = combine((figures[figure], value)) if figure in figures else value
    airflow = _airflow(steps)
    # In a calm, every hour counts the same.
    if flow := airflow or _vector_sum(repeat(1), _without_gaps(steps.column("wind_direction"))):
        figures["wind_direction"] = _direction_of(flow)
    return Totals(figures, prevailing(steps), incomplete, airflow)


def sum_up_days(days: Sequence[Totals], steps: Timeline) -> Totals:
    """The totals of several days, which have these steps. It merges the days' own where it can."""
    if len(days) == 1:
        return days[0]
    names, airflow = days[0].figures.keys(), sum(day.airflow for day in days)
    merged = [name for name in names if name in _MERGED]
    incomplete = any(day.incomplete for day in days)
    # A mean needs its hours, and so does a variable that only some days have.
    is_regular = names - merged == {"wind_direction"} and all(
        day.figures.keys() == names for day in days
    )
    if incomplete or not (is_regular and airflow and steps.is_hourly):
        return sum_up(steps, incomplete=incomplete)
    figures = {name: _MERGED[name]([day.figures[name] for day in days]) for name in merged}
    figures["wind_direction"] = _direction_of(airflow)
    return Totals(figures, prevailing(steps), incomplete=False, airflow=airflow)


@cache
def _figures_of(variable: str) -> list[tuple[str, Combine]]:
    """The name and the function of each figure that is computed from a variable."""
    return [(variable + ending, combine) for ending, combine in VARIABLES[variable].sums.items()]


def has_gaps(steps: Timeline, interval: Interval) -> bool:
    """Whether the steps that overlap an interval leave out any of its time or its main values."""
    if not steps:
        return interval.start < interval.end
    has_holes = (
        steps.starts[0] > interval.start
        or steps.ends[-1] < interval.end
        or steps.starts[1:] != steps.ends[:-1]
    )
    if has_holes or not all(steps.conditions) or not steps.columns.keys() >= _REQUIRED:
        return True
    for name in steps.columns.keys() & _CHECKED:
        column = steps.columns[name]
        known = _without_gaps(column)
        if len(known) < len(column) and (
            name in _REQUIRED or (known and not _only_older_hours_have(column, steps))
        ):
            return True
    return False


def _only_older_hours_have(column: Values, steps: Timeline) -> bool:
    """Whether a column has values only after the last step of over an hour.

    That happens when a fallback's forecast is extended with hours from an older forecast that has
    more variables. A total of those hours alone would mislead: "no snow" after a blizzard.
    """
    long_steps = [step for step, seconds in enumerate(steps.seconds) if seconds > HOUR]
    return bool(long_steps) and set(column[: long_steps[-1] + 1]) == {None}


def _without_gaps(column: Values) -> Sequence[float]:
    """The column without its Nones. Gaps are rare, and `sum` is the fastest test for one."""
    values = cast(Sequence[float], column)
    try:
        sum(values)
    except TypeError:
        return [value for value in column if value is not None]
    return values


def mean_over_time(column: Values, steps: Timeline) -> float | None:
    pairs = [pair for pair in zip(column, steps.seconds, strict=True) if pair[0] is not None]
    return fmean(*zip(*pairs, strict=True)) if pairs else None


def _airflow(steps: Timeline) -> complex:
    """Adding vectors weights each direction by its speed, and makes north of 350° and 10°."""
    directions, speeds = steps.column("wind_direction"), steps.column("wind_speed")
    try:
        return _vector_sum(speeds, directions)
    except TypeError:  # There are gaps.
        known = [pair for pair in zip(speeds, directions, strict=True) if None not in pair]
        return _vector_sum(*zip(*known, strict=True)) if known else 0


def _direction_of(flow: complex) -> int:
    return round(math.degrees(cmath.phase(flow))) % 360


def _vector_sum(speeds: Iterable[Any], directions: Iterable[Any]) -> complex:
    return sum(map(cmath.rect, speeds, map(math.radians, directions)))


def combined(combine: Combine, values: Iterable[float | None]) -> float | None:
    """Apply a function such as `max` to the values that are known. None if there are none."""
    known = [value for value in values if value is not None]
    return combine(known) if known else None


ByDay = dict[date, Totals]


class Aggregate(NamedTuple):
    """The steps and totals of an asked time. An answer's summary and rows both come from it."""

    asked: AskedTime
    steps: Timeline
    totals: Totals
    days: ByDay  # Each day's totals, over only the hours that were asked for.
    recent_low: float | None  # The lowest temperature shortly before it begins.

    @property
    def span(self) -> Interval:
        """The time that the totals cover. A six-hour step at either end is counted whole."""
        start, end = self.asked.span
        if self.steps.ends[0] - self.steps.starts[0] > HOUR:
            start = min(start, self.steps.starts[0])
        if self.steps.ends[-1] - self.steps.starts[-1] > HOUR:
            end = max(end, self.steps.ends[-1])
        return Interval(start, end)

    @property
    def is_long(self) -> bool:
        return len(self.days) >= LONG_FROM_DAYS

    @property
    def wet_days(self) -> int:
        amounts = (day.figures.get("precipitation", 0) for day in self.days.values())
        return sum(map(makes_a_wet_day, amounts))

    def with_figures(self, **figures: float) -> "Aggregate":
        return self._replace(totals=self.totals.with_figures(figures))


def makes_a_wet_day(millimetres: float) -> bool:
    return round(millimetres, 2) >= WET_DAY_MM  # Ten times 0.1 adds up to just under 1.


def relevant_steps(timeline: Timeline, asked: AskedTime) -> Timeline:
    """Cut a timeline down to the steps that an answer about the asked time can need.

    Those are its whole days, the hours before it in which frost may linger, and after a night the
    hours up to sunrise. Only those steps of a stored timeline are then unpacked.
    """
    first, last = (clock.whole_day(asked.days[end], asked.zone) for end in (0, -1))
    start, end = asked.span
    until_sunrise = LATEST_SUNRISE_SECONDS if asked.is_overnight else 0
    return timeline.overlapping(
        Interval(min(first.start, start - COLD_LINGERS_SECONDS), max(last.end + until_sunrise, end))
    )


def steps_of(timeline: Timeline, asked: AskedTime) -> Timeline:
    """The steps that count towards the asked time."""
    return timeline.within(asked.intervals, with_long_steps=asked.takes_long_steps)


def aggregate(
    timeline: Timeline, asked: AskedTime, summed_days: Mapping[date, Totals] | None = None
) -> Aggregate:
    """Sum up the asked time. `summed_days` are the totals of its whole days, if at hand."""
    days = {}
    for day, interval in zip(asked.days, asked.intervals, strict=True):
        if summed_days and interval == clock.whole_day(day, asked.zone):
            days[day] = summed_days[day]
        else:
            days[day] = totals_over(timeline, interval, with_long_steps=asked.takes_long_steps)
    steps = steps_of(timeline, asked)
    summed = sum_up_days(list(days.values()), steps)
    start = asked.span.start
    recent_low = timeline.lowest("temperature", Interval(start - COLD_LINGERS_SECONDS, start))
    return Aggregate(asked, steps, summed, days, recent_low)


class SharedHours(NamedTuple):
    """Several places' totals over the hours for which they all have data."""

    hours: int
    totals: list[Totals]  # One for each place.
    span: Interval | None  # From the first shared hour to the last, at the first place.


def shared_hours(places: Sequence[tuple[AskedTime, Timeline]]) -> SharedHours | None:
    """Make places comparable by summing only the hours that they all have.

    A place that lacks days, or whose day is further on, would otherwise seem the driest. Returns
    None if all the places have the same hours already.
    """
    # "The next 24 hours" are the same instants everywhere. Other times are matched by local time.
    is_same_instants = len({asked.span.start // HOUR for asked, _ in places}) == 1

    def position(instant: int, asked: AskedTime) -> int:
        if is_same_instants:
            return (instant - asked.span.start) // HOUR
        wall_clock = clock.local(instant, asked.zone).replace(tzinfo=None)
        hours = (wall_clock - datetime.combine(asked.days[0], time())).total_seconds() / HOUR
        # In India, hours of weather begin at half past. The one from 14:30 is a whole day's hour
        # 14, but is the one that answers for a named 15:00.
        return math.floor(hours) if asked.is_whole_days else math.ceil(hours)

    hourly, wanted = [], []
    for asked, steps in places:
        known = _known_hours(steps).within(asked.intervals)
        hourly.append((known, [position(start, asked) for start in known.starts]))
        starts = (start for interval in asked.intervals for start in interval.hours)
        wanted.append({position(start, asked) for start in starts})
    # "From now until tomorrow" is longer in one zone than in another.
    common = range(max(map(min, wanted)), min(map(max, wanted)) + 1)
    beyond = {at for each in wanted for at in each if at not in common}
    lacking = [each - set(has) for each, (_, has) in zip(wanted, hourly, strict=True)]
    if not beyond and all(each == lacking[0] for each in lacking):
        return None
    left_out = beyond.union(*lacking)
    shared = [known.only([at not in left_out for at in positions]) for known, positions in hourly]
    summed = [sum_up(steps, incomplete=False) for steps in shared]
    span = shared[0].span if all(shared) else None
    return SharedHours(min(map(len, shared)), summed, span)


def _known_hours(steps: Timeline) -> Timeline:
    """The steps that have both a temperature and a precipitation, split into single hours."""
    main = zip(steps.column("temperature"), steps.column("precipitation"), strict=True)
    return resample_hourly(steps.only([None not in values for values in main]))
