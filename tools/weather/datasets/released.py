"""Version 1 of the stored form: JSON, with a row of values for each step of a timeline."""

from typing import Any

import orjson

from tools.weather.domain.clock import HOUR
from tools.weather.domain.timeline import Timeline

# Each row has its start, its length in hours and its condition, and then these.
_VARIABLES = (
    *("temperature", "apparent_temperature", "precipitation", "precipitation_probability"),
    *("snowfall", "wind_speed", "wind_gusts", "uv_index", "temperature_min", "temperature_max"),
)


def fields_of(encoded: bytes) -> dict[str, Any]:
    fields: dict[str, Any] = orjson.loads(encoded)
    if rows := fields.pop("periods", None):
        starts, hours, conditions, *columns = map(list, zip(*rows, strict=True))
        ends = [start + length * HOUR for start, length in zip(starts, hours, strict=True)]
        named = dict(zip(_VARIABLES, columns, strict=True))
        fields["timeline"] = Timeline(starts, ends, conditions, named)
    return fields
