"""Which changes of a forecast are news. Times are in hours, and the lead time is 24."""

from datetime import UTC, datetime

import pytest

from tools.weather.domain import episodes, limits
from tools.weather.domain.alerts import Alert
from tools.weather.domain.clock import Interval
from tools.weather.domain.limits import DRY, Criteria, Limit
from tools.weather.domain.location import point_at
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import SYSTEMS

GUSTS = Limit("wind_gusts", is_upper=True, value=50)
METRIC, ORIGIN = SYSTEMS["metric"], 1_800_000_000


def at(hour):
    return ORIGIN + 3600 * hour


def told(forecasts, limit=GUSTS, usual=20):
    """The news for forecasts by the hour of their issue, each of which has values by the hour."""
    remembered, news = [], []
    for now, values in forecasts.items():
        column = [values.get(hour, usual) for hour in range(200)]
        starts = [at(hour) for hour in range(201)]
        steps = Timeline(starts[:-1], starts[1:], [None] * 200, {limit.variable: column})

        def judge(limit, during, steps=steps):
            return limits.judge(steps, [during], point_at(0, 0), Criteria([limit], METRIC))

        remembered, new, ended, *_ = episodes.follow(
            remembered,
            judge(limit, Interval(at(now), at(now + 48))).breaches(),
            [limit],
            METRIC,
            Interval(at(now), at(now + 24)),
            at(now + 48),
            lambda *asked, judge=judge: not any(judge(*asked).excesses),
        )
        news += [(now, "cleared")] * bool(ended) + [(now, "breach")] * bool(new)
    return news


def test_a_breach_is_told_as_it_enters_the_lead_time_and_when_it_is_over():
    assert told({now: {30: 60, 31: 60} for now in range(40)}) == [(6, "breach"), (32, "cleared")]


def test_a_wobble_around_the_limit_is_one_breach():
    forecasts = {now: {20 + now % 3: 52 if now % 2 else 47} for now in range(30)}
    assert told(forecasts) == [(1, "breach"), (21, "cleared")]


def test_a_breach_that_comes_and_goes_wildly_is_withdrawn_only_once():
    forecasts = {now: {20: 70} if now % 2 else {} for now in range(1, 30)}
    assert told(forecasts) == [(1, "breach"), (2, "cleared"), (3, "breach"), (21, "cleared")]


def test_a_forecast_that_joins_two_breaches_for_a_moment_does_not_hide_the_second():
    apart = {5: 60, 30: 60}
    forecasts = {0: apart, 1: dict.fromkeys(range(5, 31), 52), 2: apart, 6: apart}
    assert told(forecasts) == [(0, "breach"), (6, "cleared"), (6, "breach")]


def test_a_long_gale_is_told_once():
    gale = dict.fromkeys(range(3, 70), 70)
    assert told(dict.fromkeys(range(72), gale)) == [(0, "breach"), (70, "cleared")]


@pytest.mark.parametrize(
    ("hours", "gusts", "is_told"),
    [
        ((6, 13), 60, False),
        ((5, 13), 51, True),  # Over six hours sooner.
        ((15, 16), 60, False),
        ((16, 17), 60, True),  # Three hours clear of what was told.
        ((16, 17), 54, False),  # The same, but within the wobble.
        ((12, 19), 60, False),
        ((12, 20), 60, True),  # Over six hours longer.
        ((12, 13), 71, False),
        ((12, 13), 72, True),  # 20 km/h worse.
    ],
)
def test_a_breach_is_told_again_only_if_it_would_catch_its_owner_out(hours, gusts, is_told):
    changed = dict.fromkeys(range(*hours), gusts)
    assert (
        told({0: {12: 52}, 1: changed, 2: changed}) == [(0, "breach"), (1, "breach")][: 1 + is_told]
    )


def test_a_breach_that_jumps_back_and_forth_is_told_once_for_each_time():
    assert told({now: {14 + 4 * (now % 2): 56} for now in range(12)}) == [
        (0, "breach"),
        (1, "breach"),
    ]


def test_a_gale_that_fills_the_gap_between_two_told_ones_is_told():
    gale = dict.fromkeys(range(2, 23), 65)
    assert told({0: {2: 60, 22: 60}, 1: gale, 2: gale}) == [(0, "breach"), (1, "breach")]


def test_an_update_of_a_split_breach_is_one_notice():
    split = dict.fromkeys(range(5, 8), 90) | dict.fromkeys(range(16, 24), 60)
    forecasts = {0: dict.fromkeys(range(5, 24), 60), 1: split, 2: split}
    assert told(forecasts) == [(0, "breach"), (1, "breach")]


@pytest.mark.parametrize("first", range(4))
def test_showers_without_end_are_told_once(first):
    showers = dict.fromkeys(range(first, 200, 4), 1)
    assert told(dict.fromkeys(range(100), showers), DRY, usual=0) == [(0, "breach")]


def test_a_gap_in_the_data_clears_nothing():
    assert told({0: {20: 60}, 1: {20: None}, 2: {}}) == [(0, "breach"), (2, "cleared")]


def test_rain_has_to_stay_out_of_the_forecast_for_three_hours():
    forecasts = {0: {20: 0.2}, 1: {}, 3: {20: 0.1}, 4: {}, 6: {}, 7: {}}
    assert told(forecasts, DRY, usual=0) == [(0, "breach"), (7, "cleared")]


def wind(start, end, severity="Moderate", event="Wind"):
    starts, ends = (datetime.fromtimestamp(at(hour), UTC) for hour in (start, end))
    return Alert(id=f"{start}", event=event, severity=severity, starts=starts, ends=ends)


TOLD = {"certain": [wind(10, 20)]}


@pytest.mark.parametrize(
    ("readings", "is_news"),
    [
        ([TOLD, {"certain": [wind(9, 24)]}], False),  # An update.
        ([TOLD, {"certain": [wind(10, 27)]}], True),
        ([TOLD, {"certain": [wind(3, 20)]}], True),
        ([TOLD, {"certain": [wind(20, 22)]}], True),
        ([TOLD, {"certain": [wind(10, 20, event="Ice")]}], True),
        ([TOLD, {"certain": [wind(10, 20, "Severe")]}], True),
        ([{"certain": [wind(10, 20, "Severe")]}, TOLD], False),
        (
            [{"certain": [wind(10, 20, "Severe")]}, TOLD, {"certain": [wind(10, 20, "Severe")]}],
            True,
        ),
        ([TOLD, {"certain": [wind(4, 7)]}], True),
        ([TOLD, {"certain": [wind(10, 20).model_copy(update={"ends": None})]}], True),
        ([{"certain": [wind(hour, hour + 2)]} for hour in range(6)], False),  # It rolls forward.
        ([TOLD, {}, TOLD], True),  # It was lifted, and issued again.
        ([TOLD, {"is_complete": False}, TOLD], False),
        ([{"possible": [wind(10, 20)]}, TOLD], True),
        ([TOLD, {"possible": [wind(10, 20)]}], False),
    ],
)
def test_a_warning_is_news_when_it_is_new_worse_sooner_or_longer(readings, is_news):
    remembered = []
    for reading in readings:
        reading = {"certain": [], "possible": [], "is_complete": True} | reading
        remembered, new = episodes.follow_warnings(remembered, now=at(0), **reading)
    assert bool(new) == is_news
