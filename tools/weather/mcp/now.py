import time
from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from tools.weather.answers import rows, summaries, wording
from tools.weather.answers.base import Number, PlaceAnswer, Units, frame
from tools.weather.datasets.cache import Served
from tools.weather.datasets.forecasts import forecast_for
from tools.weather.domain import clock, conditions, sky, totals
from tools.weather.domain.clock import Stretch
from tools.weather.domain.location import Location
from tools.weather.domain.readings import HOUR, Forecast, Moment, Period
from tools.weather.domain.units import PLAIN, WHOLE, System, compass
from tools.weather.mcp.arguments import WEATHER, AtPlace
from tools.weather.places.resolution import Resolved
from weathermcp.protocol import Call, Unavailable, tool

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
    hourly: list[rows.Hour]
    daily: list[rows.Day]

    def details(self) -> Iterator[str]:
        yield self.current.as_text(self.units)
        yield rows.days_as_text(self.daily, self.units)
        yield rows.hours_as_text(self.hourly, self.units)


@tool(scope=WEATHER, title="Current weather", aliases=["getWeather"])
def get_weather(arguments: AtPlace, call: Call) -> Weather:
    """The weather now at one place, the next 24 hours, and when rain starts or stops."""
    resolved = arguments.resolve(call)
    served = forecast_for(call, resolved.place)
    question = (arguments.city, arguments.units, served.is_stale)
    return served.stored.answer(question, lambda: _answer(resolved, served, arguments.system))


def _answer(resolved: Resolved, served: Served[Forecast], system: System) -> Weather:
    place, forecast, now = resolved.place, served.stored.data, int(time.time())
    upcoming = totals.overlapping(
        forecast.periods, Stretch(now, now + (HOURS_AHEAD - 1) * HOUR + 1)
    )
    if not upcoming:
        raise Unavailable(
            "The weather forecast is unavailable right now. Try again in a few minutes."
        )
    current = _current(_moment(forecast, upcoming[0], now), place, system)
    ahead = Stretch(upcoming[0].start, upcoming[0].start + HOURS_AHEAD * HOUR)
    summed = totals.sum_up(upcoming, incomplete=totals.is_incomplete(upcoming, ahead))
    summed = replace(summed, apparent_min=None)  # The summary has a "feels like" already.
    today = rows.day_totals(forecast.periods, clock.local(now, place.zone).date(), place)
    summary = wording.sentences(
        f"{place.label}: {_headline(current, system)}.",
        f"Next 24 hours: {summaries.overview(summed, system)}.",
        summaries.next_precipitation(upcoming, place),
        summaries.coarse_periods(upcoming),
    )
    return Weather(
        **frame(resolved, served, summary),
        units=Units.of(system),
        current=current,
        hourly=[rows.hour(period, place, system) for period in upcoming],
        daily=[rows.day(today, place, system)],
    )


def _moment(forecast: Forecast, present: Period, now: int) -> Moment:
    """The provider's own reading while it is recent, and then what it forecast for this hour."""
    values = {name: value for name, value in present._asdict().items() if isinstance(value, float)}
    expected = Moment(time=present.start, values=values, condition=present.condition)
    reading = forecast.current
    if reading is None or reading.time < min(present.start, now - HOUR):
        return expected
    return reading if "temperature" in reading.values else expected


def _current(moment: Moment, place: Location, system: System) -> Current:
    value = moment.values.get
    return Current(
        time=clock.iso(moment.time, place.zone),
        temperature=system.temperature(value("temperature")),
        apparent_temperature=system.temperature(value("apparent_temperature")),
        conditions=moment.condition and conditions.in_words(moment.condition),
        condition_code=moment.condition,
        is_day=bool(value("is_day", sky.is_up(place, moment.time))),
        humidity=WHOLE(value("humidity")),
        cloud_cover=WHOLE(value("cloud_cover")),
        pressure=system.pressure(value("pressure")),
        precipitation=system.precipitation(value("precipitation")),
        wind_speed=system.wind_speed(value("wind_speed")),
        wind_gusts=system.wind_speed(value("wind_gusts")),
        wind_direction=WHOLE(value("wind_direction")),
        uv_index=PLAIN(value("uv_index")),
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
