from tools.weather.answers import refusals
from tools.weather.answers.marine import Sea, sea_answer
from tools.weather.datasets import catalogue, warning_checks
from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.outlook import OutlookQuestion
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


@tool(scope=WEATHER, title="Sea conditions", examples=[{"city": "Biarritz"}])
@refusals.in_words()
def get_marine(arguments: OutlookQuestion, call: Call) -> Sea:
    """Waves, swell, tides and sea temperature at one coastal place or point at sea, now or on any
    day or hour of the next week. For wind use get_forecast. Not for navigation."""
    site = arguments.locate(call)
    asked = arguments.asked(site.place.zone, default_days=5)
    check = warning_checks.begin(site.place, arguments.language, call, site.resolved.area)
    served = cache.get(catalogue.MARINE, site.subject, call)
    return sea_answer(
        site, served, check.finished(), asked, arguments.system, is_now=arguments.is_now
    )
