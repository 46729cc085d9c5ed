"""An operator's scopes and service, with the names of built-in ones."""

from weathermcp.family import Answer, Arguments, scope, tool
from weathermcp.family.upstream import Service, declare

NEWS = scope("news", "The gazette")
FILES = scope("vector_stores:files", "The gazette's archive")
WEATHER = scope("weather", "The gazette's weather page")
METRICS = scope("metrics", "The gazette's circulation")
declare(Service("ecb", "Our own bank", "NWS_URL", "tides.gauge.simulate", lambda: None))


class Nothing(Arguments):
    pass


class Headline(Answer):
    text: str


@tool(scope=NEWS, title="Headline")
def get_headline(arguments: Nothing) -> Headline:
    """Today's."""
    return Headline(text="All is well")
