from tools.weather.answers import refusals
from tools.weather.answers.air_quality import Air, air_answer
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import WEATHER, AtPlace
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


@tool(scope=WEATHER, title="Air quality")
@refusals.in_words()
def get_air_quality(arguments: AtPlace, call: Call) -> Air:
    """The air at one place now and for three days: US and European indexes with their categories,
    pollutants, and in Europe pollen."""
    resolved = arguments.resolve(call)
    return air_answer(resolved, cache.get(catalogue.AIR_QUALITY, resolved.place, call))
