"""Sums a timeline's steps up, as the table of variables says."""

from collections.abc import Iterable
from typing import NamedTuple

from tools.weather.domain.clock import Stretch
from tools.weather.domain.conditions import Prevailing, prevailing
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import VARIABLES, Combine


class Totals(NamedTuple):
    figures: dict[str, float]  # Such as temperature_max. One that no step has is left out.
    condition: Prevailing | None
    incomplete: bool


def over(timeline: Timeline, stretch: Stretch, *, with_long_steps: bool = False) -> Totals:
    steps = timeline.within([stretch], with_long_steps=with_long_steps)
    return sum_up(steps, incomplete=is_incomplete(timeline, stretch))


def sum_up(steps: Timeline, *, incomplete: bool) -> Totals:
    figures: dict[str, float] = {}
    for name, column in steps.columns.items():
        if known := [value for value in column if value is not None]:
            for ending, combine in VARIABLES[name].sums.items():
                figure, value = name + ending, combine(known)
                # Two variables can feed one figure, as a six-hour step's own lowest does.
                figures[figure] = combine((figures[figure], value)) if figure in figures else value
    return Totals(figures, prevailing(steps), incomplete)


def is_incomplete(timeline: Timeline, stretch: Stretch) -> bool:
    steps = timeline.overlapping(stretch)
    if not steps:
        return stretch.start < stretch.end
    has_holes = (
        steps.starts[0] > stretch.start
        or steps.ends[-1] < stretch.end
        or steps.starts[1:] != steps.ends[:-1]
    )
    needed = (steps.conditions, steps.column("temperature"), steps.column("precipitation"))
    # A provider may lack one of these altogether. Lacking it in only some hours is a gap.
    optional = (steps.column("snowfall"), steps.column("wind_speed"))
    return (
        has_holes
        or any(None in column for column in needed)
        or any(0 < column.count(None) < len(steps) for column in optional)
    )


def combined(combine: Combine, values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return combine(known) if known else None
