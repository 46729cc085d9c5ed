from tools.weather.answers import refusals
from tools.weather.answers.marine import Sea, sea_answer
from tools.weather.datasets import catalogue
from tools.weather.mcp.arguments import WEATHER, AtPlace
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


@tool(scope=WEATHER, title="Sea conditions")
@refusals.in_words()
def get_marine(arguments: AtPlace, call: Call) -> Sea:
    """Waves, swell and sea temperature at one coastal place or point at sea, now and for five days.
    Not for navigation."""
    resolved = arguments.resolve(call)
    return sea_answer(resolved, cache.get(catalogue.MARINE, resolved.place, call), arguments.system)
