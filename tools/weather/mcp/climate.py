from pydantic import Field

from tools.weather.answers import refusals
from tools.weather.answers.climate import Climate, climate
from tools.weather.datasets import catalogue, extras
from tools.weather.domain import dates
from tools.weather.mcp.arguments import WEATHER, Text
from tools.weather.mcp.places import AtHeight
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


class ClimateQuestion(AtHeight):
    month: Text | None = Field(
        None, max_length=20, description="Name or 1-12. Default: all twelve."
    )


@tool(scope=WEATHER, title="Typical weather", examples=[{"city": "Lisbon"}])
@refusals.in_words()
def get_climate(arguments: ClimateQuestion, call: Call) -> Climate:
    """The typical weather at one place in a month, the chance of a wet day, and the first and last
    frost, from the last ten full years. For dates over 16 days away; it is not a forecast."""
    wanted = [dates.parse_month(arguments.month)] if arguments.month else range(1, 13)
    site = arguments.locate(call)
    served = cache.get(catalogue.CLIMATE, site.subject, call, extras.climate_years())
    return climate(site, served, wanted, arguments.system)
