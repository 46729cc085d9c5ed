"""The providers' parsers, on made-up replies."""

import pytest

from tools.weather.domain import variables
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.open_meteo import parser as open_meteo

MIDNIGHT = 1_798_156_800  # 2026-12-25T00:00Z


def hourly(**columns):
    count = len(next(iter(columns.values())))
    times = [f"2026-12-25T{hour + 1:02}:00" for hour in range(count)]
    return {"utc_offset_seconds": 3600, "hourly": {"time": times} | columns}


def timeline(document):
    return open_meteo.timeline(document, open_meteo.names(variables.AHEAD))


def test_a_variable_is_requested_by_our_name_unless_the_service_has_its_own(monkeypatch):
    row = variables.Variable("soil", "temperature", variables.RANGE, variables.PAST)
    monkeypatch.setitem(variables.VARIABLES, row.name, row)
    assert open_meteo.names(variables.PAST)["soil"] == "soil"
    assert "soil" not in open_meteo.names(variables.AHEAD)
    assert "soil" not in open_meteo.names(variables.PAST, {"soil": None}).values()
    renamed = open_meteo.names(variables.PAST, {"soil": "soil_0cm"})
    assert open_meteo.timeline(hourly(soil_0cm=[4, 5]), renamed).columns == {"soil": [4, 5]}


def test_open_meteos_amounts_and_their_codes_move_back_an_hour():
    found = timeline(
        hourly(
            temperature_2m=[1, 2, 3, 4], precipitation=[0, 0, 2.5, 0], weather_code=[0, 3, 63, 2]
        )
    )
    assert list(found.starts) == [MIDNIGHT + 3600 * hour for hour in range(4)]
    assert found.columns == {"temperature": [1, 2, 3, 4], "precipitation": [0, 2.5, 0, None]}
    assert found.conditions == ["clear", "moderate_rain", "partly_cloudy", "partly_cloudy"]


def test_an_hour_of_nulls_is_no_step():
    found = timeline(hourly(temperature_2m=[0, None, 3], weather_code=[0, 0, 0]))
    assert (found.starts, found.column("temperature")) == ([MIDNIGHT, MIDNIGHT + 7200], [0, 3])
    assert not timeline(hourly(weather_code=[0, 0]))


@pytest.mark.parametrize(
    ("columns", "problem"),
    [
        ({"temperature_2m": [1, 2], "precipitation": [0]}, "one value an hour"),
        ({"temperature_2m": [1, "warm"]}, "valid number"),
    ],
)
def test_a_malformed_table_is_refused(columns, problem):
    with pytest.raises(ValueError, match=problem):
        timeline(hourly(**columns))


@pytest.mark.parametrize(
    ("symbol", "condition"),
    [
        ("fair_polartwilight", "mainly_clear"),
        ("sleet", "moderate_sleet"),
        ("snow", "moderate_snow"),
        ("heavysnowshowers_night", "heavy_snow_showers"),
        ("lightssleetshowersandthunder_day", "thunderstorm"),
        ("new_symbol", None),
    ],
)
def test_met_norways_symbols(symbol, condition):
    assert met_norway.condition_of(symbol) == condition


def test_met_norways_chance_is_a_whole_percentage():
    period = {"details": {"precipitation_amount": 0.25, "probability_of_precipitation": 59.6}}
    data = {"instant": {"details": {"air_temperature": 1}}, "next_1_hours": period}
    entry = {"time": "2026-12-25T00:00:00Z", "data": data}
    found = met_norway.parse_forecast({"properties": {"timeseries": [entry]}}).timeline
    assert found.column("precipitation_probability") == [60]
    assert found.column("precipitation") == [0.25]
