from tools.weather.answers import recent, refusals
from tools.weather.answers.now import Weather, current_weather
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import (
    WEATHER,
)
from tools.weather.mcp.card import forecast_card
from tools.weather.mcp.places import WithWind
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Current weather",
    aliases=["getWeather"],
    examples=[{"city": "London"}, {"city": "Paris, TX", "units": "imperial"}],
)
@refusals.in_words()
def get_weather(arguments: WithWind, call: Call) -> Weather:
    """The weather now at one place, the change since yesterday, the next 24 hours, and when rain
    starts or stops."""
    site = arguments.locate(call)
    served = cache.get(catalogue.FORECAST, site.subject, call)
    return recent.answer_to(
        arguments, site.subject, served, lambda: current_weather(site, served, arguments.system)
    )
