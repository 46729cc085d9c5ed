"""Which steps belong to an interval, and what they add up to."""

from datetime import date
from zoneinfo import ZoneInfo

import pytest

from tools.weather.domain import aggregates
from tools.weather.domain.climate import monthly_totals
from tools.weather.domain.clock import Interval
from tools.weather.domain.conditions import Prevailing
from tools.weather.domain.dates import DateRange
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
    ("intervals", "with_long_steps", "amounts"),
    [
        ([(0, 4)], False, [1, 2]),
        ([(0, 4)], True, [1, 2, 4]),
        ([(0.5, 5)], False, [2, 4]),
        ([(0, 1), (7, 9)], True, [1, 4, 8]),
        ([(2, 3), (4, 5)], True, [4]),
        ([(20, 30)], True, []),
    ],
)
def test_a_step_goes_by_its_middle_and_is_taken_once(intervals, with_long_steps, amounts):
    found = MIXED.within([between(*each) for each in intervals], with_long_steps=with_long_steps)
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


@pytest.mark.parametrize(
    ("zone", "january", "february"),
    [("UTC", (4, 1, 31), (30, 1, None)), ("Asia/Tokyo", (0, 0, None), (34, 1, 1))],
)
def test_months_are_summed_from_local_days(zone, january, february):
    """Frost and 4 mm in the last hour of January 1970 in UTC, and 30 mm in the hour after."""
    hours = range(29 * 24, 33 * 24)
    steps = timeline(
        [(hour, hour + 1) for hour in hours],
        precipitation=[{743: 4, 744: 30}.get(hour, 0) for hour in hours],
        temperature=[-2 if hour == 743 else 10 for hour in hours],
    )
    months = monthly_totals(steps, DateRange(date(1970, 1, 31), date(1970, 2, 1)), ZoneInfo(zone))
    found = [(month.precipitation, month.wet_days, month.first_frost_day) for month in months]
    assert found == [january, february]


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, {}),
        ({"humidity": [10, 10, 10, 50]}, {"humidity_mean": 20}),
        ({"wind_gusts": [None, None, None, 40]}, {"wind_gusts_max": 40}),
    ],
)
def test_days_of_any_length_merge_to_the_totals_of_their_hours(more, expected):
    steps = timeline(
        [(0, 1), (1, 2), (2, 3), (3, 4)],
        temperature=[4, -2, 1, 9],
        precipitation=[0.25, 0, 1.5, 2],
        wind_speed=[10, 10, 10, 30],
        wind_direction=[0, 0, 0, 90],
        **more,
    )
    days = [aggregates.totals_over(steps, between(*hours)) for hours in ((0, 3), (3, 4))]
    assert aggregates.sum_up_days(days, steps).figures == expected | {
        "temperature_min": -2,
        "temperature_max": 9,
        "precipitation": 3.75,
        "wind_speed_max": 30,
        "wind_direction": 45,
    }
