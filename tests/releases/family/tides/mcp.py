from pydantic import Field

from tides import gauge
from weathermcp.family import Answer, Arguments, prompt, resource, scope, tool

TIDES = scope("harbour_tides", "Tide tools", instructions="get_harbour_tide gives the height.")


class Harbour(Arguments):
    harbour: str = Field(description="The harbour's name.")


class Tide(Answer):
    metres: float

    def as_text(self) -> str:
        return f"{self.metres} m."


@tool(scope=TIDES, title="Tide")
def get_harbour_tide(arguments: Harbour) -> Tide:
    """The height of the tide."""
    return Tide(metres=gauge.height_at(arguments.harbour))


@resource("tides://{harbour}", scope=TIDES)
def tide(harbour: str) -> str:
    """The height of the tide."""
    return Tide(metres=gauge.height_at(harbour)).as_text()


@prompt(scope=TIDES)
def plan_a_sail(arguments: Harbour) -> str:
    """When to leave."""
    return f"When can I leave {arguments.harbour}?"
