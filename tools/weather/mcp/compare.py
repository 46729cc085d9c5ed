import time
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from tools.weather.answers import refusals
from tools.weather.answers.comparison import ComparisonAnswer, Entrant, comparison, entrant
from tools.weather.answers.frame import Site
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.location import forecast_location
from tools.weather.domain.units import System, system_of
from tools.weather.mcp.arguments import (
    WEATHER,
    Days,
    End,
    Include,
    Language,
    Name,
    Start,
    TimeOfDay,
    UnitsName,
    WindUnit,
)
from tools.weather.mcp.card import forecast_card
from tools.weather.mcp.places import noted
from tools.weather.places import resolution
from weathermcp.datasets import cache
from weathermcp.family import Arguments, Call, ToolError, tool
from weathermcp.family.upstream import run_all


class Comparison(Arguments):
    cities: list[Name] = Field(
        min_length=2, max_length=10, description='2 to 10 places, each as "Nice" or "Paris, TX".'
    )
    dates: list[Annotated[str, Field(max_length=80)]] | None = Field(
        None,
        min_length=1,
        max_length=10,
        description="For a trip: one entry for each city, a day or first/last, as "
        "2026-12-28/2026-12-29 or wednesday.",
    )
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    include: Include = None
    units: UnitsName = "metric"
    wind_unit: WindUnit = None
    language: Language = None

    @field_validator("cities", mode="before")
    @classmethod
    def is_a_list(cls, cities: Any) -> Any:
        if isinstance(cities, str):  # "Paris, TX" could be one place or two.
            raise ValueError('Invalid cities: it should be a list, as ["Nice", "Paris, TX"].')
        return cities

    @model_validator(mode="after")
    def one_date_for_each_city(self) -> Self:
        if self.dates and len(self.dates) != len(self.cities):
            raise ValueError(
                "Invalid dates: give one entry for each city, in the same order. "
                "If all have the same dates, give start and end."
            )
        return self

    @property
    def system(self) -> System:
        return system_of(self.units, self.wind_unit)

    def asked_of(self, city: int, zone: ZoneInfo) -> AskedTime:
        if self.dates:
            return asked_time.leg(time.time(), zone, self.dates[: city + 1], self.time_of_day)
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        return asked_time.ahead(time.time(), zone, sent)


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Compare weather",
    examples=[
        {"cities": ["London", "Paris", "Rome"]},
        {"cities": ["Portland, OR", "Portland, ME"], "start": "tomorrow"},
    ],
)
def compare_weather(arguments: Comparison, call: Call) -> ComparisonAnswer:
    """Forecasts for 2 to 10 places. Over the same local time they are ranked by warmth, dryness,
    snow and anything included, such as sunshine. With dates they are the legs of a trip."""
    cities = range(len(arguments.cities))
    outcomes = run_all(lambda city: _enter(city, arguments, call), cities)
    shared = [name for name in ("start", "end", "days") if getattr(arguments, name)]
    return comparison(
        outcomes,
        arguments.system,
        arguments.include or (),
        is_trip=bool(arguments.dates),
        unused=shared if arguments.dates else [],
    )


def _enter(city: int, arguments: Comparison, call: Call) -> Entrant | ToolError:
    """One city's failure does not fail the others."""
    try:
        with refusals.in_words():
            resolved = resolution.resolve(arguments.cities[city], language=arguments.language)
            site = noted(Site(resolved, forecast_location(resolved.place)), call)
            asked, include = arguments.asked_of(city, site.place.zone), arguments.include or ()
            check = warning_checks.begin(site.place, arguments.language, call, site.resolved.area)
            served = cache.get(catalogue.FORECAST, site.subject, call)
            extended = extras.for_forecast(served.data.timeline, site.subject, asked, include, call)
            return entrant(site, served, check.finished(), extended, asked, arguments.system)
    except ToolError as error:
        return error
