"""What the weather family offers over MCP. Each weather tool is a module, with the tool's name."""

from importlib import import_module

# Importing a module registers what it declares, so this is the order of tools/list.
for _module in (
    "get_weather",
    "get_forecast",
    "compare_weather",
    "find_weather_window",
    "check_weather_limits",
    "get_weather_history",
    "get_climate",
    "get_sun_and_moon",
    "get_air_quality",
    "get_marine",
    "get_observations",
    "get_alerts",
    "find_place",
    "preferences",
    "watches",
    "resources",
    "prompts",
):
    import_module(f"{__name__}.{_module}")
