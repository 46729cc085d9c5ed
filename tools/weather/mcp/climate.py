from datetime import UTC, date, datetime

from pydantic import Field

from tools.weather.answers import refusals
from tools.weather.answers.climate import Climate, climate
from tools.weather.datasets import catalogue
from tools.weather.domain import dates
from tools.weather.domain.dates import DateRange
from tools.weather.mcp.arguments import WEATHER, AtPlace, Text
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool

YEARS = 10


class ClimateQuestion(AtPlace):
    month: Text | None = Field(
        None, max_length=20, description="Name or 1-12. Default: all twelve."
    )


@tool(scope=WEATHER, title="Typical weather")
@refusals.in_words()
def get_climate(arguments: ClimateQuestion, call: Call) -> Climate:
    """The typical weather at one place in a month, from the last ten full years. For trips and
    dates more than 16 days away; it is not a forecast."""
    wanted = [dates.parse_month(arguments.month)] if arguments.month else range(1, 13)
    resolved, last_year = arguments.resolve(call), datetime.now(UTC).year - 1
    # One costly fetch holds all twelve months.
    years = DateRange(date(last_year - YEARS + 1, 1, 1), date(last_year, 12, 31))
    served = cache.get(catalogue.CLIMATE, resolved.place, call, years)
    return climate(resolved, served, wanted, arguments.system)
