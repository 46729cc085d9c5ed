"""An operator's tool, and an alias, whose names a later release took for its own."""

from weathermcp.protocol import Answer, Arguments, scope, tool

ALMANAC = scope("almanac", "The almanac")


class Nothing(Arguments):
    pass


class Almanac(Answer):
    spring_tide: bool


@tool(scope=ALMANAC, title="Sun and moon", aliases=["find_weather_window"])
def get_sun_and_moon(arguments: Nothing) -> Almanac:
    """Whether the sun and the moon pull together."""
    return Almanac(spring_tide=True)
