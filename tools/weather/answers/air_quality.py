"""The air now, and at its worst on each of the next days."""

import time
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pydantic import BaseModel

from tools.weather.answers import wording
from tools.weather.answers.frame import Number, PlaceAnswer, frame
from tools.weather.domain import clock
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import AirQuality
from tools.weather.domain.totals import combined
from tools.weather.domain.units import PLAIN, WHOLE
from tools.weather.places.resolution import Resolved
from tools.weather.sources.open_meteo import air_quality
from weathermcp.datasets.cache import Served

OUTLOOK_DAYS = 3


class Index(NamedTuple):
    title: str
    upper_bounds: tuple[int, ...]
    categories: tuple[str, ...]

    def category(self, value: float) -> str:
        return self.categories[bisect_left(self.upper_bounds, round(value))]


INDEXES = {
    "us_aqi": Index(
        "US AQI",
        (50, 100, 150, 200, 300),
        (
            "good",
            "moderate",
            "unhealthy for sensitive groups",
            "unhealthy",
            "very unhealthy",
            "hazardous",
        ),
    ),
    "european_aqi": Index(
        "European AQI",
        (20, 40, 60, 80, 100),
        ("good", "fair", "moderate", "poor", "very poor", "extremely poor"),
    ),
}


class Rated(BaseModel):
    us_aqi: Number = None
    us_aqi_category: str | None = None
    european_aqi: Number = None
    european_aqi_category: str | None = None

    def in_words(self) -> str:
        return ", ".join(
            f"{index.title} {getattr(self, name)} ({getattr(self, f'{name}_category')})"
            for name, index in INDEXES.items()
            if getattr(self, name) is not None
        )


class CurrentAir(Rated):
    time: str
    pm2_5: Number = None
    pm10: Number = None
    ozone: Number = None
    nitrogen_dioxide: Number = None
    sulphur_dioxide: Number = None
    carbon_monoxide: Number = None
    pollen: dict[str, float] | None = None


class AirDay(Rated):
    """The day's worst hour."""

    date: str


class AirUnits(BaseModel):
    pollutants: str = "µg/m³"
    pollen: str = "grains/m³"


class Air(PlaceAnswer):
    units: AirUnits
    current: CurrentAir
    daily: list[AirDay]

    def details(self) -> Iterator[str]:
        values = ((name, getattr(self.current, name)) for name in air_quality.POLLUTANTS)
        listed = _listed({name: value for name, value in values if value is not None})
        yield f"Pollutants at {self.current.time}, in {self.units.pollutants}: {listed}."
        yield "\n".join(f"{day.date}, at worst: {day.in_words()}" for day in self.daily)


def air_answer(resolved: Resolved, served: Served[AirQuality]) -> Air:
    place = resolved.place
    current = _current(served.data, place)
    pollen = "No pollen data: it covers only Europe, in season."
    if current.pollen:
        pollen = f"Pollen, in {AirUnits().pollen}: {_listed(current.pollen)}."
    outlook = _outlook(served.data, place)
    worst = max(outlook, key=lambda day: day.us_aqi or 0, default=None)
    summary = wording.sentences(
        f"{place.label}: {current.in_words() or 'no index is available'}.",
        f"At its worst, on {worst.date}: {worst.in_words()}." if worst else "",
        pollen,
    )
    return Air(
        **frame(resolved, served, summary),
        units=AirUnits(),
        current=current,
        daily=outlook,
    )


def _current(air: AirQuality, place: Location) -> CurrentAir:
    now = air.current
    this_hour = next((hour.values for hour in air.hours if 0 <= now.time - hour.time < HOUR), {})
    pollen = {plant: this_hour[plant] for plant in air_quality.PLANTS if plant in this_hour}
    pollutants = {name: PLAIN(now.values.get(name)) for name in air_quality.POLLUTANTS}
    rated = _rated({name: now.values.get(name) for name in INDEXES})
    return CurrentAir.model_validate(
        {"time": clock.iso(now.time, place.zone), "pollen": pollen or None, **pollutants, **rated}
    )


def _outlook(air: AirQuality, place: Location) -> list[AirDay]:
    today, days = clock.local(time.time(), place.zone).date(), []
    for day, grouped in groupby(air.hours, lambda hour: clock.local(hour.time, place.zone).date()):
        hours = list(grouped)
        worst = {name: combined(max, (hour.values.get(name) for hour in hours)) for name in INDEXES}
        if day >= today and (rated := _rated(worst)):
            days.append(AirDay.model_validate({"date": day.isoformat(), **rated}))
    return days[:OUTLOOK_DAYS]


def _rated(values: dict[str, float | None]) -> dict[str, object]:
    rated: dict[str, object] = {}
    for name, value in values.items():
        if value is not None:
            rated |= {name: WHOLE(value), f"{name}_category": INDEXES[name].category(value)}
    return rated


def _listed(values: dict[str, float]) -> str:
    names = {"pm2_5": "PM2.5", "pm10": "PM10"}
    return ", ".join(
        f"{names.get(name, name.replace('_', ' '))} {values[name]:g}" for name in values
    )
