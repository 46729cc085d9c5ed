"""The weather now, and for the next 24 hours."""

import time
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from tools.weather.answers import rows, summaries, wording
from tools.weather.answers.frame import Number, PlaceAnswer, Units, frame
from tools.weather.domain import clock, sky, totals
from tools.weather.domain.clock import HOUR, Stretch
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast, Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System, compass
from tools.weather.domain.variables import VARIABLES
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import Unavailable

HOURS_AHEAD = 24


class Current(BaseModel):
    time: str
    temperature: Number = None
    apparent_temperature: Number = None
    conditions: str | None = None
    condition_code: str | None = None
    is_day: bool
    humidity: Number = None
    cloud_cover: Number = None
    pressure: Number = None
    precipitation: Number = None
    wind_speed: Number = None
    wind_gusts: Number = None
    wind_direction: Number = None
    uv_index: Number = None

    def as_text(self, units: Units) -> str:
        direction = None if self.wind_direction is None else compass(self.wind_direction)
        parts = {
            "{}": self.conditions,
            f"temperature {{}}{units.temperature}": self.temperature,
            f"feels like {{}}{units.temperature}": self.apparent_temperature,
            "humidity {}%": self.humidity,
            "cloud {}%": self.cloud_cover,
            f"{{}} {units.pressure}": self.pressure,
            f"precipitation {{}} {units.precipitation}": self.precipitation,
            f"wind {{}} {units.wind_speed}": self.wind_speed,
            "from {}": direction,
            "gusts {}": self.wind_gusts,
            "UV {}": self.uv_index,
        }
        known = ", ".join(form.format(value) for form, value in parts.items() if value is not None)
        return f"Now ({self.time}, {'day' if self.is_day else 'night'}): {known}."


class Weather(PlaceAnswer):
    units: Units
    current: Current
    hourly: list[rows.HourRow]
    daily: list[rows.DayRow]

    def details(self) -> Iterator[str]:
        yield self.current.as_text(self.units)
        yield rows.days_as_text(self.daily, self.units)
        yield rows.hours_as_text(self.hourly, self.units)


def current_weather(resolved: Resolved, served: Served[Forecast], system: System) -> Weather:
    place, forecast, now = resolved.place, served.data, int(time.time())
    local_date = clock.local(now, place.zone).date()
    midnight, next_midnight = clock.whole_day(local_date, place.zone)
    needed = Stretch(midnight, max(next_midnight, now + HOURS_AHEAD * HOUR))
    timeline = forecast.timeline.overlapping(needed)
    upcoming = timeline.overlapping(Stretch(now, now + (HOURS_AHEAD - 1) * HOUR + 1))
    if not upcoming:
        raise Unavailable(
            "The weather forecast is unavailable right now. Try again in a few minutes."
        )
    current = _current(_moment(forecast, upcoming, now), place, system)
    ahead = Stretch(upcoming.starts[0], upcoming.starts[0] + HOURS_AHEAD * HOUR)
    summed = totals.sum_up(upcoming, incomplete=totals.is_incomplete(upcoming, ahead))
    today = rows.day_totals(timeline, local_date, place)
    summary = wording.sentences(
        f"{place.label}: {_headline(current, system)}.",
        # The headline has a "feels like" already.
        f"Next 24 hours: {summaries.overview(summed, system, with_feel=False)}.",
        summaries.next_precipitation(upcoming, place),
        summaries.long_steps(upcoming),
    )
    return Weather(
        **frame(resolved, served, summary),
        units=Units.of(system),
        current=current,
        hourly=rows.hours(upcoming, place, system),
        daily=[rows.day(today, place, system)],
    )


def _moment(forecast: Forecast, upcoming: Timeline, now: int) -> Moment:
    """The provider's own reading while it is recent, and then what it forecast for this hour."""
    reading, start = forecast.current, upcoming.starts[0]
    if reading and reading.time >= min(start, now - HOUR) and "temperature" in reading.values:
        return reading
    values = {name: value for name, (value, *_) in upcoming.columns.items() if value is not None}
    return Moment(time=start, values=values, condition=upcoming.conditions[0])


def _current(moment: Moment, place: Location, system: System) -> Current:
    fields: dict[str, Any] = {
        name: system.unit_of(name)(value)
        for name, value in moment.values.items()
        if name in VARIABLES
    }
    if "is_day" not in fields:
        fields["is_day"] = sky.is_up(place, moment.time)
    return Current(
        time=clock.iso(moment.time, place.zone),
        conditions=wording.condition(moment.condition),
        condition_code=moment.condition,
        **fields,
    )


def _headline(current: Current, system: System) -> str:
    degrees = system.temperature.symbol
    parts = [
        current.conditions and current.conditions.lower(),
        current.temperature is not None and f"{current.temperature}{degrees}",
        current.apparent_temperature is not None
        and f"feels like {current.apparent_temperature}{degrees}",
    ]
    return ", ".join(part for part in parts if part) or "no current reading"
