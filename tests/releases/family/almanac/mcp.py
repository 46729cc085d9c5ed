"""An operator's tools, and an alias, with the names of built-in ones."""

from weathermcp.family import Answer, Arguments, scope, tool

ALMANAC = scope("almanac", "The almanac")


class Nothing(Arguments):
    pass


class Almanac(Answer):
    spring_tide: bool


@tool(scope=ALMANAC, title="Sun and moon", aliases=["find_weather_window"])
def get_sun_and_moon(arguments: Nothing) -> Almanac:
    """Whether the sun and the moon pull together."""
    return Almanac(spring_tide=True)


@tool(scope=ALMANAC, title="Weather")
def get_weather(arguments: Nothing) -> Almanac:
    """The weather, by the almanac."""
    return Almanac(spring_tide=True)
