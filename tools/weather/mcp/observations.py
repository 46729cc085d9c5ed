import time
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.weather.answers import observations, refusals
from tools.weather.answers.observations import Observations
from tools.weather.datasets.airport_reports import AIRPORT_FORECASTS, OBSERVATIONS
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.problems import Problem
from tools.weather.domain.units import System, system_of
from tools.weather.mcp.arguments import WEATHER, When, WindUnit
from tools.weather.mcp.places import AtPlace
from weathermcp.datasets import cache
from weathermcp.family import Call, ToolError, Unavailable, tool


class StationQuestion(AtPlace):
    wind_unit: WindUnit = None
    start: When = Field(
        None, description="A local time or day to forecast: YYYY-MM-DDTHH:MM, tomorrow 10:00."
    )

    @property
    def system(self) -> System:
        return system_of(self.units, self.wind_unit)

    def asked(self, zone: ZoneInfo) -> AskedTime | None:
        if not self.start:
            return None
        try:
            sent = TimeArguments(self.start)
            return asked_time.ahead(time.time(), zone, sent, takes_instants=True)
        except Problem as problem:
            if problem.code == "after_forecast":  # Its own words would promise 16 days.
                raise ToolError(observations.TOO_FAR_AHEAD) from None
            raise


@tool(
    scope=WEATHER,
    title="Station observations",
    gives_way=True,
    examples=[{"city": "Heathrow"}, {"city": "KAPA", "start": "tomorrow 10:00", "wind_unit": "kn"}],
)
@refusals.in_words()
def get_observations(arguments: StationQuestion, call: Call) -> Observations:
    """What an airport, or a station near a place, last measured (METAR), and its forecast for up to
    30 hours (TAF): fog, visibility, ceiling, wind, VFR or IFR. Not for flight planning."""
    site = arguments.locate(call)
    asked = arguments.asked(site.place.zone)
    report = cache.get(OBSERVATIONS, site.subject, call)
    station = observations.metar_in(report, site).station
    try:
        forecast = cache.get(AIRPORT_FORECASTS, site.subject, call, station.id)
    except Unavailable:
        forecast = None
    return observations.observations_answer(site, report, forecast, asked, arguments.system)
