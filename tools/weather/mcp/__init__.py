"""What the weather family offers over MCP: one module for each kind of question."""

from tools.weather.mcp import (  # isort: skip - this is the order of the tool list.
    now,
    forecast,
    compare,
    past,
    climate,
    air_quality,
    marine,
    alerts,
    find_place,
    resources,
    prompts,
)

__all__ = [
    "air_quality",
    "alerts",
    "climate",
    "compare",
    "find_place",
    "forecast",
    "marine",
    "now",
    "past",
    "prompts",
    "resources",
]
