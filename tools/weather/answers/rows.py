"""Hourly and daily rows. A field that has a variable's or a figure's name is filled with it."""

import calendar
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter

from tools.weather.answers import wording
from tools.weather.answers.frame import Number, Units
from tools.weather.domain import clock, sky, totals
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.totals import Totals
from tools.weather.domain.units import System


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
    uv_index: Number = None


class FigureRow(BaseModel):
    """The totals and extremes of a day, or of a longer window."""

    temperature_min: Number = None
    temperature_max: Number = None
    conditions: str | None = None
    condition_code: str | None = None
    precipitation: Number = None
    precipitation_probability: Number = None
    snowfall: Number = None
    wind_speed_max: Number = None
    wind_gusts_max: Number = None
    uv_index_max: Number = None
    incomplete: bool | None = None


class Dated(BaseModel):
    date: str
    weekday: str


class DayRow(FigureRow, Dated):
    sunrise: str | None = None
    sunset: str | None = None
    daylight: Literal["polar_night", "midnight_sun"] | None = None


class DayTotals(NamedTuple):
    day: date
    totals: Totals


_hour_rows = TypeAdapter(list[HourRow])
_hour_label = lru_cache(6000)(clock.iso)  # All the places in a zone share their hours.
_WEEKDAYS = list(calendar.day_name)


def hours(steps: Timeline, place: Location, system: System) -> list[HourRow]:
    zone = place.zone
    columns: dict[str, Sequence[object]] = {
        "time": [_hour_label(start, zone) for start in steps.starts],
        "period_hours": [each // HOUR if each > HOUR else None for each in steps.seconds],
        "conditions": list(map(wording.condition, steps.conditions)),
        **{name: system.unit_of(name).column(values) for name, values in steps.columns.items()},
    }
    rows = zip(*columns.values(), strict=True)
    return _hour_rows.validate_python([dict(zip(columns, row, strict=True)) for row in rows])


def figures(summed: Totals, system: System) -> dict[str, Any]:
    """The fields of a FigureRow."""
    return {
        "conditions": wording.prevailing(summed.condition),
        "condition_code": summed.condition and summed.condition.main,
        "incomplete": summed.incomplete or None,
        **{name: system.unit_of(name)(value) for name, value in summed.figures.items()},
    }


def day_totals(timeline: Timeline, when: date, place: Location) -> DayTotals:
    return DayTotals(when, totals.over(timeline, clock.whole_day(when, place.zone)))


def day(summed: DayTotals, place: Location, system: System, *, with_sun: bool = True) -> DayRow:
    light = sky.daylight(place, summed.day) if with_sun else sky.Daylight()
    return DayRow(
        date=summed.day.isoformat(),
        weekday=_WEEKDAYS[summed.day.weekday()],
        sunrise=clock.iso(light.sunrise, place.zone) if light.sunrise else None,
        sunset=clock.iso(light.sunset, place.zone) if light.sunset else None,
        daylight=light.polar,
        **figures(summed.totals, system),
    )


def hours_as_text(hours: Sequence[HourRow], units: Units) -> str:
    headings = {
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
        "uv_index": "UV",
    }
    if not any(each.snowfall for each in hours):
        del headings["snowfall"]
    # The date goes on each day's first row, and the offset on every row if it changes.
    times = [each.time for each in hours]
    end = None if len({each[16:] for each in times}) > 1 else 16
    shown = [
        each[11:end] if each[:10] == before[:10] else each[:end].replace("T", " ")
        for before, each in zip(["", *times], times, strict=False)
    ]
    return wording.table(hours, headings, time=shown)


def figure_headings(units: Units) -> dict[str, str]:
    return {
        "conditions": "Conditions",
        "temperature_min": f"Min {units.temperature}",
        "temperature_max": "Max",
        "precipitation": f"Precip. {units.precipitation}",
        "precipitation_probability": "Chance %",
        "snowfall": f"Snow {units.snowfall}",
        "wind_speed_max": f"Wind {units.wind_speed}",
        "wind_gusts_max": "Gusts",
        "uv_index_max": "UV",
        "incomplete": "Incomplete",
    }


def days_as_text(days: Sequence[DayRow], units: Units) -> str:
    sun_headings = {"sunrise": "Sunrise", "sunset": "Sunset", "daylight": "Daylight"}
    return wording.table(
        days,
        {"date": "Day"} | figure_headings(units) | sun_headings,
        date=[f"{each.weekday[:3]} {each.date}" for each in days],
        sunrise=[each.sunrise and each.sunrise[11:16] for each in days],
        sunset=[each.sunset and each.sunset[11:16] for each in days],
        daylight=[each.daylight and each.daylight.replace("_", " ") for each in days],
    )
