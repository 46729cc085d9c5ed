"""The hourly, daily, monthly and total rows of an answer, as models and as text tables.

A row's field is filled with the variable or the figure that has the same name.
"""

import calendar
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, TypeAdapter

from tools.weather.answers import wording
from tools.weather.answers.envelope import Number, Units, with_fields
from tools.weather.domain import almanac, clock
from tools.weather.domain.aggregates import Aggregate, Totals
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Month
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import PLAIN, System, compass
from tools.weather.domain.variables import EXTRAS, VARIABLES

Confidence = Literal["high", "medium", "low"]

_CONFIDENCES: tuple[Confidence, ...] = ("high", "medium", "low")
# The largest ensemble spread, in °C, for high and for medium confidence.
_CONFIDENT_UP_TO = (1.5, 3.0)
_WEEKDAYS = list(calendar.day_name)


class HourRow(BaseModel):
    time: str
    period_hours: int | None = None
    temperature: Number = None
    apparent_temperature: Number = None
    conditions: str | None = None
    precipitation: Number = None
    precipitation_probability: Number = None
    snowfall: Number = None
    wind_speed: Number = None
    wind_gusts: Number = None
    wind_direction: Number = None
    uv_index: Number = None


@with_fields(Number, [*EXTRAS, "temperature_spread"])
class ExtendedHourRow(HourRow):
    """An hour, with the variables that `include` can add."""


class FigureRow(BaseModel):
    """The totals and extremes of a day, or of any other interval."""

    temperature_min: Number = None
    temperature_max: Number = None
    conditions: str | None = None
    condition_code: str | None = None
    precipitation: Number = None
    precipitation_probability: Number = None
    snowfall: Number = None
    wind_speed_max: Number = None
    wind_gusts_max: Number = None
    wind_direction: Number = None
    uv_index_max: Number = None
    incomplete: bool | None = None


@with_fields(Number, [figure for name in EXTRAS for figure in VARIABLES[name].figures])
class _ExtraFigures(BaseModel):
    pass


class IncludedFigures(_ExtraFigures):
    temperature_vs_normal: Number = None
    precipitation_normal: Number = None
    temperature_spread: Number = None
    confidence: Confidence | None = None


class Dated(BaseModel):
    date: str
    weekday: str


class SunTimes(BaseModel):
    sunrise: str | None = None
    sunset: str | None = None
    daylight: Literal["polar_night", "midnight_sun"] | None = None


class DayRow(SunTimes, FigureRow, Dated):
    pass


class ExtendedDayRow(IncludedFigures, DayRow):
    pass


class Spanned(BaseModel):
    start: str
    end: str  # The end is excluded.


class TotalsRow(IncludedFigures, FigureRow, Spanned):
    apparent_temperature_min: Number = None
    apparent_temperature_max: Number = None
    wet_days: Number = None


H = TypeVar("H", bound=HourRow)
D = TypeVar("D", bound=DayRow)


class MonthRow(BaseModel):
    month: str
    temperature_min: Number = None
    temperature_max: Number = None
    typical_low: Number = None
    typical_high: Number = None
    precipitation: Number = None
    snowfall: Number = None
    wet_days: Number = None
    frost_days: Number = None
    incomplete: bool | None = None


_INCLUDED = IncludedFigures.model_fields
_ORDINARY = set(HourRow.model_fields)


def hours(model: type[H], steps: Timeline, place: Location, system: System) -> list[H]:
    zone = place.zone
    columns: dict[str, Sequence[object]] = {
        "time": [clock.hour_label(start, zone) for start in steps.starts],
        "period_hours": [each // HOUR if each > HOUR else None for each in steps.seconds],
        "conditions": list(map(wording.condition, steps.conditions)),
        **{name: system.unit_of(name).column(values) for name, values in steps.columns.items()},
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    validated: list[H] = _list_of(model).validate_python(rows)
    return validated


def figures(summed: Totals, system: System) -> dict[str, Any]:
    """The fields of a FigureRow, and of IncludedFigures."""
    fields = {
        "conditions": wording.prevailing(summed.condition),
        "condition_code": summed.condition and summed.condition.main,
        "incomplete": summed.incomplete or None,
        **system.converted(summed.figures),
    }
    if "temperature_spread" in fields:
        fields["confidence"] = confidence(summed.figures["temperature_spread"])
    return fields


def confidence(spread: float) -> Confidence:
    return _CONFIDENCES[bisect_left(_CONFIDENT_UP_TO, round(spread, 1))]


def day(
    model: type[D],
    when: date,
    summed: Totals,
    place: Location,
    system: System,
    with_sun: bool = True,
) -> D:
    sun = sun_times(place, when) if with_sun else {}
    return model(**dated(when), **sun, **figures(summed, system))


def dated(when: date) -> dict[str, Any]:
    return {"date": when.isoformat(), "weekday": _WEEKDAYS[when.weekday()]}


def sun_times(place: Location, when: date) -> dict[str, Any]:
    light = almanac.daylight(place, when)
    return {
        "sunrise": clock.iso(light.sunrise, place.zone) if light.sunrise else None,
        "sunset": clock.iso(light.sunset, place.zone) if light.sunset else None,
        "daylight": light.polar,
    }


def totals(aggregate: Aggregate, system: System) -> TotalsRow:
    start, end = (clock.hour_label(instant, aggregate.asked.zone) for instant in aggregate.span)
    fields = figures(aggregate.totals, system)
    if aggregate.is_long:  # No one condition describes many days.
        fields |= {"conditions": None, "condition_code": None, "wet_days": aggregate.wet_days}
    return TotalsRow(start=start, end=end, **fields)


def monthly_table(months: list[MonthRow], units: Units) -> str:
    headings = {
        "month": "Month",
        "typical_low": f"Mean low {units.temperature}",
        "typical_high": "Mean high",
        "temperature_min": "Lowest",
        "temperature_max": "Highest",
        "precipitation": f"Precip. {units.precipitation}",
        "snowfall": f"Snow {units.snowfall}",
        "wet_days": "Wet days",
        "frost_days": "Frost days",
        "incomplete": "Incomplete",
    }
    return wording.table(months, headings)


def month(name: str, month: Month, system: System, *, incomplete: bool) -> MonthRow:
    return MonthRow(
        month=name,
        temperature_min=system.temperature(month.temperature_min),
        temperature_max=system.temperature(month.temperature_max),
        typical_low=system.temperature(month.typical_low),
        typical_high=system.temperature(month.typical_high),
        precipitation=system.precipitation(month.precipitation),
        snowfall=system.snowfall(month.snowfall),
        wet_days=PLAIN(month.wet_days),
        frost_days=PLAIN(month.frost_days),
        incomplete=incomplete or None,
    )


def hourly_table(hours: Sequence[HourRow], units: Units) -> str:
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


def daily_table(days: Sequence[DayRow], units: Units) -> str:
    sun_headings = {"sunrise": "Sunrise", "sunset": "Sunset", "daylight": "Daylight"}
    return wording.table(
        days,
        {"date": "Day"} | figure_headings(days, units) | sun_headings,
        date=short_dates(days),
        wind_direction=compass_points([each.wind_direction for each in days]),
        sunrise=[wording.time_in(each.sunrise) for each in days],
        sunset=[wording.time_in(each.sunset) for each in days],
        daylight=[each.daylight and each.daylight.replace("_", " ") for each in days],
    )


def figure_headings(rows: Sequence[BaseModel], units: Units) -> dict[str, str]:
    filled = set().union(*(row.model_fields_set & _INCLUDED.keys() for row in rows))
    return dict(_figure_headings(units, frozenset(filled)))


def short_times(times: Sequence[str]) -> list[str]:
    """Shorten ISO times for a table.

    Only each day's first row has the date. The UTC offset is shown only if it changes.
    """
    end = None if len({each[16:] for each in times}) > 1 else 16
    return [
        each[11:end] if each[:10] == before[:10] else each[:end].replace("T", " ")
        for before, each in zip(["", *times], times, strict=False)
    ]


def short_dates(days: Sequence[Dated]) -> list[str]:
    return [f"{each.weekday[:3]} {each.date}" for each in days]


def compass_points(directions: Sequence[float | None]) -> list[str | None]:
    return [None if degrees is None else compass(degrees) for degrees in directions]


@cache
def _list_of(model: type[BaseModel]) -> TypeAdapter[Any]:
    return TypeAdapter(list[model])  # type: ignore[valid-type]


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


def _heading(name: str, unit: str | None) -> str:
    return wording.sentences(name.replace("_", " ").capitalize(), unit or "")


def _with_dittos(cells: Sequence[str | None]) -> list[str | None]:
    pairs = zip([None, *cells], cells, strict=False)
    return ['"' if cell and cell == above else cell for above, cell in pairs]
