"""Seeded properties: totals and windows agree with the hours that they come from."""

from datetime import date, datetime, time, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.harness.answers import OfflineTools
from tests.harness.clock_changes import SCENES, hour_at
from tests.harness.seeded import seeded
from tools.weather.sources.simulated_weather import Hour


@pytest.fixture
def offline():
    return OfflineTools()


tenths = st.integers(0, 99).map(lambda number: number / 10)
patterns = st.lists(st.tuples(tenths, st.just(0.0) | tenths, tenths), min_size=11, max_size=11)


@pytest.fixture
def stage(offline, clock):
    """Sets up a scene's time and weather, and gives its point, its zone and its local time."""

    def arrange(scene, pattern):
        (latitude, longitude), zone, now = scene
        clock(now)
        offline.weather = lambda _, __, at: hour_at(pattern, at)
        zone = ZoneInfo(zone)
        return f"{latitude},{longitude}", zone, datetime.fromisoformat(now).astimezone(zone)

    return arrange


def this_hour(now):
    return int(now.timestamp()) // 3600 * 3600


def local_text(instant, zone):
    return datetime.fromtimestamp(instant, zone).isoformat(timespec="minutes")


@seeded(40)
@given(st.sampled_from(SCENES), patterns, st.integers(-9, 60), st.integers(1, 90), st.booleans())
def test_totals_equal_the_sum_of_their_hours(
    offline, stage, scene, pattern, offset, length, is_past
):
    point, zone, now = stage(scene, pattern)
    if is_past:  # Four days on, the clock change is behind us.
        point, zone, now = stage((*scene[:2], (now + timedelta(days=4)).isoformat()), pattern)
    start = this_hour(now) + 3600 * (-length - abs(offset) if is_past else offset)
    end = start + 3600 * length
    assume(is_past or (end > now.timestamp() and local_text(start, zone)[:10] >= f"{now:%F}"))
    tool, more = ("get_weather_history", {"interval": "hour"}) if is_past else ("get_forecast", {})
    answer = offline.answer(
        tool, city=point, start=local_text(start, zone), end=local_text(end, zone), **more
    )

    counted = range(start if is_past else max(start, this_hour(now)), end, 3600)
    hours, totals = [hour_at(pattern, instant) for instant in counted], answer["totals"]
    assert (totals["start"], totals["end"]) == (local_text(counted[0], zone), local_text(end, zone))
    assert totals["precipitation"] == pytest.approx(sum(hour.precipitation for hour in hours))
    assert totals["temperature_min"] == min(hour.temperature for hour in hours)
    assert totals["wind_gusts_max"] == max(hour.gusts for hour in hours)
    assert [row["time"] for row in answer["hourly"]] == [
        local_text(at, zone) for at in range(start, end, 3600)
    ]
    rows = answer["hourly"][-len(hours) :]
    assert totals["precipitation"] == pytest.approx(sum(row["precipitation"] for row in rows))


@seeded(40)
@given(
    st.sampled_from(SCENES),
    patterns,
    st.fixed_dictionaries(
        {},
        optional={
            "min_temperature": st.integers(20, 50),
            "max_precipitation": st.sampled_from([0, 0.1, 0.3]),
            "max_wind_gusts": st.integers(10, 50),
        },
    ),
    st.integers(1, 4),
)
def test_every_hour_of_a_window_meets_its_limits_and_none_could_be_longer(
    offline, stage, scene, pattern, limits, min_hours
):
    point, zone, now = stage(scene, pattern)
    asked = {"units": "imperial", "wind_unit": "kn", "min_hours": min_hours, "days": 4}
    answer = offline.answer("find_weather_window", city=point, **asked, **limits)

    def meets(instant):
        hour = hour_at(pattern, instant)
        return (
            round(hour.temperature * 1.8 + 32, 1) >= limits.get("min_temperature", -999)
            and round(hour.precipitation / 25.4, 2) <= limits.get("max_precipitation", 999)
            and round(hour.gusts / 1.852, 1) <= limits.get("max_wind_gusts", 999)
        )

    end = int(datetime.combine(now.date() + timedelta(days=4), time(), zone).timestamp())
    runs = [list(run) for fits, run in groupby(range(this_hour(now), end, 3600), meets) if fits]
    assert [(each["start"], each["end"], each["hours"]) for each in answer["windows"]] == [
        (local_text(run[0], zone), local_text(run[-1] + 3600, zone), len(run))
        for run in runs
        if len(run) >= min_hours
    ]
    assert ("nearest miss" in answer["summary"]) == (not answer["windows"])


amounts = st.lists(st.integers(0, 99).map(lambda tenths: tenths / 10), min_size=29, max_size=29)


@seeded(20)
@given(amounts, st.integers(-179, 179), st.integers(0, 13))
def test_daily_totals_equal_the_sum_of_their_hours(offline, clock, pattern, longitude, ahead):
    clock("2026-03-01T12:00Z")  # Many clocks change in the next two weeks.
    offline.weather = lambda _, __, at: Hour(
        precipitation=pattern[at // 3600 % 29], temperature=pattern[at // 3600 % 23]
    )
    start = (date(2026, 3, 2) + timedelta(ahead)).isoformat()
    answer = offline.answer("get_forecast", city=f"20,{longitude}", start=start, time_of_day="all")
    (day,), hours = answer["daily"], answer["hourly"]
    assert {hour["time"][:10] for hour in hours} == {start}
    assert day["precipitation"] == pytest.approx(sum(hour["precipitation"] for hour in hours))
    assert day["temperature_max"] == max(hour["temperature"] for hour in hours)
