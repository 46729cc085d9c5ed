"""Hourly and daily rows as text."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from pydantic import BaseModel

from tools.weather.answers import wording
from tools.weather.answers.frame import Units
from tools.weather.answers.rows import Dated, DayRow, HourRow, IncludedFigures
from tools.weather.domain.units import compass

_INCLUDED = IncludedFigures.model_fields
_ORDINARY = set(HourRow.model_fields)


def of_hours(hours: Sequence[HourRow], units: Units) -> str:
    if not hours:
        return ""
    headings = dict(_hour_headings(units))
    if len(hours) > 1:
        headings["conditions"] += ' (" as above)'
    if not any(each.snowfall for each in hours):
        del headings["snowfall"]
    return wording.table(
        hours,
        headings,
        time=short_times([each.time for each in hours]),
        conditions=_with_dittos([each.conditions for each in hours]),
        wind_direction=compass_points([each.wind_direction for each in hours]),
    )


def of_days(days: Sequence[DayRow], units: Units) -> str:
    sun_headings = {"sunrise": "Sunrise", "sunset": "Sunset", "daylight": "Daylight"}
    return wording.table(
        days,
        {"date": "Day"} | figure_headings(days, units) | sun_headings,
        date=short_dates(days),
        wind_direction=compass_points([each.wind_direction for each in days]),
        sunrise=[each.sunrise and each.sunrise[11:16] for each in days],
        sunset=[each.sunset and each.sunset[11:16] for each in days],
        daylight=[each.daylight and each.daylight.replace("_", " ") for each in days],
    )


def figure_headings(rows: Sequence[BaseModel], units: Units) -> dict[str, str]:
    filled = set().union(*(row.model_fields_set & _INCLUDED.keys() for row in rows))
    return dict(_figure_headings(units, frozenset(filled)))


@lru_cache(256)
def _hour_headings(units: Units) -> Mapping[str, str]:
    return {
        "time": "Time",
        "period_hours": "Hours covered",
        "conditions": "Conditions",
        "temperature": units.temperature,
        "apparent_temperature": "Feels",
        "precipitation": f"Precip. {units.precipitation}",
        "precipitation_probability": "Chance %",
        "snowfall": f"Snow {units.snowfall}",
        "wind_speed": f"Wind {units.wind_speed}",
        "wind_gusts": "Gusts",
        "wind_direction": "From",
        "uv_index": "UV",
        **{name: _heading(name, unit) for name, unit in units if unit and name not in _ORDINARY},
    }


@lru_cache(256)
def _figure_headings(units: Units, included: frozenset[str]) -> Mapping[str, str]:
    headings = {
        "conditions": "Conditions",
        "temperature_min": f"Min {units.temperature}",
        "temperature_max": "Max",
        "precipitation": f"Precip. {units.precipitation}",
        "precipitation_probability": "Chance %",
        "snowfall": f"Snow {units.snowfall}",
        "wind_speed_max": f"Wind {units.wind_speed}",
        "wind_gusts_max": "Gusts",
        "wind_direction": "From",
        "uv_index_max": "UV",
    }
    for name in filter(included.__contains__, _INCLUDED):
        unit = next((unit for each, unit in units if name.startswith(each)), None)
        headings[name] = _heading(name, unit)
    return headings | {"incomplete": "Incomplete"}


def short_times(times: Sequence[str]) -> list[str]:
    """The date goes on each day's first row, and the offset on every row if it changes."""
    end = None if len({each[16:] for each in times}) > 1 else 16
    return [
        each[11:end] if each[:10] == before[:10] else each[:end].replace("T", " ")
        for before, each in zip(["", *times], times, strict=False)
    ]


def short_dates(days: Sequence[Dated]) -> list[str]:
    return [f"{each.weekday[:3]} {each.date}" for each in days]


def compass_points(directions: Sequence[float | None]) -> list[str | None]:
    return [None if degrees is None else compass(degrees) for degrees in directions]


def _heading(name: str, unit: str | None) -> str:
    return wording.sentences(name.replace("_", " ").capitalize(), unit or "")


def _with_dittos(cells: Sequence[str | None]) -> list[str | None]:
    pairs = zip([None, *cells], cells, strict=False)
    return ['"' if cell and cell == above else cell for above, cell in pairs]
