"""The card that hosts show for the weather now, a forecast or a comparison."""

from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.card import page
from weathermcp.protocol import card


@card(scope=WEATHER)
def forecast_card() -> str:
    """The card of get_weather, get_forecast and compare_weather, for hosts with MCP Apps."""
    return page.joined()
