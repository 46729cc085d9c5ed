from pydantic import Field

from tools.weather.answers import base, wording
from tools.weather.mcp.arguments import MAX_NAME, WEATHER, Name, Text
from tools.weather.places import resolution
from tools.weather.places.search import MAX_MATCHES
from weathermcp.protocol import Answer, Arguments, tool

MAX_PLACES = 10
ATTRIBUTION = "GeoNames, through Open-Meteo.com, CC BY 4.0"


class PlaceQuestion(Arguments):
    query: Name = Field(description="A name or postcode, with a region if known.")
    country: Text | None = Field(
        None, max_length=MAX_NAME, description="Only in this country: its name or ISO code."
    )


class FoundPlace(base.Place):
    county: str | None = None
    population: int | None = None


class Places(Answer):
    summary: str
    places: list[FoundPlace]
    attribution: str = ATTRIBUTION

    def as_text(self) -> str:
        names = (
            "id",
            "name",
            "county",
            "region",
            "country",
            "population",
            "latitude",
            "longitude",
            "timezone",
        )
        table = wording.table(self.places, {name: name.capitalize() for name in names})
        return f"{self.summary}\n\n{table}\n\nSource: {self.attribution}."


@tool(scope=WEATHER, title="Find a place")
def find_place(arguments: PlaceQuestion) -> Places:
    """Lists the places that have a name, likeliest first, with ids that the other tools take as
    city. Not needed before them: they look names up themselves."""
    findings = resolution.find(arguments.query, arguments.country)
    places = [findings.matches[0].place, *findings.rivals(0)]
    count = (
        f"{len(places)} or more places"
        if len(places) >= MAX_MATCHES
        else wording.counted(len(places), "place")
    )
    summary = wording.sentences(
        *base.warnings(None),
        f"Found {count}. The likeliest is {places[0].label}.",
        f"The first {MAX_PLACES} are listed; add a region to see others."
        if len(places) > MAX_PLACES
        else "",
        "The full place search is unavailable, so small places may be missing."
        if findings.geocoder_failed
        else "",
        findings.note,
    )
    listed = [
        FoundPlace.of(place).model_copy(update={"population": place.population or None})
        for place in places[:MAX_PLACES]
    ]
    return Places(summary=summary, places=listed)
