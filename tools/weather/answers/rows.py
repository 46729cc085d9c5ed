"""Hourly, daily and total rows. A field with a variable's or a figure's name is filled with it."""

import calendar
from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, TypeAdapter

from tools.weather.answers import wording
from tools.weather.answers.frame import Number
from tools.weather.domain import almanac, clock
from tools.weather.domain.aggregates import Aggregate, Totals
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System

Confidence = Literal["high", "medium", "low"]

_CONFIDENCES: tuple[Confidence, ...] = ("high", "medium", "low")
_CONFIDENT_UP_TO = (1.5, 3.0)  # The ensemble's spread, in °C.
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


class DeepHourRow(HourRow):
    """With what `include` can add."""

    humidity: Number = None
    dew_point: Number = None
    cloud_cover: Number = None
    soil_temperature: Number = None
    pressure: Number = None
    visibility: Number = None
    freezing_level: Number = None
    snow_depth: Number = None
    sunshine: Number = None
    radiation: Number = None
    evapotranspiration: Number = None
    temperature_spread: Number = None


class FigureRow(BaseModel):
    """The totals and extremes of a day, or of any other stretch of time."""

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


class IncludedFigures(BaseModel):
    humidity_mean: Number = None
    dew_point_mean: Number = None
    cloud_cover_mean: Number = None
    soil_temperature_mean: Number = None
    pressure_min: Number = None
    pressure_max: Number = None
    visibility_min: Number = None
    visibility_max: Number = None
    freezing_level_min: Number = None
    freezing_level_max: Number = None
    snow_depth_min: Number = None
    snow_depth_max: Number = None
    sunshine: Number = None
    radiation: Number = None
    evapotranspiration: Number = None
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


class DeepDayRow(IncludedFigures, DayRow):
    pass


class Spanned(BaseModel):
    start: str
    end: str  # It is excluded.


class TotalsRow(IncludedFigures, FigureRow, Spanned):
    apparent_temperature_min: Number = None
    apparent_temperature_max: Number = None
    wet_days: Number = None


H = TypeVar("H", bound=HourRow)
D = TypeVar("D", bound=DayRow)


def hours(form: type[H], steps: Timeline, place: Location, system: System) -> list[H]:
    zone = place.zone
    columns: dict[str, Sequence[object]] = {
        "time": [clock.hour_label(start, zone) for start in steps.starts],
        "period_hours": [each // HOUR if each > HOUR else None for each in steps.seconds],
        "conditions": list(map(wording.condition, steps.conditions)),
        **{name: system.unit_of(name).column(values) for name, values in steps.columns.items()},
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    validated: list[H] = _list_of(form).validate_python(rows)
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
    form: type[D],
    when: date,
    summed: Totals,
    place: Location,
    system: System,
    with_sun: bool = True,
) -> D:
    sun = sun_times(place, when) if with_sun else {}
    return form(**dated(when), **sun, **figures(summed, system))


def dated(when: date) -> dict[str, Any]:
    return {"date": when.isoformat(), "weekday": _WEEKDAYS[when.weekday()]}


def sun_times(place: Location, when: date) -> dict[str, Any]:
    light = almanac.daylight(place, when)
    return {
        "sunrise": clock.iso(light.sunrise, place.zone) if light.sunrise else None,
        "sunset": clock.iso(light.sunset, place.zone) if light.sunset else None,
        "daylight": light.polar,
    }


def totals(digest: Aggregate, system: System) -> TotalsRow:
    start, end = (clock.hour_label(instant, digest.asked.zone) for instant in digest.span)
    fields = figures(digest.totals, system)
    if digest.is_long:  # No one condition describes it.
        fields |= {"conditions": None, "condition_code": None, "wet_days": digest.wet_days}
    return TotalsRow(start=start, end=end, **fields)


@cache
def _list_of(form: type[BaseModel]) -> TypeAdapter[Any]:
    return TypeAdapter(list[form])  # type: ignore[valid-type]
