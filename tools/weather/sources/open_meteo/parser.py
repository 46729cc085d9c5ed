"""Parses the tables that all of Open-Meteo's weather services return."""

import math
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from tools.weather.domain import conditions, variables
from tools.weather.domain.clock import HOUR
from tools.weather.domain.readings import Day, Hourly, Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import Trait

Json = dict[str, Any]
Names = Mapping[str, str]  # Maps Open-Meteo's name for a value to ours.

# Open-Meteo's names for our variables. A variable that is not listed has the same name there.
VARIABLE_NAMES = {
    "temperature": "temperature_2m",
    "wind_speed": "wind_speed_10m",
    "wind_gusts": "wind_gusts_10m",
    "wind_direction": "wind_direction_10m",
    "humidity": "relative_humidity_2m",
    "dew_point": "dew_point_2m",
    "soil_temperature": "soil_temperature_6cm",
    "pressure": "pressure_msl",
    "freezing_level": "freezing_level_height",
    "sunshine": "sunshine_duration",
    "radiation": "shortwave_radiation",
    "evapotranspiration": "et0_fao_evapotranspiration",
    "temperature_spread": "temperature_2m_spread",
}
# Our variables that Open-Meteo lacks. It rejects a whole request for one unknown name.
UNAVAILABLE = ("temperature_min", "temperature_max")

_CODE = "weather_code"
_numbers = TypeAdapter(list[float | None], config=ConfigDict(allow_inf_nan=False))


def names(trait: Trait, overrides: Mapping[str, str | None] | None = None) -> Names:
    """The values to request for the variables with that trait.

    `overrides` is for a service that has its own name for a variable, or lacks it (None).
    """
    theirs = {**VARIABLE_NAMES, **dict.fromkeys(UNAVAILABLE), **(overrides or {})}
    ours = {
        their_name: variable.name
        for variable in variables.with_any_trait(trait)
        if (their_name := theirs.get(variable.name, variable.name))
    }
    has_conditions = trait & variables.ALWAYS
    return ours | {_CODE: "condition"} if has_conditions else ours


def instant(label: str, document: Json) -> int:
    """Convert a time label to an instant.

    A reply uses one UTC offset throughout, so after a clock change a label is not local time.
    """
    as_utc = datetime.fromisoformat(label).replace(tzinfo=UTC)
    return int(as_utc.timestamp() - document["utc_offset_seconds"])


def hour(label: str, document: Json) -> int:
    """Convert an hourly row's label to an instant.

    Open-Meteo cuts the offset to whole hours for these rows: at +05:30, "14:00" means 14:30.
    """
    offset = document["utc_offset_seconds"]
    return instant(label, document) + int(math.fmod(offset, HOUR))


def current(document: Json, names: Names) -> Moment:
    block = document["current"]
    values: Json = _known(block, names)
    condition = conditions.WMO_CODES.get(values.pop("condition", None))
    time, seconds = instant(block["time"], document), block.get("interval", 900)
    return Moment(time=time, values=values, condition=condition, seconds=seconds)


def hours(document: Json, names: Names) -> list[Moment]:
    rows = _rows(document["hourly"], names)
    return [Moment(time=hour(label, document), values=values) for label, values in rows]


def days(document: Json, names: Names) -> list[Day]:
    rows = _rows(document["daily"], names)
    return [Day(date=date.fromisoformat(label), values=values) for label, values in rows]


def hourly(document: Json, names: Names) -> Hourly:
    return Hourly(timeline=timeline(document, names), elevation=document.get("elevation"))


def timeline(document: Json, names: Names) -> Timeline:
    """Parse the hourly table, so that each step describes the hour that starts at its time."""
    block = document["hourly"]
    first, last = (hour(block["time"][end], document) for end in (0, -1))
    starts = range(first, last + 1, HOUR)
    if any(len(column) != len(starts) for column in block.values()):
        raise ValueError("the columns are not one value an hour")

    columns = {}
    for theirs, ours in names.items():
        if theirs in block and theirs != _CODE:
            values = _numbers.validate_python(block[theirs])
            # Open-Meteo labels a value that covers a whole hour with the end of that hour.
            is_late = Trait.WHOLE_STEP in variables.VARIABLES[ours].traits
            columns[ours] = [*values[1:], None] if is_late else values
    nothing = [None] * len(starts)
    named = _conditions_by_hour(block.get(_CODE, nothing), block.get("precipitation", nothing))
    ends = range(first + HOUR, last + HOUR + 1, HOUR)
    return Timeline(starts, ends, named, columns).without_blank_steps()


def _conditions_by_hour(codes: list[Any], amounts: list[Any]) -> list[str | None]:
    """Name each hour's condition.

    Open-Meteo derives a code for rain or snow from the amount in the same row, which fell in the
    hour before. Such a code therefore moves back an hour, as the amount does.
    """
    named = list(map(conditions.WMO_CODES.get, codes))
    moved = named.copy()
    for row, amount in enumerate(amounts):
        if amount and conditions.is_wet(named[row]):
            if row:
                moved[row - 1] = named[row]
            if row + 1 < len(named):
                moved[row] = named[row + 1]
    return moved


def _rows(block: Json, names: Names) -> Iterator[tuple[str, dict[str, float]]]:
    for row in zip(*block.values(), strict=True):
        cells = dict(zip(block, row, strict=True))
        yield cells["time"], _known(cells, names)


def _known(cells: Json, names: Names) -> dict[str, float]:
    return {ours: cells[theirs] for theirs, ours in names.items() if cells.get(theirs) is not None}
