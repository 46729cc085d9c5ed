"""Finds the runs of hours in which the weather keeps within some limits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import PLAIN, System

# Breaches that count as equally bad, in metric units: 5 °C too cold is like 10 km/h too windy.
_COMPARABLE_MISS = {
    "temperature": 5,
    "wind_speed": 10,
    "wind_gusts": 15,
    "precipitation": 1,
    "precipitation_probability": 25,
    "cloud_cover": 30,
}


class Limit(NamedTuple):
    variable: str
    is_upper: bool
    value: float  # In the call's units.


DRY = Limit("precipitation", is_upper=True, value=0)


class Breach(NamedTuple):
    """How one step breaks one limit."""

    value: float | None  # In the call's units. None if the value is unknown.
    size: float  # Scaled so that breaches of different limits can be compared.


Breaches = dict[Limit, Breach]


class Miss(NamedTuple):
    """An interval that breaks the limits, with the worst breach of each."""

    interval: Interval
    failing_hours: int
    worst: Breaches


def breaches(steps: Timeline, limits: Sequence[Limit], system: System) -> list[Breaches]:
    """The limits that each step breaks. Values are rounded first, as an answer shows them."""
    found: list[Breaches] = [{} for _ in steps.starts]
    for limit in limits:
        unit, sign = system.unit_of(limit.variable), 1 if limit.is_upper else -1
        # A six-hour step has extremes of its own.
        extremes = steps.column(limit.variable + ("_max" if limit.is_upper else "_min"))
        for step, pair in enumerate(zip(steps.column(limit.variable), extremes, strict=True)):
            known = [value for value in unit.column(pair) if value is not None]
            if not known:
                found[step][limit] = Breach(None, 1)
            elif (past := max(sign * (value - limit.value) for value in known)) > 0:
                worst = max(known) if limit.is_upper else min(known)
                size = past / unit.per_metric / _COMPARABLE_MISS[limit.variable]
                found[step][limit] = Breach(worst, size)
            elif limit == DRY and pair[0]:  # In inches, a drizzle rounds to 0.
                found[step][limit] = Breach(0, pair[0] / _COMPARABLE_MISS[limit.variable])
    return found


def rounded_past(limit: Limit, value: float) -> float:
    """Round a value that breaks a limit to a whole number, unless that would seem to meet it.

    Precipitation keeps its decimals, because an hour's amount is small.
    """
    whole = PLAIN.spoken(value)
    still_breaks = whole > limit.value if limit.is_upper else whole < limit.value
    return whole if still_breaks and limit.variable != "precipitation" else value


def runs(steps: Timeline) -> list[Timeline]:
    """Each unbroken run of steps."""
    breaks = [step for step in range(1, len(steps)) if steps.starts[step] != steps.ends[step - 1]]
    ends = zip([0, *breaks], [*breaks, len(steps)], strict=True)
    return [steps[first:end] for first, end in ends if first < end]


def hours_in(steps: Timeline) -> int:
    return sum(steps.seconds) // HOUR


def nearest_miss(steps: Timeline, broken: list[Breaches], min_hours: int) -> Miss | None:
    """The interval of `min_hours` that breaks the limits least. None if no run is that long."""
    sizes = [sum(breach.size for breach in each.values()) for each in broken]
    best: tuple[float, int, int] | None = None
    for first in range(len(steps)):
        size = 0.0
        for last in range(first, len(steps)):
            if last > first and steps.starts[last] != steps.ends[last - 1]:
                break
            size += sizes[last]
            if steps.ends[last] - steps.starts[first] >= min_hours * HOUR:
                best = min(best or (size, first, last), (size, first, last))
                break
    if best is None:
        return None
    _, first, last = best
    failing = [step for step in range(first, last + 1) if broken[step]]
    return Miss(
        Interval(steps.starts[first], steps.ends[last]),
        failing_hours=sum(steps.ends[step] - steps.starts[step] for step in failing) // HOUR,
        worst=_worst([broken[step] for step in failing]),
    )


def _worst(broken: Sequence[Mapping[Limit, Breach]]) -> Breaches:
    every = [(limit, breach) for each in broken for limit, breach in each.items()]
    return dict(sorted(every, key=lambda pair: pair[1].size))  # Each limit keeps its largest.
