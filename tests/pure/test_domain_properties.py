"""Seeded properties of days, units, dates and names."""

import unicodedata
import zoneinfo
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.seeded import date_like, hour_like, seeded
from tools.weather.domain import clock as wall_clock
from tools.weather.domain import dates, names
from tools.weather.domain.problems import Problem
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import SYSTEMS

ZONES = sorted(zoneinfo.available_timezones() - {"localtime"})


@seeded(2)
# Until 2011 Newfoundland set its clocks back at 00:01, so that a date came round twice.
@given(st.dates(date(2012, 1, 1), date(2035, 1, 1)))
def test_local_days_partition_the_hours_of_a_year_in_every_zone(first):
    midnight = int(datetime(first.year, first.month, first.day, tzinfo=UTC).timestamp())
    starts = [midnight + 3600 * hour for hour in range(-48, 368 * 24)]
    year = Timeline(starts, [start + 3600 for start in starts], [None] * len(starts), {})
    for zone in map(zoneinfo.ZoneInfo, ZONES):
        days = [wall_clock.whole_day(first + timedelta(days), zone) for days in range(366)]
        assert all(a.end == b.start for a, b in pairwise(days))
        # The first days, and each one that a clock change makes longer or shorter.
        for at, (day, next_day) in enumerate(pairwise(days)):
            if day.start < day.end and (at < 2 or day.end - day.start != 86_400):
                today, both = (
                    year.within([day]).starts,
                    wall_clock.Interval(day.start, next_day.end),
                )
                assert today + year.within([next_day]).starts == year.within([both]).starts
                dates = {datetime.fromtimestamp(start, zone).date() for start in today}
                assert dates == {first + timedelta(at)}, zone


@seeded(200)
@given(st.floats(-90, 1100))
def test_units_convert_both_ways(metric):
    imperial = SYSTEMS["imperial"]
    assert (imperial.temperature(metric) - 32) / 1.8 == pytest.approx(metric, abs=0.03)
    assert imperial.wind_speed(metric) * 1.609344 == pytest.approx(metric, abs=0.081)
    assert imperial.precipitation(metric) * 25.4 == pytest.approx(metric, abs=0.128)
    assert imperial.snowfall(metric) * 2.54 == pytest.approx(metric, abs=0.013)
    assert imperial.pressure(metric) * 33.8639 == pytest.approx(metric, abs=0.171)
    assert imperial.wave_height(metric) * 0.3048 == pytest.approx(metric, abs=0.016)


@seeded(1000)
@given(date_like | hour_like | st.text(), st.booleans())
def test_the_date_and_hour_parsers_give_a_value_or_advice(text, past):
    for parse, is_sound in (
        (
            lambda: dates.parse_dates(text, date(2028, 2, 29), past=past),
            lambda found: found.first <= found.last,
        ),
        (
            lambda: dates.parse_hours(text),
            lambda found: 0 <= found.first < 24 and 0 < found.end - found.first <= 24,
        ),
    ):
        try:
            found = parse()
        except Problem:
            continue
        assert is_sound(found)


@seeded(300)
@given(st.text(st.characters(max_codepoint=0x24F)))
def test_a_names_key_ignores_spacing_and_how_accents_are_encoded(name):
    tidy = names.tidy(name)
    assert names.key_of(names.tidy(f" {unicodedata.normalize('NFD', name)}\t")) == names.key_of(
        tidy
    )
