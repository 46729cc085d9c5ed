from pydantic import Field

from tools.weather.answers import refusals
from tools.weather.answers.places import Places, places_answer
from tools.weather.mcp.arguments import MAX_NAME, WEATHER, Language, Name, Text
from tools.weather.places import resolution
from weathermcp.family import Arguments, tool


class PlaceQuestion(Arguments):
    query: Name = Field(description="A name, postcode or airport code, with a region if known.")
    country: Text | None = Field(
        None, max_length=MAX_NAME, description="Only in this country: its name or ISO code."
    )
    language: Language = None


@tool(scope=WEATHER, title="Find a place", examples=[{"query": "Springfield"}])
@refusals.in_words()
def find_place(arguments: PlaceQuestion) -> Places:
    """Lists the places that have a name, likeliest first, with ids that the other tools take as
    city. Not needed before them: they look names up themselves."""
    return places_answer(resolution.find(arguments.query, arguments.country, arguments.language))
