"""The weather prompts, which tell a model which tools to call for a common task."""

import json

from pydantic import Field

from tools.weather import gazetteer
from tools.weather.mcp.arguments import WEATHER, Days, Name, Start
from weathermcp.family import Arguments, prompt


class BriefingArguments(Arguments):
    city: Name | None = Field(None, description="A city or a saved name. Default: home.")


class TripArguments(Arguments):
    city: Name = Field(description="The city, with its region or country if need be.")
    start: Start = None
    days: Days = None


@prompt(
    scope=WEATHER,
    complete={"city": gazetteer.complete},
    tools=["get_weather", "get_alerts", "get_air_quality"],
)
def daily_briefing(arguments: BriefingArguments) -> str:
    """A short briefing on today's weather in a city."""
    return (
        f"Give me today's weather briefing. Call get_weather, get_alerts and get_air_quality with "
        f"{_as_arguments(arguments)}. Lead with any warning. Then say how it feels now, when any "
        "rain or snow starts and stops, and what to wear. Mention the air only if it is poor."
    )


@prompt(scope=WEATHER, complete={"city": gazetteer.complete}, tools=["get_forecast"])
def trip_plan(arguments: TripArguments) -> str:
    """What to pack for a trip, and which days to spend outdoors."""
    return (
        f"Help me plan a trip. Call get_forecast with {_as_arguments(arguments)}. If its basis is "
        "typical, say that it is not a forecast. Tell me the best days to be outdoors, and what "
        "to pack."
    )


def _as_arguments(arguments: Arguments) -> str:
    return json.dumps(arguments.model_dump(exclude_none=True), ensure_ascii=False)
