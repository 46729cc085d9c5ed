"""An operator's scopes and service, whose names a later release took for its own."""

from weathermcp.protocol import Answer, Arguments, scope, tool
from weathermcp.upstream.services import Service, declare

NEWS = scope("news", "The gazette")
FILES = scope("vector_stores:files", "The gazette's archive")
declare(Service("ecb", "Our own bank", "NWS_URL", "tides.gauge.simulate", lambda: None))


class Nothing(Arguments):
    pass


class Headline(Answer):
    text: str


@tool(scope=NEWS, title="Headline")
def get_headline(arguments: Nothing) -> Headline:
    """Today's."""
    return Headline(text="All is well")
