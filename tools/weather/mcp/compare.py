import time

from pydantic import Field

from tools.weather.answers import refusals
from tools.weather.answers.comparison import ComparisonAnswer, Entrant, comparison, entrant
from tools.weather.datasets import catalogue
from tools.weather.domain import asked_time
from tools.weather.domain.units import SYSTEMS
from tools.weather.mcp.arguments import WEATHER, Days, Name, Start, TimeOfDay, UnitsName, resolve
from weathermcp.datasets import cache
from weathermcp.protocol import Arguments, Call, ToolError, tool
from weathermcp.storage import threads


class Comparison(Arguments):
    cities: list[Name] = Field(
        min_length=2, max_length=10, description='2 to 10 places, each as "Nice" or "Paris, TX".'
    )
    start: Start = None
    days: Days = None
    time_of_day: TimeOfDay = None
    units: UnitsName = "metric"


@tool(scope=WEATHER, title="Compare weather")
def compare_weather(arguments: Comparison, call: Call) -> ComparisonAnswer:
    """Compares the forecasts of 2 to 10 places over the same local days and hours, and ranks them
    by warmth and dryness."""
    outcomes = threads.run_all(lambda city: _enter(city, arguments, call), arguments.cities)
    return comparison(outcomes, SYSTEMS[arguments.units])


def _enter(city: str, arguments: Comparison, call: Call) -> Entrant | ToolError:
    """One city's failure does not fail the others."""
    try:
        with refusals.in_words():
            resolved = resolve(call, city)
            asked = asked_time.ahead(
                time.time(),
                resolved.place.zone,
                arguments.start,
                arguments.days,
                arguments.time_of_day,
            )
            served = cache.get(catalogue.FORECAST, resolved.place, call)
            return entrant(resolved, served, asked, SYSTEMS[arguments.units])
    except ToolError as error:
        return error
