"""Sums a timeline's steps up, as the table of variables says."""

import cmath
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat
from statistics import fmean
from typing import Any, NamedTuple, cast

from tools.weather.domain.clock import HOUR, Stretch
from tools.weather.domain.conditions import Prevailing, prevailing
from tools.weather.domain.timeline import Timeline, Values
from tools.weather.domain.variables import VARIABLES, Combine

_NEEDED = {"temperature", "precipitation"}
# A provider may lack one of the others altogether. Lacking it in only some hours is a gap.
_CHECKED = _NEEDED | {"snowfall", "wind_speed", "sunshine", "radiation", "evapotranspiration"}


class Totals(NamedTuple):
    figures: dict[str, float]  # Such as temperature_max. One that no step has is left out.
    condition: Prevailing | None
    incomplete: bool


def over(timeline: Timeline, stretch: Stretch, *, with_long_steps: bool = False) -> Totals:
    touching = timeline.overlapping(stretch)
    fits = touching and (touching.starts[0], touching.ends[-1]) == stretch
    steps = touching if fits else touching.within([stretch], with_long_steps=with_long_steps)
    return sum_up(steps, incomplete=has_gaps(touching, stretch))


def sum_up(steps: Timeline, *, incomplete: bool) -> Totals:
    if not steps:
        return Totals({}, None, incomplete)
    figures: dict[str, float] = {}
    columns: Mapping[str, Sequence[Any]] = steps.columns
    for name, column in columns.items():
        for figure, combine in _figures_of(name):
            try:
                value = _mean_over_time(column, steps) if combine is fmean else combine(column)
            except TypeError:  # There are gaps. They are rare, so we do not look beforehand.
                value = None if _only_older_hours_have(column, steps) else combined(combine, column)
            if value is not None:
                # Two variables can feed one figure, as a six-hour step's own lowest does.
                figures[figure] = combine((figures[figure], value)) if figure in figures else value
    if (direction := _wind_direction(steps)) is not None:
        figures["wind_direction"] = direction
    return Totals(figures, prevailing(steps), incomplete)


@cache
def _figures_of(variable: str) -> list[tuple[str, Combine]]:
    return [(variable + ending, combine) for ending, combine in VARIABLES[variable].sums.items()]


def has_gaps(steps: Timeline, stretch: Stretch) -> bool:
    """Whether the steps that touch a stretch leave some of it out."""
    if not steps:
        return stretch.start < stretch.end
    has_holes = (
        steps.starts[0] > stretch.start
        or steps.ends[-1] < stretch.end
        or steps.starts[1:] != steps.ends[:-1]
    )
    if has_holes or not all(steps.conditions) or not steps.columns.keys() >= _NEEDED:
        return True
    for name in steps.columns.keys() & _CHECKED:
        column = steps.columns[name]
        known = _without_gaps(column)
        if len(known) < len(column) and (
            name in _NEEDED or (known and not _only_older_hours_have(column, steps))
        ):
            return True
    return False


def _only_older_hours_have(column: Values, steps: Timeline) -> bool:
    """Hours that follow a fallback's long steps are from an older forecast, with more variables.

    A figure from those hours alone would pass for that of all the steps: no snow, after a blizzard.
    """
    long_steps = [step for step, seconds in enumerate(steps.seconds) if seconds > HOUR]
    return bool(long_steps) and set(column[: long_steps[-1] + 1]) == {None}


def _without_gaps(column: Values) -> Sequence[float]:
    """Gaps are rare, and adding a column up is the quickest way to find that it has none."""
    values = cast(Sequence[float], column)
    try:
        sum(values)
    except TypeError:
        return [value for value in column if value is not None]
    return values


def _mean_over_time(column: Values, steps: Timeline) -> float | None:
    pairs = [pair for pair in zip(column, steps.seconds, strict=True) if pair[0] is not None]
    return fmean(*zip(*pairs, strict=True)) if pairs else None


def _wind_direction(steps: Timeline) -> float | None:
    """Where most of the air came from: 350° and 10° make north, and a gale outweighs a breeze."""
    directions, speeds = steps.column("wind_direction"), steps.column("wind_speed")
    try:
        flow = _sum_of_arrows(speeds, directions)
    except TypeError:  # There are gaps.
        known = [pair for pair in zip(speeds, directions, strict=True) if None not in pair]
        flow = _sum_of_arrows(*zip(*known, strict=True)) if known else 0
    # In a calm, every hour counts the same.
    flow = flow or _sum_of_arrows(repeat(1), _without_gaps(directions))
    return round(math.degrees(cmath.phase(flow))) % 360 if flow else None


def _sum_of_arrows(speeds: Iterable[Any], directions: Iterable[Any]) -> complex:
    return sum(map(cmath.rect, speeds, map(math.radians, directions)))


def combined(combine: Combine, values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return combine(known) if known else None
