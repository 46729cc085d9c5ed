"""Seeded properties: the summaries of the air and the sea never seem to contradict their rows."""

import json
import re
import time
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.answers import TOWNS, served, site_of
from tests.harness.seeded import seeded
from tools.weather.answers.detail import NORMAL
from tools.weather.datasets import catalogue
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.almanac import Tide
from tools.weather.domain.clock import HOUR, Interval, hour_of, whole_day
from tools.weather.domain.readings import AirQuality, Day, Marine, Moment
from tools.weather.domain.units import SYSTEMS
from tools.weather.mcp import get_air_quality, get_marine
from tools.weather.mcp.arguments import OutlookArguments
from weathermcp.protocol.schemas import validate

CITY = "Toronto"
ZONE = TOWNS[CITY].zone
TODAY = date(2026, 12, 25)

questions = st.sampled_from(
    [{}, {"start": "today"}, {"days": 2}, {"start": "tomorrow"}, {"time_of_day": "06-14"}]
)
patterns = st.lists(st.integers(1, 300), min_size=31, max_size=31)


@pytest.fixture(autouse=True)
def late_morning(clock):
    clock("2026-12-25T16:20Z")


def moments(name, pattern, present):
    """The present reading, and six days of hours from the start of today."""
    start = whole_day(TODAY, ZONE).start
    hours = [Moment(time=start + n * HOUR, values={name: pattern[n % 31]}) for n in range(144)]
    return Moment(time=hour_of(time.time()), values={name: present}), hours


def ask(sent):
    arguments = validate(OutlookArguments, sent)
    return arguments.asked(ZONE, 3, NORMAL), arguments.is_now


@seeded(30)
@given(questions, patterns, st.integers(1, 300))
def test_the_highest_index_that_is_said_is_the_highest_in_the_rows(sent, pattern, present):
    current, hours = moments("us_aqi", pattern, present)
    data = served(catalogue.AIR_QUALITY, "open-meteo", AirQuality(current=current, hours=hours))
    asked, is_now = ask(sent)
    built = get_air_quality.build_answer(site_of(CITY), data, asked, NORMAL, is_now=is_now)
    answer = json.loads(built.as_json())

    figures = " ".join(re.findall(r"\(US AQI (.*?)\)", answer["summary"]))
    shown = [day["us_aqi"] for day in answer["daily"]]
    shown += [] if sent.get("start") == "tomorrow" else [answer["current"]["us_aqi"]]
    assert max(map(int, re.findall(r"\d+", figures))) == max(shown)


@seeded(30)
@given(questions, patterns, st.integers(1, 300))
def test_the_highest_waves_that_are_said_are_the_highest_in_the_rows(sent, pattern, present):
    current, hours = moments("wave_height", [n / 10 for n in pattern], present / 10)
    days = [
        Day(
            date=TODAY + timedelta(n),
            values={"wave_height_max": max(h.values["wave_height"] for h in hours[24 * n :][:24])},
        )
        for n in range(6)
    ]
    data = served(catalogue.MARINE, "open-meteo", Marine(current=current, days=days, hours=hours))
    asked, is_now = ask(sent)
    built = get_marine.build_answer(
        site_of(CITY), data, WarningCheck("off"), asked, SYSTEMS["metric"], NORMAL, is_now=is_now
    )
    answer = json.loads(built.as_json())

    shown = [day["wave_height_max"] for day in answer["daily"]]
    shown += [] if sent.get("start") == "tomorrow" else [answer["current"]["wave_height"]]
    assert max(map(float, re.findall(r"([\d.]+) m\b", answer["summary"]))) == max(shown)


TIDES = [Tide(hour * HOUR, "low" if hour % 12 else "high", 0) for hour in range(0, 48, 6)]


@pytest.mark.parametrize(
    ("asked", "now", "expected"),
    [
        ([], 7, [12, 18]),  # The next high and the next low.
        ([(10, 26)], 0, [12, 18, 24]),
        ([(20, 21)], 0, [18, 24]),  # The nearest on each side.
        ([(19, 21)], 19, [24, 30]),  # The nearest low has passed.
        ([(5, 7), (29, 31)], 4, [6, 12, 30]),
    ],
)
def test_which_tides_are_said(asked, now, expected):
    spans = [Interval(start * HOUR, end * HOUR) for start, end in asked]
    assert [
        tide.time / HOUR for tide in get_marine.tides_to_say(TIDES, spans, now * HOUR)
    ] == expected
