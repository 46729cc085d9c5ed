"""What the weather family offers over MCP: one module for each kind of question."""

from importlib import import_module

# Importing a module declares what is in it. This is the order of the tool list.
for _module in (
    "now",
    "forecast",
    "compare",
    "window",
    "past",
    "climate",
    "sun_and_moon",
    "air_quality",
    "marine",
    "observations",
    "alerts",
    "find_place",
    "resources",
    "prompts",
):
    import_module(f"{__name__}.{_module}")
