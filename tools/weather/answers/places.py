"""The places that have a name."""

from tools.weather.answers import place_notes, wording
from tools.weather.answers.frame import attribution, cautions
from tools.weather.answers.named_places import NamedPlace
from tools.weather.places.findings import MAX_MATCHES, Findings
from tools.weather.places.resolution import Resolved
from weathermcp.family import Answer, Call

MAX_PLACES = 10
ATTRIBUTION = "GeoNames, through Open-Meteo.com, CC BY 4.0"
# By how a place's id begins.
_CREDITS = {"geonames": ATTRIBUTION, "airport": "airportsdata, MIT", "osm": place_notes.OSM_CREDIT}


class FoundPlace(NamedPlace):
    county: str | None = None
    population: int | None = None


class Places(Answer):
    summary: str
    places: list[FoundPlace]
    attribution: str = ATTRIBUTION

    def add_to_record(self, call: Call) -> None:
        """Not by `note_place`: a search is no demand for a place's weather."""
        call.answer = self.summary
        likeliest, *others = self.places
        call.rivals[likeliest.label] = [f"{each.label} ({each.id})" for each in others]

    def as_text(self) -> str:
        columns = (
            "id",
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
        table = wording.table(self.places, {name: name.capitalize() for name in columns})
        return f"{self.summary}\n\n{table}\n\nSource: {self.attribution}."


def places_answer(findings: Findings) -> Places:
    places = [match.place for match in (findings.matches[0], *findings.rivals(0))]
    count = (
        f"{len(places)} or more places"
        if len(places) >= MAX_MATCHES
        else wording.counted(len(places), "place")
    )
    summary = wording.sentences(
        *cautions(None),
        f"Found {count}. The likeliest is {places[0].label}.",
        f"The first {MAX_PLACES} are listed; add a region to see others."
        if len(places) > MAX_PLACES
        else "",
        "The full place search is unavailable, so small places may be missing."
        if findings.geocoder_failed
        else "",
        place_notes.on_choice(Resolved(places[0], tuple(places[1:]), findings.remarks)),
    )
    listed = [
        FoundPlace.of(place).model_copy(update={"population": place.population or None})
        for place in places[:MAX_PLACES]
    ]
    credits = (_CREDITS[place.id.partition(":")[0]] for place in places if ":" in place.id)
    line = attribution(*credits) or attribution(ATTRIBUTION)
    return Places(summary=summary, places=listed, attribution=line)
