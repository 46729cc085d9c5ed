"""Whole days of calls for one place, replayed against the decision to refresh it.

The expected figures are worked out in the comments. A forecast is fresh for 30 minutes. The worker
looks at 00:00:30 and every 5 minutes, and leaves a forecast alone for 24, so it refreshes every 25.
"""

from collections import Counter

import pytest

from tools.weather.datasets.refresh import expected_calls, least_calls

MINUTE, HOUR, DAY = 60, 3600, 86_400

OFFICE_HOURS = range(9 * HOUR, 17 * HOUR, 2 * MINUTE)  # 240 calls.
ROUND_THE_CLOCK = range(0, DAY, 2 * MINUTE)  # 720 calls.
EVERY_HOUR = range(0, DAY, HOUR)
ONE_CALL = [8 * HOUR]
ONE_CONVERSATION = range(8 * HOUR, 8 * HOUR + 5 * MINUTE, MINUTE)
NO_CALLS = []


def replay(days):
    """Each day's refreshes and misses."""
    by_minute, by_hour, fetched_at = Counter(), Counter(), -DAY
    for number, calls in enumerate(days):
        refreshes = misses = 0
        ticks = range(30, DAY, 5 * MINUTE)
        for second in sorted([*calls, *ticks]):
            now = number * DAY + second
            if second not in ticks:
                by_minute[now - now % MINUTE] += 1
                by_hour[now - now % HOUR] += 1
                if now - fetched_at >= 30 * MINUTE:
                    misses, fetched_at = misses + 1, now
            elif now - fetched_at >= 24 * MINUTE and (
                expected_calls(by_minute, by_hour, now, 300) >= least_calls(1800, 300)
            ):
                refreshes, fetched_at = refreshes + 1, now
        yield refreshes, misses


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        # The first call misses, and refreshes run from 09:25 to 17:20. On the next day they run
        # from 08:55 to 17:15. The holiday has only that of 08:55, and the day after it none.
        ([OFFICE_HOURS, OFFICE_HOURS, NO_CALLS, NO_CALLS], [(20, 1), (21, 0), (1, 0), (0, 0)]),
        # From 00:25 to 23:45, and then only at 00:10.
        ([ROUND_THE_CLOCK, NO_CALLS], [(57, 1), (1, 0)]),
        # The refresh of 08:55 serves the call of 09:00. At 09:20, 2 / 11.25 of 30 calls an hour are
        # expected, which is enough. At 09:45 it is 2 / 23.75 of them, which is not.
        ([OFFICE_HOURS, EVERY_HOUR], [(20, 1), (2, 23)]),
        ([ONE_CALL] * 3, [(0, 1)] * 3),
        ([ONE_CONVERSATION] * 3, [(0, 1)] * 3),
        ([EVERY_HOUR] * 2, [(0, 24)] * 2),
    ],
)
def test_refreshes_and_misses_by_day(days, expected):
    assert list(replay(days)) == expected


def test_a_shorter_lifetime_needs_more_calls():
    assert [least_calls(fresh, 300) for fresh in (1800, 600, 60)] == [3.6, 18, 18]
