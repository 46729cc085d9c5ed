"""Tides, the sun and the moon, against figures that are worked out apart or found in almanacs."""

import math
from datetime import date, datetime, timedelta, timezone
from itertools import pairwise

import pytest
from astral import Observer, sun
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.seeded import seeded
from tools.weather.domain import almanac
from tools.weather.domain.location import point_at

PERIOD = 12.42 * 3600


def test_tides_are_found_between_the_hours():
    levels = [
        (at, round(2 * math.cos(math.tau * at / PERIOD), 2)) for at in range(0, 180_000, 3600)
    ]
    found = almanac.find_tides(levels)
    assert [tide.kind for tide in found] == ["low", "high"] * 3 + ["low"]
    for number, tide in enumerate(found, 1):
        assert tide.time == pytest.approx(number * PERIOD / 2, abs=180)
        assert abs(tide.height) == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize(
    ("heights", "expected"),
    [
        ([0, 1, 1, 0], [("high", 1.5)]),
        ([0, 1, 0.98, 1.01, 0], [("high", 2.53)]),
        ([0, 0.01, 0, 0.02, 0], []),
        ([0, 1, None, 1, 0], []),
    ],
    ids=["flat top", "ripple", "no tide", "missing hour"],
)
def test_odd_curves(heights, expected):
    levels = [(3600 * hour, height) for hour, height in enumerate(heights) if height is not None]
    assert [
        (tide.kind, round(tide.time / 3600, 2)) for tide in almanac.find_tides(levels)
    ] == expected


@pytest.mark.parametrize(
    ("point", "day", "phase"),
    [
        # The eclipses of 3 March 2026 (11:33 UTC) and 12 August 2026 (17:46 UTC).
        ((51.5, 0), date(2026, 3, 3), "full_moon"),
        ((51.5, 0), date(2026, 3, 2), "waxing_gibbous"),
        ((51.5, 0), date(2026, 8, 12), "new_moon"),
        ((-33.9, 151.2), date(2026, 8, 13), "new_moon"),
        ((-33.9, 151.2), date(2026, 8, 12), "waning_crescent"),
    ],
)
def test_a_phase_is_named_on_its_local_date(point, day, phase):
    found = almanac.moon_on(point_at(*point), day)
    assert found.phase == phase
    assert found.illumination == pytest.approx(100 * (day.month == 3), abs=2)


@pytest.mark.parametrize("point", [(34, -118.2), (-36.8, 174.8), (1.9, -157.4)])
def test_no_moonrise_is_missed(point):
    place, days = point_at(*point), [date(2027, 1, 1) + timedelta(n) for n in range(90)]
    rises = [found for day in days if (found := almanac.moon_on(place, day).rises)]
    assert all(24 < (later - earlier) / 3600 < 25.5 for earlier, later in pairwise(rises))


@pytest.mark.parametrize("point", [(64.1, -21.9), (-36.8, 174.8), (1.9, -157.4), (21.3, -157.9)])
def test_the_suns_crossings_are_in_order_around_that_days_noon(point):
    place = point_at(*point)
    for day in (date(2027, 1, 1) + timedelta(days) for days in range(0, 365, 5)):
        light = almanac.daylight(place, day)
        dark, twilight, golden = (
            almanac.sun_crossings(place, day, degrees) for degrees in (-18, -6, 6)
        )
        noon = datetime(day.year, day.month, day.day, 13, tzinfo=place.zone).timestamp()
        times = [dark.rising, twilight.rising, light.sunrise, golden.rising]
        times += [golden.setting, light.sunset, twilight.setting, dark.setting]
        known = [noon - 14 * 3600, *filter(None, times), noon + 14 * 3600]
        assert known == sorted(known), day
        assert len(known) == 10 or point[0] > 60


@seeded(150)
@given(st.floats(-62, 62), st.floats(-170, 170), st.dates(date(1900, 1, 2), date(2199, 12, 30)))
def test_sunrise_and_sunset_are_astrals_although_places_share_the_suns_position(
    latitude, longitude, day
):
    zone = timezone(timedelta(hours=round(longitude / 15)))
    ours = almanac.daylight_at(latitude, longitude, zone, day)
    for event, instant in zip((sun.sunrise, sun.sunset), ours, strict=False):
        theirs = event(Observer(latitude, longitude), day, zone)
        # Ours has half a minute added, so that cutting the seconds off rounds it.
        assert instant - 30 == pytest.approx(theirs.timestamp(), abs=5)
