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
        column = [values.get(hour, usual) for hour in range(100)]
        starts = [at(hour) for hour in range(101)]
        steps = Timeline(starts[:-1], starts[1:], [None] * 100, {limit.variable: column})

        def judge(limit, during, steps=steps):
            return limits.judge(steps, [during], point_at(0, 0), Criteria([limit], METRIC))

        remembered, new, ended = episodes.follow(
            remembered,
            judge(limit, Interval(at(now), at(now + 48))).breaches(),
            [limit],
            METRIC,
            Interval(at(now), at(now + 24)),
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
    forecasts = {0: apart, 1: dict.fromkeys(range(5, 31), 60), 2: apart, 6: apart}
    assert told(forecasts) == [(0, "breach"), (6, "cleared"), (6, "breach")]


def test_a_long_gale_is_told_once():
    gale = dict.fromkeys(range(3, 50), 70)
    assert told(dict.fromkeys(range(52), gale)) == [(0, "breach"), (50, "cleared")]


@pytest.mark.parametrize(("new_start", "news"), [(14, []), (13, [(1, "breach")])])
def test_a_breach_that_now_begins_over_six_hours_sooner_is_told_again(new_start, news):
    forecasts = {0: {20: 60}, 1: dict.fromkeys(range(new_start, 21), 60)}
    assert told(forecasts) == [(0, "breach"), *news]


def test_a_gap_in_the_data_clears_nothing():
    assert told({0: {20: 60}, 1: {20: None}, 2: {}}) == [(0, "breach"), (2, "cleared")]


def test_rain_has_to_stay_out_of_the_forecast_for_three_hours():
    forecasts = {0: {20: 0.2}, 1: {}, 3: {20: 0.1}, 4: {}, 6: {}, 7: {}}
    assert told(forecasts, DRY, usual=0) == [(0, "breach"), (7, "cleared")]


def test_a_warning_is_news_when_it_is_new_or_worse():
    def wind(start, end, severity, event="Wind"):
        starts, ends = (datetime.fromtimestamp(at(hour), UTC) for hour in (start, end))
        return Alert(id=f"{start}", event=event, severity=severity, starts=starts, ends=ends)

    remembered, news = [], []
    for alerts in (
        [wind(10, 20, "Moderate")],
        [wind(9, 24, "Moderate")],  # An update.
        [],  # The feed drops it for a moment.
        [wind(9, 24, "Moderate"), wind(10, 12, "Moderate", "Ice")],
        [wind(9, 24, "Severe")],
        [wind(9, 24, "Moderate"), wind(60, 70, "Moderate")],
    ):
        remembered, new = episodes.follow_warnings(remembered, alerts, at(0))
        news.append([(each.event, each.severity, each.id) for each in new])
    assert news == [
        [("Wind", "Moderate", "10")],
        [],
        [],
        [("Ice", "Moderate", "10")],
        [("Wind", "Severe", "9")],
        [("Wind", "Moderate", "60")],
    ]
