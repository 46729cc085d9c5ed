from tools.weather.answers import refusals
from tools.weather.answers.air_quality import Air, air_answer
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.outlook import OutlookQuestion
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


@tool(scope=WEATHER, title="Air quality", examples=[{"city": "Delhi"}])
@refusals.in_words()
def get_air_quality(arguments: OutlookQuestion, call: Call) -> Air:
    """The air at one place now, or on any day or hour of about the next five days: US and European
    indexes with their categories, pollutants, and in Europe pollen."""
    site = arguments.locate(call, *arguments.unused_units)
    asked = arguments.asked(site.place.zone, default_days=3)
    served = cache.get(catalogue.AIR_QUALITY, site.subject, call)
    return air_answer(site, served, asked, is_now=arguments.is_now)
