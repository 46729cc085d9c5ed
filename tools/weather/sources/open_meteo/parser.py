"""Reads Open-Meteo's tables, which all its weather services share."""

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
Names = Mapping[str, str]  # Our names for values, by Open-Meteo's.

_CODE = "weather_code"
_numbers = TypeAdapter(list[float | None], config=ConfigDict(allow_inf_nan=False))


def names(trait: Trait) -> Names:
    ours = {each.open_meteo: each.name for each in variables.having(trait) if each.open_meteo}
    has_conditions = trait & variables.ALWAYS
    return ours | {_CODE: "condition"} if has_conditions else ours


def instant(label: str, document: Json) -> int:
    """One offset covers a whole reply, so after a clock change a label is not the wall clock."""
    as_utc = datetime.fromisoformat(label).replace(tzinfo=UTC)
    return int(as_utc.timestamp() - document["utc_offset_seconds"])


def hour(label: str, document: Json) -> int:
    """Hours are read with the offset cut to whole hours: at +05:30, "14:00" is truly 14:30."""
    offset = document["utc_offset_seconds"]
    return instant(label, document) + int(math.fmod(offset, HOUR))


def current(document: Json, names: Names) -> Moment:
    block = document["current"]
    values = _known(block, names)
    condition = _condition(values.pop("condition", None))
    time, seconds = instant(block["time"], document), block.get("interval", 900)
    return Moment(time=time, values=values, condition=condition, seconds=seconds)


def hours(document: Json, names: Names) -> list[Moment]:
    rows = _rows(document["hourly"], names)
    return [Moment(time=hour(label, document), values=values) for label, values in rows]


def days(document: Json, names: Names) -> list[Day]:
    rows = _rows(document["daily"], names)
    return [Day(date=date.fromisoformat(label), values=values) for label, values in rows]


def hourly(document: Json, trait: Trait) -> Hourly:
    return Hourly(timeline=timeline(document, trait), elevation=document.get("elevation"))


def timeline(document: Json, trait: Trait) -> Timeline:
    """The hourly table, with each row made to describe the hour that starts at its time."""
    block = document["hourly"]
    first, last = (hour(block["time"][end], document) for end in (0, -1))
    starts = range(first, last + 1, HOUR)
    if any(len(column) != len(starts) for column in block.values()):
        raise ValueError("the columns are not one value an hour")

    columns = {}
    for variable in variables.having(trait):
        if variable.open_meteo in block:
            values = _numbers.validate_python(block[variable.open_meteo])
            # Open-Meteo stamps these with the end of their hour.
            is_late = Trait.WHOLE_STEP in variable.traits
            columns[variable.name] = [*values[1:], None] if is_late else values
    nothing = [None] * len(starts)
    named = _conditions_by_hour(block.get(_CODE, nothing), block.get("precipitation", nothing))
    ends = range(first + HOUR, last + HOUR + 1, HOUR)
    return Timeline(starts, ends, named, columns).without_blank_steps()


def _conditions_by_hour(codes: list[Any], amounts: list[Any]) -> list[str | None]:
    """A wet code is derived from the amount beside it, so it moves back an hour with it."""
    named = list(map(conditions.WMO_CODES.get, codes))
    moved = named.copy()
    for row, amount in enumerate(amounts):
        if amount and conditions.is_wet(named[row]):
            if row:
                moved[row - 1] = named[row]
            if row + 1 < len(named):
                moved[row] = named[row + 1]
    return moved


def _condition(code: Any) -> str | None:
    return conditions.WMO_CODES.get(code)


def _rows(block: Json, names: Names) -> Iterator[tuple[str, dict[str, float]]]:
    for row in zip(*block.values(), strict=True):
        cells = dict(zip(block, row, strict=True))
        yield cells["time"], _known(cells, names)


def _known(cells: Json, names: Names) -> dict[str, float]:
    return {ours: cells[theirs] for theirs, ours in names.items() if cells.get(theirs) is not None}
