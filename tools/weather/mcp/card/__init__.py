"""The card that hosts show for the weather now, a forecast, a comparison or a check of limits."""

from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.card import page
from weathermcp.family import card


@card(scope=WEATHER)
def forecast_card() -> str:
    """The conditions, a chart by hour, the days and the warnings."""
    return page.build()
