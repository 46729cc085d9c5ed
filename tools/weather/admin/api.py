"""The admin API's routes for preferences and named places.

A route's docstring is its description in the OpenAPI schema.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status
from ninja.errors import HttpError
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, Strict

from tools.weather.models import NamedPlace
from tools.weather.profiles import named_places, preferences, profile, saved
from weathermcp.family.console import BadFilter, Listing, ListQuery, Mistakes, add_api_routes
from weathermcp.family.storage import Owner

keys = Router(tags=["Preferences"])
places = Router(tags=["Named places"])

Number = Annotated[float, Strict()]


class KeyPreferences(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"home": "Leeds, England", "wind_unit": "mph"}]},
    )

    home: str | None = Field(None, description="A place, an id, or coordinates as `53.8,-1.55`.")
    units: str | None = Field(None, description="metric or imperial.")
    wind_unit: str | None = Field(None, description="km/h, mph, m/s or kn.")
    country: str | None = Field(None, description="An ISO 3166-1 code, or a country's name.")
    language: str | None = Field(None, description="A BCP 47 tag, such as de or pt-BR.")
    detail: str | None = Field(None, description="summary, normal or full.")


class NewPlace(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"name": "Depot", "place": "Leeds", "team": "Travel"}]},
    )

    name: str
    place: str | None = Field(
        None,
        validation_alias=AliasChoices("place", "city"),
        description="A place to search for, or an id. It may be sent as `city`.",
    )
    latitude: Number | None = None
    longitude: Number | None = None
    group: str | None = None
    elevation_m: Number | None = None
    key: Annotated[int, Strict()] | None = Field(None, description="A key's id.")
    person: str | None = Field(None, description="A username.")
    team: str | None = None


class PlaceQuery(ListQuery):
    key: int | None = Field(None, description="A key's id.")
    person: str | None = Field(None, description="A username.")
    team: str | None = None


class Place(BaseModel):
    id: int
    name: str
    place: str = Field(description="What the search matched, or the coordinates.")
    place_id: str = Field(description="Send it as `place` to get the same place again.")
    latitude: float
    longitude: float
    group: str
    elevation_m: int | None
    owner: Literal["key", "person", "team", "stdio", "everyone"]
    key: int | None
    person: str | None
    team: str | None


class PlaceWithNotes(Place):
    notes: str | None = Field(description="How the place was chosen, and what else it could be.")
    warning: str | None = Field(description="Given if no key or person is in the team.")


@keys.get("/{int:id}/preferences", response=KeyPreferences)
def get_preferences(request: HttpRequest, id: int) -> Any:
    """One that is not set is null. A connection's preferences are its person's."""
    return preferences.as_item(_owner_of_key(id))


@keys.patch("/{int:id}/preferences", response={200: KeyPreferences, 422: Mistakes})
def update_preferences(request: HttpRequest, id: int, body: KeyPreferences) -> Any:
    """Only the fields that are sent change. Null or an empty text removes one."""
    owner = _owner_of_key(id)
    owner.check_changeable()
    sent = body.model_dump(exclude_unset=True)
    with _search_outage_as_503():
        preferences.change(owner, {name: text or "" for name, text in sent.items()})
    return preferences.as_item(owner)


def _owner_of_key(id: int) -> Owner:
    try:
        return Owner.named(key=id)
    except ValidationError:
        raise Http404 from None


@places.get("", response=Listing[Place])
def list_places(request: HttpRequest, query: Query[PlaceQuery]) -> Any:
    """Oldest first. `key`, `person` or `team` gives only that owner's own places."""
    query.refuse_others_in(request)
    try:
        owner = Owner.named(key=query.key, person=query.person, team=query.team)
    except ValidationError as error:
        raise BadFilter(next(iter(error.message_dict)), error.messages[0]) from None
    return query.page_by_id(named_places.rows_of(owner), named_places.as_item)


@places.post("", response={200: PlaceWithNotes, 201: PlaceWithNotes, 422: Mistakes})
def save_place(request: HttpRequest, body: NewPlace) -> Any:
    """Give `place`, or `latitude` and `longitude`. With no `key`, `person` or `team`, the place is
    everyone's. It replaces that owner's place of the same name, and the status is then 200.
    """
    owner = Owner.named(key=body.key, person=body.person, team=body.team)
    owner.check_changeable()
    text, point = (body.place or "").strip(), (body.latitude, body.longitude)
    if text and point != (None, None):
        raise ValidationError({"place": "Give a place, or latitude and longitude, but not both."})
    with _search_outage_as_503():
        found = named_places.find(profile.of_owner(owner), text, *point)
    new = named_places.named(body.name, found, group=body.group or "", elevation_m=body.elevation_m)
    is_new = saved.fold(new.name) not in saved.read(owner.pk).places
    (row,) = named_places.save(owner, [new])
    extras = {
        "notes": named_places.notes_on(found) or None,
        "warning": owner.warning() or None,
    }
    return Status(201 if is_new else 200, named_places.as_item(row) | extras)


@places.delete("/{int:id}", response={204: None})
def remove_place(request: HttpRequest, id: int) -> Any:
    row = get_object_or_404(NamedPlace, pk=id)
    named_places.remove(row.owner, row.name)
    return Status(204, None)


@contextmanager
def _search_outage_as_503() -> Iterator[None]:
    """A script should send the same request again later, which a 422 would tell it not to do."""
    try:
        yield
    except ValidationError as error:
        (first, *_), *_ = error.error_dict.values()
        if first.code == "place_search_down":
            raise HttpError(503, error.messages[0]) from None
        raise


add_api_routes("/keys", keys)
add_api_routes("/places", places)
