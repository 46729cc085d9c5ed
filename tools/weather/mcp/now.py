from tools.weather.answers import recent, refusals
from tools.weather.answers.now import Weather, current_weather
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import WEATHER, AtPlace
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


@tool(scope=WEATHER, title="Current weather", aliases=["getWeather"])
@refusals.in_words()
def get_weather(arguments: AtPlace, call: Call) -> Weather:
    """The weather now at one place, the next 24 hours, and when rain starts or stops."""
    resolved = arguments.resolve(call)
    served = cache.get(catalogue.FORECAST, resolved.place, call)
    return recent.answer_to(
        arguments,
        resolved.place,
        served,
        lambda: current_weather(resolved, served, arguments.system),
    )
