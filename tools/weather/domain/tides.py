"""High and low water, from the sea level at each hour."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from tools.weather.domain.clock import HOUR

SMALLEST_RANGE_M = 0.05  # Less than this between two turns is noise.


class Tide(NamedTuple):
    time: float
    kind: Literal["high", "low"]
    height: float


def turns(levels: Sequence[tuple[int, float]]) -> list[Tide]:
    """`levels` has instants and heights. Nothing is claimed next to a missing hour."""
    runs = groupby(enumerate(levels), lambda each: each[1][0] - each[0] * HOUR)
    return [tide for _, run in runs for tide in _in_unbroken([level for _, level in run])]


def _in_unbroken(levels: list[tuple[int, float]]) -> list[Tide]:
    """An extreme is a turn once the water has gone back from it by enough."""
    heights = [height for _, height in levels]
    found: list[Tide] = []
    highest = lowest = 0
    is_rising: bool | None = None
    for hour, height in enumerate(heights):
        highest = hour if height > heights[highest] else highest
        lowest = hour if height < heights[lowest] else lowest
        if is_rising is not False and heights[highest] - height >= SMALLEST_RANGE_M:
            found += [_turn(levels, highest, "high")] if is_rising else []
            is_rising, lowest = False, hour
        elif not is_rising and height - heights[lowest] >= SMALLEST_RANGE_M:
            found += [_turn(levels, lowest, "low")] if is_rising is False else []
            is_rising, highest = True, hour
    return found


def _turn(levels: list[tuple[int, float]], hour: int, kind: Literal["high", "low"]) -> Tide:
    """The top of the parabola through that hour and the two beside it."""
    (_, before), (time, height), (_, after) = levels[hour - 1 : hour + 2]
    shift = (before - after) / (2 * (before - 2 * height + after))
    return Tide(time + shift * HOUR, kind, height - (before - after) * shift / 4)
