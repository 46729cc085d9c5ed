import math
import time
from typing import Self

from pydantic import Field, model_validator

from tools.weather.answers import refusals
from tools.weather.answers.windows import Demands, WindowsAnswer, windows_answer
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import TimeArguments
from tools.weather.domain.windows import Limit
from tools.weather.mcp.arguments import WEATHER, Days, End, Start, TimeOfDay
from tools.weather.mcp.places import WithWind
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


class WindowQuestion(WithWind):
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    min_hours: int = Field(1, ge=1, le=384, description="Shortest window. Default: 1.")
    min_temperature: float | None = Field(None, description="In the call's units, as all limits.")
    max_temperature: float | None = Field(None, description="Limits are included.")
    max_wind_speed: float | None = Field(None, ge=0, description="Mean wind.")
    max_wind_gusts: float | None = Field(None, ge=0, description="Gusts.")
    max_precipitation: float | None = Field(None, ge=0, description="In an hour. 0 means dry.")
    max_precipitation_probability: float | None = Field(None, ge=0, le=100, description="Percent.")
    max_cloud_cover: float | None = Field(None, ge=0, le=100, description="Percent.")
    daylight_only: bool = Field(False, description="Only whole hours between sunrise and sunset.")

    @model_validator(mode="after")
    def temperatures_are_in_order(self) -> Self:
        low, high = self.min_temperature, self.max_temperature
        if low is not None and high is not None and low > high:
            raise ValueError("Invalid min_temperature: it is above max_temperature.")
        return self

    @property
    def limits(self) -> list[Limit]:
        named = (name for name in type(self).model_fields if name.startswith(("min_", "max_")))
        return [
            Limit(name[4:], is_upper=name.startswith("max_"), value=value)
            for name in named
            if name != "min_hours" and (value := getattr(self, name)) is not None
        ]


@tool(
    scope=WEATHER,
    title="Find a weather window",
    gives_way=True,
    examples=[{"city": "Dublin", "min_hours": 3, "max_precipitation": 0, "daylight_only": True}],
)
@refusals.in_words()
def find_weather_window(arguments: WindowQuestion, call: Call) -> WindowsAnswer:
    """When the weather at one place keeps within limits, for a run, a drone, spraying, painting or
    concrete: each unbroken run of hours that meets them all, or else the nearest miss."""
    site = arguments.locate(call)
    sent = TimeArguments(arguments.start, arguments.end, arguments.days, arguments.time_of_day)
    # With no length given, search enough days for a long window to begin at any hour of the first.
    room = 1 + math.ceil((arguments.min_hours - 1) / 24) if arguments.min_hours > 12 else 1
    asked = asked_time.ahead(
        time.time(), site.place.zone, sent, least_days=room, takes_instants=True
    )
    check = warning_checks.begin(site.place, arguments.language, call, site.resolved.area)
    served = cache.get(catalogue.FORECAST, site.subject, call)
    include = () if arguments.max_cloud_cover is None else ("cloud_cover",)
    timeline, within = served.data.timeline, asked._replace(beyond=None)
    extended = extras.for_forecast(timeline, site.subject, within, include, call)
    demands = Demands(arguments.limits, arguments.min_hours, arguments.daylight_only)
    return windows_answer(
        site, served, check.finished(), extended, asked, demands, arguments.system
    )
