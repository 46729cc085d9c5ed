"""set_preferences, save_place and forget_place: what a caller may save about itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from django.core.exceptions import ValidationError
from pydantic import BaseModel, Field

from tools.weather.answers import errors, wording
from tools.weather.answers.detail import DETAILS
from tools.weather.domain.units import SPELLINGS, WIND_SPELLINGS
from tools.weather.mcp.arguments import (
    MAX_NAME,
    CityOrPoint,
    Elevation,
    Text,
    alternative_spellings,
)
from tools.weather.profiles import named_places, preferences, profile, values
from tools.weather.profiles.named_places import describe_with_group
from tools.weather.profiles.saved import HOME, SavedPlace, fold
from weathermcp.family import Answer, Arguments, Call, ToolError, Unavailable, scope, tool
from weathermcp.family.storage import Owner

PREFERENCES = scope(
    "preferences",
    "Save a home, units and named places",
    personal=True,
    instructions="Save a preference or a place only when the user asks you to remember it.",
)

# Clients send "" or "none" for an argument that they mean to leave out, so those remove nothing.
UNSET = "unset"
MAX_LISTED = 100

Value = Annotated[Text | None, Field(max_length=MAX_NAME)]
SavedName = Annotated[str, Field(max_length=named_places.MAX_NAME)]


class PreferenceArguments(Arguments):
    home: Value = Field(None, description="A town with its region, or latitude,longitude.")
    units: Annotated[
        Literal["metric", "imperial", "unset"] | None,
        alternative_spellings(SPELLINGS | {UNSET: UNSET}),
    ] = Field(None, description="metric, imperial or unset.")
    wind_unit: Annotated[
        Literal["km/h", "mph", "m/s", "kn", "unset"] | None,
        alternative_spellings(WIND_SPELLINGS | {UNSET: UNSET}),
    ] = Field(None, description="km/h, mph, m/s, kn or unset.")
    country: Value = Field(None, description="As GB. It decides between places of one name.")
    language: Value = Field(None, description="A language tag, as en-GB.")
    detail: Annotated[
        Literal["summary", "normal", "full", "unset"] | None,
        alternative_spellings({name: name for name in (*DETAILS, UNSET)}),
    ] = Field(None, description="summary (no rows), normal, full or unset.")


class PlaceToSave(CityOrPoint):
    name: SavedName = Field(description='The user\'s own name for it, as "Site 4".')
    city: Value = Field(None, description="Where it is: a town, airport, peak, postcode or id.")
    elevation_m: Elevation = None
    group: Text | None = Field(
        None, max_length=named_places.MAX_NAME, description="A name that then works in cities."
    )


class PlaceToForget(Arguments):
    name: SavedName = Field(description="The name that it was saved under.")


class OwnPreferences(BaseModel):
    home: str | None = None
    units: str | None = None
    wind_unit: str | None = None
    country: str | None = None
    language: str | None = None
    detail: str | None = None


class ListedPlace(BaseModel):
    name: str
    place: str
    latitude: float
    longitude: float
    elevation_m: int | None = None
    group: str | None = None

    @classmethod
    def of(cls, saved: SavedPlace) -> "ListedPlace":
        return cls(
            name=saved.name,
            place=saved.location.label,
            latitude=saved.location.latitude,
            longitude=saved.location.longitude,
            elevation_m=saved.elevation_m,
            group=saved.group or None,
        )


class PreferencesAnswer(Answer):
    summary: str
    preferences: OwnPreferences
    places: list[ListedPlace] | None = None

    def as_text(self) -> str:
        headings = {"name": "Name", "place": "Place", "elevation_m": "Metres", "group": "Group"}
        table = wording.table(list(map(vars, self.places)), headings) if self.places else ""
        return "\n\n".join(filter(None, [self.summary, table]))


class ChangeAnswer(Answer):
    summary: str
    place: ListedPlace

    def as_text(self) -> str:
        return self.summary


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        by_field = error.error_dict.items()
        found = [(field, each) for field, problems in by_field for each in problems]
        kind = Unavailable if any(each.code in errors.OUTAGES for _, each in found) else ToolError
        raise kind(" ".join(f"Invalid {field}. {each.message}" for field, each in found)) from None


@tool(
    scope=PREFERENCES,
    title="Set preferences",
    read_only=False,
    examples=[{}, {"home": "Leeds, UK", "wind_unit": "mph"}],
)
@_as_tool_errors()
def set_preferences(arguments: PreferenceArguments, call: Call) -> PreferencesAnswer:
    """Remembers the user's home, units, country, language or detail for every later weather call,
    only if they ask you to. The value unset removes one. With no arguments, it shows them and the
    named places."""
    owner, sent = Owner.of_caller(call.caller), arguments.model_dump(exclude_none=True)
    texts = {name: "" if text.strip().lower() == UNSET else text for name, text in sent.items()}
    found = preferences.change(owner, texts) if texts else None
    own = {name: text for name, text in preferences.of(owner).items() if text}
    places = None if texts else profile.of(call).places
    summary = wording.sentences(
        "Saved." if texts else "",
        _spelt_out(own) or "No preference is set.",
        found.notes if found else "",
        _server_defaults(own),
        "" if places is None else _count(places),
    )
    rows = None if places is None else [ListedPlace.of(place) for place in places[:MAX_LISTED]]
    return PreferencesAnswer(summary=summary, preferences=OwnPreferences(**own), places=rows)


def _server_defaults(own: dict[str, str]) -> str:
    server = values.of_server()._asdict()
    used = {name: server[name] for name in values.NAMES if server[name] and name not in own}
    return _spelt_out(used, " (the server's default)")


def _spelt_out(texts: dict[str, str], suffix: str = "") -> str:
    labels = {name: name.replace("_", " ").capitalize() for name in texts}
    return " ".join(f"{labels[name]}: {text}{suffix}." for name, text in texts.items())


def _count(places: list[SavedPlace]) -> str:
    if len(places) > MAX_LISTED:
        return f"Of {len(places)} named places, the first {MAX_LISTED} are listed."
    return f"Named places: {len(places) or 'none'}."


@tool(
    scope=PREFERENCES,
    title="Save a place",
    read_only=False,
    examples=[{"name": "The cabin", "city": "Aviemore"}],
)
@_as_tool_errors()
def save_place(arguments: PlaceToSave, call: Call) -> ChangeAnswer:
    """Saves a place under the user's own name for it, only if they ask you to. The name then works
    as city in every weather tool. The same name again replaces it."""
    owner, caller = Owner.of_caller(call.caller), profile.of(call)
    point = arguments.latitude, arguments.longitude
    found = named_places.find(caller, arguments.city or "", *point, field="city")
    metres = arguments.elevation_m or None  # Proxies fill unused numbers with 0.
    notes = wording.sentences(
        found.notes,
        "latitude and longitude were not used, as city was given."
        if arguments.city and arguments.latitude is not None
        else "",
    )
    if fold(arguments.name) == HOME:
        place = SavedPlace(HOME, found.location, round(metres) if metres else found.elevation_m)
        preferences.set_home(owner, place)
        notes = wording.sentences(notes, "The home is in no group." if arguments.group else "")
        summary = f"The home is now {named_places.describe(place)}."
    else:
        place = named_places.named(
            arguments.name, found, group=arguments.group or "", elevation_m=metres
        )
        earlier = caller.own.places.get(fold(place.name))
        named_places.save(owner, [place])
        summary = wording.sentences(
            f"Saved {place.name} as {describe_with_group(place)}.",
            f"Before, it was {describe_with_group(earlier)}."
            if earlier and earlier != place
            else "",
        )
    return ChangeAnswer(summary=wording.sentences(summary, notes), place=ListedPlace.of(place))


@tool(scope=PREFERENCES, title="Forget a place", read_only=False, destructive=True)
def forget_place(arguments: PlaceToForget, call: Call) -> ChangeAnswer:
    """Removes a place that the user has saved."""
    owner, caller = Owner.of_caller(call.caller), profile.of(call)
    if fold(arguments.name) == HOME and (place := caller.own.home):
        preferences.set_home(owner, None)
    elif not (place := named_places.remove(owner, arguments.name)):
        named = caller.named(arguments.name)
        if isinstance(named, list):
            raise ToolError("That is the name of a group. Forget its places one by one.")
        if named:
            raise ToolError("That place is a team's or everyone's, so only an admin can remove it.")
        raise ToolError("No place is saved under that name. set_preferences lists them.")
    summary = f"Forgot {place.name}, which was {describe_with_group(place)}."
    return ChangeAnswer(summary=summary, place=ListedPlace.of(place))
