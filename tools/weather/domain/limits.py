"""Holds hours of weather against limits, such as "gusts of at most 50 km/h".

Finding a window, checking several sites and watching them all start from `judge`. So an hour is
in a window, in a breach or unknown, and every tool agrees on which.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tools.weather.domain import almanac
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.location import Location
from tools.weather.domain.timeline import Timeline, resample_hourly
from tools.weather.domain.units import PLAIN, WHOLE, System, Unit
from tools.weather.domain.variables import EXTRAS

# Excesses that count as equally bad, in metric units: 5 °C too cold is like 10 km/h too windy.
COMPARABLE_EXCESS = {
    "temperature": 5,
    "wind_speed": 10,
    "wind_gusts": 15,
    "precipitation": 1,
    "precipitation_probability": 25,
    "cloud_cover": 30,
    "humidity": 20,
    "uv_index": 3,
    "snowfall": 1,
    "thunderstorm": 1,
}
AMOUNTS = ("precipitation", "snowfall")


class Limit(NamedTuple):
    variable: str  # Or "thunderstorm", whose value is 1 in an hour that has one, and else 0.
    is_upper: bool
    value: float  # In the units of the question.

    @classmethod
    def named(cls, name: str, value: float) -> "Limit":
        """The limit that an argument such as "max_wind_gusts" sets."""
        side, _, variable = name.partition("_")
        return NO_THUNDER if side == "no" else cls(variable, side == "max", value)

    @property
    def name(self) -> str:
        side = "no" if self == NO_THUNDER else "max" if self.is_upper else "min"
        return f"{side}_{self.variable}"

    @property
    def forbids_any(self) -> bool:
        """Whether even a trace breaks it, which an answer would show as 0."""
        return self.variable in AMOUNTS and not self.value

    def unit(self, system: System) -> Unit:
        return WHOLE if self == NO_THUNDER else system.unit_of(self.variable)


DRY = Limit("precipitation", is_upper=True, value=0)
NO_THUNDER = Limit("thunderstorm", is_upper=True, value=0)


class Criteria(NamedTuple):
    limits: Sequence[Limit]
    system: System  # The units of the limits.
    daylight_only: bool = False

    @property
    def extras(self) -> tuple[str, ...]:
        """The limited variables that a plain forecast may lack."""
        return tuple(each.variable for each in self.limits if each.variable in EXTRAS)


class Excess(NamedTuple):
    """How one hour fails one limit."""

    value: float | None  # In the units of the limit. None if the hour has no data on it.
    size: float  # Scaled so that those of different limits can be compared.


Excesses = dict[Limit, Excess]


class Breach(NamedTuple):
    """An unbroken run of hours that break one limit."""

    limit: Limit
    span: Interval
    peak: float  # The worst value, in the units of the limit.
    peak_time: int

    @property
    def excess(self) -> float:
        return round(abs(self.peak - self.limit.value), 6)


class Miss(NamedTuple):
    """An interval that fails the limits, with the worst excess of each."""

    interval: Interval
    failing_hours: int
    worst: Excesses


class Verdict(NamedTuple):
    hours: Sequence[int]  # The start of each hour that was asked about.
    steps: Timeline  # Those of them that the forecast has.
    excesses: Sequence[Excesses]  # For each step.

    def windows(self) -> list[Timeline]:
        """Each unbroken run of hours that is known to keep within every limit."""
        steps = self.steps.only([not each for each in self.excesses])
        breaks = [at for at in range(1, len(steps)) if steps.starts[at] != steps.ends[at - 1]]
        ends = zip([0, *breaks], [*breaks, len(steps)], strict=True)
        return [steps[first:end] for first, end in ends if first < end]

    def breaches(self) -> list[Breach]:
        """The breaches of all the limits, the earliest first."""
        failing: dict[Limit, dict[int, float]] = {}
        for hour, excesses in zip(self.steps.starts, self.excesses, strict=True):
            for limit, (value, _) in excesses.items():
                if value is not None:
                    failing.setdefault(limit, {})[hour] = value
        found = []
        for limit, values in failing.items():
            for span in spans_of(values):
                at = (max if limit.is_upper else min)(span.hours, key=values.__getitem__)
                found.append(Breach(limit, span, values[at], at))
        return sorted(found, key=lambda breach: breach.span.start)

    def unknown_hours(self) -> list[int]:
        """The hours that the forecast lacks, or in which it lacks a limited variable."""
        known = {
            hour
            for hour, excesses in zip(self.steps.starts, self.excesses, strict=True)
            if not excesses or all(each.value is not None for each in excesses.values())
        }
        return [hour for hour in self.hours if hour not in known]

    def lacking(self) -> dict[Limit, list[int]]:
        """For each limit, the steps that have no data on its variable."""
        found: dict[Limit, list[int]] = {}
        for hour, excesses in zip(self.steps.starts, self.excesses, strict=True):
            for limit in (limit for limit in excesses if excesses[limit].value is None):
                found.setdefault(limit, []).append(hour)
        return found

    def nearest_miss(self, min_hours: int) -> Miss | None:
        """The interval of `min_hours` that fails the limits least. None if no run is that long."""
        starts, count = self.steps.starts, min_hours
        sizes = [sum(excess.size for excess in each.values()) for each in self.excesses]
        unbroken = [
            first
            for first in range(len(starts) - count + 1)
            if starts[first + count - 1] - starts[first] == (count - 1) * HOUR
        ]
        if not unbroken:
            return None
        first = min(unbroken, key=lambda at: sum(sizes[at : at + count]))
        failing = list(filter(None, self.excesses[first : first + count]))
        interval = Interval(starts[first], starts[first] + count * HOUR)
        return Miss(interval, len(failing), _worst(failing))


def judge(
    timeline: Timeline, intervals: Sequence[Interval], place: Location, criteria: Criteria
) -> Verdict:
    """Hold each hour of the intervals against the limits.

    With `daylight_only`, only the hours in which the sun is up from start to end count.
    """
    hours = [hour for interval in intervals for hour in interval.hours]
    if not hours:
        return Verdict([], timeline[:0], [])
    steps = timeline.overlapping(Interval(hours[0], hours[-1] + HOUR))
    steps = (resample_hourly(steps) if steps.has_long_steps else steps).within(intervals)
    if criteria.daylight_only:
        hours = [
            hour
            for hour in hours
            if almanac.is_sun_up(place, hour) and almanac.is_sun_up(place, hour + HOUR)
        ]
        steps = steps.only(list(map(set(hours).__contains__, steps.starts)))
    return Verdict(hours, steps, _excesses(steps, criteria))


def hidden_breaches(steps: Timeline, criteria: Criteria) -> set[int]:
    """The hours of each long step whose whole amount would break a limit if it fell in one hour.

    `judge` spreads that amount evenly, which is no proof that every hour keeps within the limit.
    """
    if not steps.has_long_steps:
        return set()
    amounts = criteria._replace(
        limits=[each for each in criteria.limits if each.variable in AMOUNTS]
    )
    spans = map(Interval, steps.starts, steps.ends)
    return {
        hour
        for span, excesses in zip(spans, _excesses(steps, amounts), strict=True)
        if span.seconds > HOUR and any(each.value for each in excesses.values())
        for hour in span.hours
    }


def only_limited(timeline: Timeline, criteria: Criteria) -> Timeline:
    """Drop the columns that no limit needs, since unpacking them is most of the cost of `judge`."""
    ends = ("", "_min", "_max")
    names = (limit.variable + end for limit in criteria.limits for end in ends)
    return timeline.with_columns({n: timeline.columns[n] for n in names if n in timeline.columns})


def spans_of(hours: Iterable[int]) -> list[Interval]:
    """Join the starts of hours, which are in order, into unbroken intervals."""
    spans: list[list[int]] = []
    for hour in hours:
        if spans and spans[-1][1] == hour:
            spans[-1][1] += HOUR
        else:
            spans.append([hour, hour + HOUR])
    return [Interval(*span) for span in spans]


def rounded_past(limit: Limit, value: float) -> float:
    """Round a value that breaks a limit to a whole number, unless that would seem to meet it.

    An amount keeps its decimals, because an hour's is small.
    """
    whole = PLAIN.spoken(value)
    still_breaks = whole > limit.value if limit.is_upper else whole < limit.value
    return whole if still_breaks and limit.variable not in AMOUNTS else value


def _excesses(steps: Timeline, criteria: Criteria) -> list[Excesses]:
    """The limits that each step fails. Values are rounded first, as an answer shows them."""
    found: list[Excesses] = [{} for _ in steps.starts]
    for limit in criteria.limits:
        unit, sign = limit.unit(criteria.system), 1 if limit.is_upper else -1
        scale, forbids_any = COMPARABLE_EXCESS[limit.variable], limit.forbids_any
        metric = _worst_values(steps, limit)
        for step, value in enumerate(unit.column(metric)):
            if value is None:
                found[step][limit] = Excess(None, 1)
            elif (past := sign * (value - limit.value)) > 0:
                found[step][limit] = Excess(value, past / unit.per_metric / scale)
            elif forbids_any and (trace := metric[step]):  # In inches, a drizzle rounds to 0.
                found[step][limit] = Excess(0, trace / scale)
    return found


def _worst_values(steps: Timeline, limit: Limit) -> Sequence[float | None]:
    """Each step's metric value. An hour of a six-hour step takes that step's extreme."""
    if limit == NO_THUNDER:
        return [int("thunder" in each) if each else None for each in steps.conditions]
    values = steps.column(limit.variable)
    extremes = steps.columns.get(limit.variable + ("_max" if limit.is_upper else "_min"))
    if not extremes:
        return values
    worse = max if limit.is_upper else min
    pairs = zip(values, extremes, strict=True)
    return [worse((each for each in pair if each is not None), default=None) for pair in pairs]


def _worst(failing: Sequence[Mapping[Limit, Excess]]) -> Excesses:
    every = [(limit, excess) for each in failing for limit, excess in each.items()]
    return dict(sorted(every, key=lambda pair: pair[1].size))  # Each limit keeps its largest.
