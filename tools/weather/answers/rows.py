"""Hourly and daily rows, from stored periods."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from pydantic import BaseModel

from tools.weather.answers import wording
from tools.weather.answers.base import Number, Units
from tools.weather.domain import clock, conditions, sky, totals
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Period
from tools.weather.domain.totals import Totals
from tools.weather.domain.units import PLAIN, WHOLE, System


class Hour(BaseModel):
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


class Figures(BaseModel):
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


class Day(Figures, Dated):
    sunrise: str | None = None
    sunset: str | None = None
    daylight: Literal["polar_night", "midnight_sun"] | None = None


class DayTotals(NamedTuple):
    day: date
    totals: Totals


def hour(period: Period, place: Location, system: System) -> Hour:
    return Hour(
        time=clock.iso(period.start, place.zone),
        period_hours=period.hours if period.hours > 1 else None,
        temperature=system.temperature(period.temperature),
        apparent_temperature=system.temperature(period.apparent_temperature),
        conditions=period.condition and conditions.in_words(period.condition),
        precipitation=system.precipitation(period.precipitation),
        precipitation_probability=WHOLE(period.precipitation_probability),
        snowfall=system.snowfall(period.snowfall),
        wind_speed=system.wind_speed(period.wind_speed),
        wind_gusts=system.wind_speed(period.wind_gusts),
        uv_index=PLAIN(period.uv_index),
    )


def figures(summed: Totals, system: System) -> Figures:
    return Figures(
        temperature_min=system.temperature(summed.temperature_min),
        temperature_max=system.temperature(summed.temperature_max),
        conditions=summed.conditions,
        condition_code=summed.condition,
        precipitation=system.precipitation(summed.precipitation),
        precipitation_probability=WHOLE(summed.precipitation_probability),
        snowfall=system.snowfall(summed.snowfall),
        wind_speed_max=system.wind_speed(summed.wind_speed_max),
        wind_gusts_max=system.wind_speed(summed.wind_gusts_max),
        uv_index_max=PLAIN(summed.uv_index_max),
        incomplete=summed.incomplete or None,
    )


def day_totals(periods: Sequence[Period], when: date, place: Location) -> DayTotals:
    window = clock.window(when, clock.ALL_DAY, place.zone)
    incomplete = totals.is_incomplete(periods, window)
    return DayTotals(when, totals.sum_up(totals.belonging(periods, window), incomplete=incomplete))


def day(summed: DayTotals, place: Location, system: System, *, with_sun: bool = True) -> Day:
    light = sky.daylight(place, summed.day) if with_sun else sky.Daylight()
    return Day(
        date=summed.day.isoformat(),
        weekday=f"{summed.day:%A}",
        sunrise=clock.iso(light.sunrise, place.zone) if light.sunrise else None,
        sunset=clock.iso(light.sunset, place.zone) if light.sunset else None,
        daylight=light.polar,
        **dict(figures(summed.totals, system)),
    )


def hours_as_text(hours: Sequence[Hour], units: Units) -> str:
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
    end = None if len({each.time[16:] for each in hours}) > 1 else 16
    cells = [
        dict(each) | {"time": each.time[11 if index else 0 : end].replace("T", " ")}
        for _, same_day in groupby(hours, lambda each: each.time[:10])
        for index, each in enumerate(same_day)
    ]
    return wording.table(cells, headings)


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


def days_as_text(days: Sequence[Day], units: Units) -> str:
    cells = [
        dict(each)
        | {
            "date": f"{each.weekday[:3]} {each.date}",
            "sunrise": each.sunrise and each.sunrise[11:16],
            "sunset": each.sunset and each.sunset[11:16],
            "daylight": each.daylight and each.daylight.replace("_", " "),
        }
        for each in days
    ]
    sun_headings = {"sunrise": "Sunrise", "sunset": "Sunset", "daylight": "Daylight"}
    return wording.table(cells, {"date": "Day"} | figure_headings(units) | sun_headings)
