"""Reading a nowcast, and where Open-Meteo's quarter hours are native."""

import json
import math
from datetime import datetime

import pytest

from tests.harness.answers import town
from tests.harness.needs import facts
from tools.weather.domain import next_hours
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.readings import Moment, Nowcast
from tools.weather.domain.timeline import Timeline
from tools.weather.sources.met_norway import nowcast as radar
from tools.weather.sources.open_meteo import quarter_hours


def ahead(*rates):
    """A nowcast in half hours, read at its start."""
    steps = [(n * 1800, (n + 1) * 1800, rate) for n, rate in enumerate(rates)]
    return next_hours.read(Nowcast(steps=steps), now=0)


def hourly(amounts, conditions=(None, None), temperature=10, chance=0):
    columns = {
        "precipitation": amounts,
        "temperature": [temperature] * 2,
        "precipitation_probability": [chance] * 2,
    }
    return Timeline([0, HOUR], [HOUR, 2 * HOUR], conditions, columns)


@pytest.mark.parametrize(
    ("rates", "hours", "difference"),
    [
        ((0, 0, 0, 0), hourly([0, 0]), None),
        ((0, 2, 0, 0), hourly([1, 0]), None),
        ((0, 2, 0, 0), hourly([None, None]), None),
        ((0, 0, 0, 0), hourly([0, 0.1]), "wetter"),
        ((0, 0, 0, 0), hourly([0, 0], chance=70), "wetter"),
        ((0, 0, 0, 0), hourly([0, 0], ["thunderstorm", None]), "wetter"),
        ((1, 1, 1, 1), hourly([6, 6]), "wetter"),
        ((0, 0.2, 0, 0), hourly([0, 0]), "drier"),
        ((9, 9, 9, 9), hourly([1, 1]), "drier"),
        ((0, 2, 0, 0), hourly([0, 1]), "timing"),
    ],
)
def test_how_the_hourly_forecast_differs(rates, hours, difference):
    assert next_hours.difference(ahead(*rates), hours) == difference


@pytest.mark.parametrize(
    ("rate", "condition", "values", "differs"),
    [
        (0, "fog", {"precipitation": 0}, False),
        (0, "overcast", {"precipitation": 0.1}, True),
        (0, "light_rain", {}, True),
        (1, "light_rain", {}, False),
        (1, "light_snow", {}, True),
        (1, "clear", {}, True),
        (1, None, {}, False),
    ],
)
def test_whether_the_current_conditions_differ(rate, condition, values, differs):
    current = Moment(time=0, values=values, condition=condition)
    assert next_hours.differs_now(ahead(rate, 1), current, "rain") == differs


@pytest.mark.parametrize(
    ("hours", "at_elevation", "form"),
    [
        (hourly([1, 1], ["thunderstorm", "light_drizzle"]), False, "rain"),
        (hourly([1, 0], ["light_sleet", None], 1), False, "sleet"),
        (hourly([1, 1], ["light_rain", "light_snow"], 1), False, "rain_or_snow"),
        (hourly([1, 1], ["light_freezing_rain", "light_snow"], -1), False, "freezing_rain"),
        (hourly([1, 1], ["light_rain", "light_rain"], -4), True, "rain_or_snow"),
        (hourly([0, 0], temperature=-4), False, "snow"),
        (hourly([0, 0], temperature=2), False, "rain_or_snow"),
        (hourly([0, 0], temperature=None), False, "rain_or_snow"),
        (hourly([0, 0]), False, "rain"),
    ],
)
def test_what_falls(hours, at_elevation, form):
    assert next_hours.form_of(Interval(0, 2 * HOUR), hours, at_elevation=at_elevation) == form


def test_a_missing_step_ends_what_is_known():
    nowcast = Nowcast(steps=[(0, 900, 0), (1800, 9000, 0)])
    assert next_hours.read(nowcast, now=0).span == (0, 900)
    assert next_hours.read(nowcast, now=60) is None


@pytest.mark.parametrize("coverage", ["no coverage", "temporarily unavailable", "new", None])
def test_rates_are_used_only_with_good_coverage(coverage):
    path = facts() / "captures/met-nowcast/trondheim-rain-coming.json"
    document = json.loads(path.read_bytes())
    assert len(radar.parse(document).steps) == 23
    document["properties"]["meta"]["radar_coverage"] = coverage
    assert radar.parse(document).steps == []


def test_a_recorded_quarter_hour_ends_at_its_label():
    document = json.loads((facts() / "captures/open-meteo-more/minutely-15.json").read_bytes())
    document["minutely_15"]["precipitation"][1:3] = [0.5, None]
    start = datetime.fromisoformat("2026-10-03T12:30+02:00").timestamp()
    assert quarter_hours.parse(document).steps[1:3] == [
        (start, start + 900, 2),
        (start + 900, start + 1800, None),
    ]


@pytest.mark.parametrize(
    ("name", "latitude", "longitude", "is_native"),
    [
        ("Miami", 25.77, -80.19, True),
        ("Boston", 42.36, -71.06, True),
        ("Seattle", 47.61, -122.33, True),
        ("Brest", 48.39, -4.49, True),
        ("Hamburg", 53.55, 9.99, True),
        ("Vienna", 48.21, 16.37, True),
        ("Anchorage", 61.22, -149.9, False),
        ("Bermuda", 32.29, -64.78, False),
        ("Cologne", 50.94, 6.96, False),
        ("Lille", 50.63, 3.06, False),
        ("Plymouth", 50.37, -4.14, False),
        ("Budapest", 47.5, 19.04, False),
        ("Barcelona", 41.39, 2.16, False),
    ],
)
def test_where_quarter_hours_are_native(name, latitude, longitude, is_native):
    assert quarter_hours.is_native(town(f"{name}, X", "", latitude, longitude, "UTC")) == is_native


def on_hrrrs_map(latitude, longitude):
    """Kilometres east and north, in a Lambert projection about 38.5°N, 97.5°W."""
    parallel = math.radians(38.5)
    cone = math.sin(parallel)
    ratio = math.tan(math.pi / 4 + parallel / 2) / math.tan(math.radians(45 + latitude / 2))
    radius = 6371.229 / math.tan(parallel) * ratio**cone
    angle = cone * math.radians(longitude + 97.5)
    return radius * math.sin(angle), -radius * math.cos(angle)


def test_the_american_areas_are_50_km_inside_hrrrs_grid():
    (left, bottom), (right, top) = on_hrrrs_map(21.138, -122.72), on_hrrrs_map(47.8424, -60.918)
    assert (round((right - left) / 3), round((top - bottom) / 3)) == (1798, 1058)  # Cells of 3 km.
    for south, north, west, east in quarter_hours.NATIVE_AREAS[:2]:
        for latitude in (south, north):
            for longitude in (west, -97.5, east):
                x, y = on_hrrrs_map(latitude, longitude)
                assert min(x - left, right - x, y - bottom, top - y) > 50
