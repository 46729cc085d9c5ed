"""find_place: the places that have a given name."""

from collections.abc import Sequence

from pydantic import Field

from tools.weather.answers import errors, wording
from tools.weather.answers.envelope import attribution, cautions
from tools.weather.answers.places import (
    OSM_CREDIT,
    PROFILE_UNREAD,
    NamedPlace,
    choice_notes,
    named_place,
    place_notes,
)
from tools.weather.domain.location import Location
from tools.weather.domain.problems import Problem
from tools.weather.mcp.arguments import MAX_NAME, WEATHER, Language, Name, Text
from tools.weather.places import resolution
from tools.weather.places.resolution import Resolved
from tools.weather.places.results import MAX_MATCHES, SearchResult
from tools.weather.profiles import profile
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import SavedPlace, is_personal, means_home
from weathermcp.family import Answer, Arguments, Call, tool

MAX_PLACES = 10
MAX_OF_A_GROUP = 50
ATTRIBUTION = "GeoNames, through Open-Meteo.com, CC BY 4.0"
# The credit for a place, by the prefix of its id.
_CREDITS = {"geonames": ATTRIBUTION, "airport": "airportsdata, MIT", "osm": OSM_CREDIT}


class FindPlaceArguments(Arguments):
    query: Name = Field(description="A name, postcode or airport code.")
    country: Text | None = Field(None, max_length=MAX_NAME, description="Its name or ISO code.")
    language: Language = None


class FoundPlace(NamedPlace):
    county: str | None = None
    population: int | None = None


class PlacesAnswer(Answer):
    summary: str
    places: list[FoundPlace]
    attribution: str = ATTRIBUTION

    def add_to_record(self, call: Call) -> None:
        """This avoids `note_place`, which would count the search as demand for a forecast."""
        call.answer = self.summary
        likeliest, *others = self.places
        call.rivals[likeliest.label] = [f"{each.label} ({each.id})" for each in others]

    def as_text(self) -> str:
        columns = (
            "id",
            "saved_as",
            "name",
            "kind",
            "county",
            "region",
            "country",
            "population",
            "latitude",
            "longitude",
            "timezone",
        )
        table = wording.table(
            [place.model_dump() for place in self.places],
            {name: name.replace("_", " ").capitalize() for name in columns},
        )
        return f"{self.summary}\n\n{table}\n\nSource: {self.attribution}."


@tool(
    scope=WEATHER,
    title="Find a place",
    instructions="namesakes.",
    examples=[{"query": "Springfield"}],
)
@errors.as_tool_errors()
def find_place(arguments: FindPlaceArguments, call: Call) -> PlacesAnswer:
    """Places with a name, likeliest first, with ids to use as city. Other tools do not need it."""
    caller, text = profile.of(call), arguments.query
    named = None if arguments.country else caller.named(text)
    if named or (not arguments.country and (means_home(text) or is_personal(text))):
        return _saved_answer(caller, named if isinstance(named, list) else [named or text])
    language = caller.language(arguments.language)
    try:
        found = resolution.find(text, arguments.country, language, caller.bias(language))
    except Problem as problem:
        raise caller.missed(", ".join(filter(None, [text, arguments.country])), problem) from None
    return build_answer(found, "" if caller.is_complete else PROFILE_UNREAD)


def _saved_answer(caller: Profile, places: Sequence[str | SavedPlace]) -> PlacesAnswer:
    """The home, a named place or the places of a group, as the other tools would take them."""
    sites = []
    for site in caller.locate_all(places[:MAX_OF_A_GROUP], None):
        if isinstance(site, Problem):
            raise site
        sites.append(site.at_height())
    summary = wording.sentences(
        *cautions(None),
        f"That is a group of {len(places)} named places." if len(places) > 1 else "",
        f"The first {MAX_OF_A_GROUP} are listed." if len(places) > MAX_OF_A_GROUP else "",
        "" if len(places) > 1 else f"That is {sites[0].label}. {place_notes(sites[0])}".strip(),
    )
    listed = [FoundPlace(**dict(named_place(site, None))) for site in sites]
    credit = _credit([site.place for site in sites])
    return PlacesAnswer(summary=summary, places=listed, attribution=credit)


def build_answer(result: SearchResult, note: str = "") -> PlacesAnswer:
    places = [match.place for match in (result.matches[0], *result.rivals(0))]
    count = f"{len(places)} or more" if len(places) >= MAX_MATCHES else len(places)
    summary = wording.sentences(
        *cautions(None),
        f"The likeliest is {places[0].label}, of {count} places."
        if places[1:]
        else f"The only match is {places[0].label}.",
        f"The first {MAX_PLACES} are listed." if len(places) > MAX_PLACES else "",
        "The full place search is unavailable, so small places may be missing."
        if result.geocoder_failed
        else "",
        choice_notes(Resolved(places[0], tuple(places[1:]), result.remarks)),
        note,
    )
    listed = [
        FoundPlace.of(place).model_copy(
            update={"county": place.county or None, "population": place.population or None}
        )
        for place in places[:MAX_PLACES]
    ]
    return PlacesAnswer(summary=summary, places=listed, attribution=_credit(places))


def _credit(places: Sequence[Location]) -> str:
    credits = (_CREDITS[place.id.partition(":")[0]] for place in places if ":" in place.id)
    return attribution(*credits) or attribution(ATTRIBUTION)
