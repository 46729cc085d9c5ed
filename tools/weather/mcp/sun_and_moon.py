import time

from pydantic import Field

from tools.weather.answers import refusals
from tools.weather.answers.sun_and_moon import SkyAnswer, sky_answer
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import TimeArguments
from tools.weather.mcp.arguments import WEATHER, When
from tools.weather.mcp.places import AtPoint
from weathermcp.family import Call, tool

MAX_DAYS = 31


class SkyQuestion(AtPoint):
    start: When = Field(
        None, description="Any local date: YYYY-MM-DD, today (default), tomorrow or a weekday."
    )
    days: int | None = Field(None, ge=1, le=MAX_DAYS, description="How many days. Default: 1.")


@tool(
    scope=WEATHER, title="Sun and moon", gives_way=True, examples=[{"city": "Reykjavik", "days": 7}]
)
@refusals.in_words()
def get_sun_and_moon(arguments: SkyQuestion, call: Call) -> SkyAnswer:
    """Sunrise, sunset, twilight, golden hour, full darkness, and the moon's phase, rising and
    setting, at one place on any date, with the next full and new moon."""
    site, sent = arguments.locate(call), TimeArguments(arguments.start, days=arguments.days)
    return sky_answer(site, asked_time.any_dates(time.time(), site.place.zone, sent, MAX_DAYS))
