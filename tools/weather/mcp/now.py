from tools.weather.answers import recent, refusals
from tools.weather.answers.now import Weather, current_weather
from tools.weather.datasets import catalogue, warning_checks
from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.card import forecast_card
from tools.weather.mcp.places import WithWind
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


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
    check = warning_checks.begin(site.place, arguments.language, call, site.resolved.area)
    served = cache.get(catalogue.FORECAST, site.subject, call)
    check = check.finished()

    def write() -> Weather:
        return current_weather(site, served, check, arguments.system)

    return recent.answer_to(arguments, site.subject, served, check, write)
