"""Which steps belong to a stretch of time, and what they add up to."""

import pytest

from tools.weather.domain import aggregates
from tools.weather.domain.clock import Interval
from tools.weather.domain.conditions import Prevailing
from tools.weather.domain.timeline import Timeline


def timeline(hours, conditions=None, **columns):
    """`hours` has the start and end of each step."""
    count = len(hours)
    usual = {"temperature": [10] * count, "precipitation": [0] * count}
    starts, ends = ([3600 * step[side] for step in hours] for side in (0, 1))
    return Timeline(starts, ends, conditions or ["clear"] * count, usual | columns)


def between(first, end):
    return Interval(int(3600 * first), int(3600 * end))


MIXED = timeline([(0, 1), (1, 2), (2, 8), (8, 14)], precipitation=[1, 2, 4, 8])


@pytest.mark.parametrize(
    ("stretches", "with_long_steps", "amounts"),
    [
        ([(0, 4)], False, [1, 2]),
        ([(0, 4)], True, [1, 2, 4]),
        ([(0.5, 5)], False, [2, 4]),
        ([(0, 1), (7, 9)], True, [1, 4, 8]),
        ([(2, 3), (4, 5)], True, [4]),
        ([(20, 30)], True, []),
    ],
)
def test_a_step_goes_by_its_middle_and_is_taken_once(stretches, with_long_steps, amounts):
    found = MIXED.within([between(*each) for each in stretches], with_long_steps=with_long_steps)
    assert found.column("precipitation") == amounts


@pytest.mark.parametrize(
    ("steps", "is_incomplete"),
    [
        (timeline([(0, 1), (1, 3)]), False),
        (timeline([(0, 1), (1, 3)], snowfall=[None, None]), False),
        (timeline([(0, 1), (1, 3)], snowfall=[0, None]), True),
        (timeline([(0, 1), (1, 3)], precipitation=[None, None]), True),
        (timeline([(0, 1), (1, 3)], ["clear", None]), True),
        (timeline([(0, 1), (2, 3)]), True),
        (timeline([(1, 3)]), True),
        (timeline([(0, 2)]), True),
        (timeline([(5, 6)]), True),
    ],
)
def test_a_hole_or_a_gap_makes_totals_incomplete(steps, is_incomplete):
    assert aggregates.totals_over(steps, between(0, 3)).incomplete is is_incomplete


def test_a_column_of_gaps_gives_no_figure():
    steps = timeline([(0, 1), (1, 2)], precipitation=[None, None], temperature=[None, -3])
    figures = aggregates.sum_up(steps, incomplete=True).figures
    assert figures == {"temperature_min": -3, "temperature_max": -3}


@pytest.mark.parametrize(
    "steps",
    [timeline([]), timeline([(0, 1)], temperature=[None], precipitation=[None], humidity=[None])],
)
def test_no_step_or_one_blank_step_gives_no_figure(steps):
    assert aggregates.sum_up(steps, incomplete=True).figures == {}


@pytest.mark.parametrize(
    ("shower", "expected"),
    [(0.2, Prevailing("clear", "light_rain", 3600)), (1.0, Prevailing("light_rain"))],
)
def test_a_day_is_named_after_a_shower_only_if_enough_falls(shower, expected):
    day = timeline([(0, 1), (1, 24)], ["light_rain", "clear"], precipitation=[shower, 0])
    assert aggregates.sum_up(day, incomplete=False).condition == expected
